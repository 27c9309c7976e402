"""Generates the reference of recipe keys and the JSON Schema of recipes from the specs: `make reference`."""
