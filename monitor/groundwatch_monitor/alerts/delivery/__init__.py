"""The outbox, and the receivers that it sends to."""
