"""From models to predictions and scores."""
