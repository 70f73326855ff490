"""What producers and people send: events and files."""
