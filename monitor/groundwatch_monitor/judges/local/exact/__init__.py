"""What can be checked exactly: figures, arithmetic, links and identifiers."""
