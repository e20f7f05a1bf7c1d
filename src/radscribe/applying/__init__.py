"""Using a trained model: on new images, and for publication."""
