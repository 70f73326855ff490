"""All that groundwatch stores, and all of its SQL."""
