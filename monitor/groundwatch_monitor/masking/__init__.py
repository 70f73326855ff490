"""Finds sensitive values in text, and replaces them with placeholders."""
