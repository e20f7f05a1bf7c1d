"""From raw texts to cleaned texts."""
