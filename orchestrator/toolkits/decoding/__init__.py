"""From a trained model to its output."""
