"""Workers that share the reading and judging, and publish their results to the owner."""
