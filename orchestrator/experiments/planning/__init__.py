"""From a recipe to its plan. `planner` is the way in."""
