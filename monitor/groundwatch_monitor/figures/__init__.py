"""The figures of days and periods, and the status of the pipeline."""
