"""Reading, normalizing and tokenizing text."""
