"""Plain data, which every other layer shares."""
