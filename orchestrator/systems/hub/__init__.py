"""Pretrained models from the Hugging Face hub, as they are or fine-tuned."""
