"""The folder that a model is shared in: writing it, and using it again."""
