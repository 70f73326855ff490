"""Text: numbers as people read them, and finding quotes."""
