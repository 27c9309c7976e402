"""Additions to transformers' trainer."""
