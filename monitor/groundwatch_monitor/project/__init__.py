"""One project's settings, store and clock, its live state, and how an operation is declared."""
