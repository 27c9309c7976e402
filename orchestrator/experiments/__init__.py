"""A recipe in, steps and results.json out."""
