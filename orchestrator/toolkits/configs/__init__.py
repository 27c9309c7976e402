"""Specs, in each toolkit's own keys."""
