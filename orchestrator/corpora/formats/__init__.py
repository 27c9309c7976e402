"""Readers of text data, one for each family of formats."""
