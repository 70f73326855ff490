"""Turns and feedback, and how they are read from what producers send."""
