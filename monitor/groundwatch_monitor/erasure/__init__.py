"""Erases conversations on request, and old text on a schedule."""
