"""Exported and hub models, put to use."""
