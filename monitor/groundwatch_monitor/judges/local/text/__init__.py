"""Reading answers and contexts, with no model."""
