"""Readers that turn each corpus layout into the study table."""
