"""Sources of events, the ingest loop and the judge workers."""
