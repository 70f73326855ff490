"""Judges: each splits an answer into claims and checks them against its contexts."""
