"""Variants of training texts that state the same facts."""
