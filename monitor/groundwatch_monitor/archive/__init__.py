"""Copies of the store: backups and exports."""
