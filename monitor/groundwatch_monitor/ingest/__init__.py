"""Stores what was read from Kafka or from a replayed file."""
