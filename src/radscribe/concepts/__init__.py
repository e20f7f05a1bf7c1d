"""Finding medical concepts in text."""
