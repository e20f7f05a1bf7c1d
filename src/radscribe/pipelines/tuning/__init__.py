"""Searching an experiment's settings."""
