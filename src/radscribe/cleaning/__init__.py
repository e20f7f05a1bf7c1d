"""Rewriting captions without changing their facts."""
