"""Alerts: deciding, wording, and delivering them."""
