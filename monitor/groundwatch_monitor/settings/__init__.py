"""Settings: their schema, and loading them from a file and the environment."""
