"""Which language goes in, and which comes out."""

from typing import NamedTuple


class Direction(NamedTuple):
    """Two language codes. For speech, source is the spoken language."""

    source: str
    target: str

    def reversed(self) -> "Direction":
        return Direction(self.target, self.source)

    def __str__(self) -> str:
        return f"{self.source} into {self.target}"


# What a recipe or a model means when it names no language.
DEFAULT_DIRECTION = Direction("en", "de")
DEFAULT_NAME_LANGUAGE = "en"  # the side of a pair of names that does not range over `languages`
ANY_LANGUAGE = "*"  # in a direction, the side that does
