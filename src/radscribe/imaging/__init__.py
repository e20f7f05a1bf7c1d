"""Decoding, preprocessing and storing images."""
