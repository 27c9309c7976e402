"""Models from the Hugging Face hub: getting them, and running each family."""
