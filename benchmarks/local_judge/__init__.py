"""Fitting and measuring the local judge."""
