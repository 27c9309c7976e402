"""What a planner asks of a corpus, and how that is written in a step's settings."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from orchestrator.text.direction import Direction


def _unwritten_direction(language: str | None) -> Direction:
    """Steps in this direction were stored without it, and their names must stay whatever a recipe's default is."""
    return Direction(language, "en") if language else Direction("en", "de")


def direction_in(settings: Mapping[str, Any]) -> Direction:
    return Direction(*settings.get("direction") or _unwritten_direction(settings["language"]))


class Request(NamedTuple):
    kind: str  # names, parallel, speech or text
    part: str
    direction: Direction
    language: str | None = None  # for names, the side that ranges
    is_backward: bool = False  # the recipe goes the other way, so a table that names no language has the target first

    def fixed_language(self) -> str:
        """For names, the side that does not range."""
        return self.direction.target if self.direction.source == self.language else self.direction.source

    def direction_setting(self) -> dict[str, Any]:
        return {} if self.direction == _unwritten_direction(self.language) else {"direction": list(self.direction)}
