"""From the layers of a recipe to one validated spec for each system."""
