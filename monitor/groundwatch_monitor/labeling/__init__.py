"""From feedback to labels: the queue, the labeler's desk, and agreement with judges."""
