"""Protocols, metrics, intervals and baselines."""
