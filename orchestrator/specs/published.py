"""Other people's scores, as a recipe states them."""

from pydantic import Field, PositiveInt

from orchestrator.specs.base import Spec


class PublishedFigure(Spec):
    """One score from outside the run."""

    system: str = Field(description="What was scored, in words.")
    metric: str = Field(description="The metric, by its name in results.json.")
    value: float = Field(description="The score.")
    source: str = Field(description="Where the figure comes from, and how its data or scoring differs.")
    split: str = Field(default="test", description="The set that was scored: `dev`, or a test set's name.")
    direction: tuple[str, str] | None = Field(
        default=None, description="The figure holds only for this source and target, as in `[es, aym]`."
    )
    lines: PositiveInt | None = Field(default=None, description="The figure holds only for a set of this many lines.")
    tokenize: str | None = Field(default=None, description="The figure holds only if the recipe has this `tokenize`.")
    is_rerun: bool = Field(default=False, description="The figure is not published, but from running that system.")
