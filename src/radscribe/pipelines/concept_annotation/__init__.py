"""From texts to concepts."""
