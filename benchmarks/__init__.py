"""One command for each published figure. Run them from the repository root, with the dev extra installed."""
