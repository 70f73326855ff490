"""The domain: events, sampling, judges, the store, statistics and alerts."""
