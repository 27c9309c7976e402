"""What a planner asks of a corpus, and how that is written in a step's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.corpora.formats.tables import has_own_structure
from orchestrator.text.direction import DEFAULT_DIRECTION, DEFAULT_NAME_LANGUAGE, Direction


def _default_direction(language: str | None) -> Direction:
    return Direction(language, DEFAULT_NAME_LANGUAGE) if language else DEFAULT_DIRECTION


def direction_in(settings: Mapping[str, Any]) -> Direction:
    given = settings.get("direction")
    return Direction(*given) if given else _default_direction(settings["language"])


class Request(NamedTuple):
    kind: str  # names, parallel, speech or text
    part: str
    language: str | None  # for names, the side that ranges
    direction: Direction

    @classmethod
    def of(cls, kind: str, part: str, language: str | None, direction: Direction) -> "Request":
        return cls(kind, part, language if kind == "names" else None, direction)

    def fixed_language(self) -> str:
        """For names, the side that does not range."""
        return self.direction.target if self.direction.source == self.language else self.direction.source

    def identifying_language(self) -> str:
        """For names, the side that tells persons apart. It is the same whichever way the pair goes."""
        return DEFAULT_NAME_LANGUAGE if DEFAULT_NAME_LANGUAGE in self.direction else self.fixed_language()

    def direction_setting(self) -> dict[str, Any]:
        """Empty where the direction is the default, so that finished steps keep their names."""
        if self.direction == _default_direction(self.language):
            return {}
        return {"direction": list(self.direction)}

    def settings(self, file: Path) -> dict[str, Any]:
        """Plain text in one language is read alike whatever that language is."""
        is_plain = self.kind == "text" and not has_own_structure(file)
        return {"kind": self.kind, "language": self.language} | ({} if is_plain else self.direction_setting())
