"""From an entry in the configuration to a trained model and its predictions."""
