"""One trained model per experiment."""
