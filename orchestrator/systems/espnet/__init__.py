"""Speech models and language models that ESPnet trains."""
