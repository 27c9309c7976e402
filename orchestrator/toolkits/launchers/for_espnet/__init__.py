"""Patches and additions to ESPnet."""
