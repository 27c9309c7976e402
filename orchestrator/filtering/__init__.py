"""Cleans a parallel corpus with what it learns from that corpus alone."""
