"""Typed settings: a recipe, its profile and --set, merged and checked."""
