"""The product owner's weekly report."""
