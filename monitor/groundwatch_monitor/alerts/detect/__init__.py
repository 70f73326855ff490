"""Finds what is worth an alert: breached days, early falls and faults of the pipeline."""
