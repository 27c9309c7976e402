"""The route, which is the unit that is trained, scored and exported, and all that follows from what it is for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from orchestrator.text.direction import Direction
from orchestrator.text.languages import same_language

Medium = Literal["text", "names", "speech"]
PurposeName = Literal["transliteration", "translation", "recognition", "speech translation"]


@dataclass(frozen=True)
class Purpose:
    name: PurposeName  # as model.json has it
    verb: str
    takes: Medium
    corpus: str  # the kind of corpus that it learns from and is scored on
    scored_as: str  # the metrics that suit it say so
    metrics: tuple[str, ...]  # always reported. The first chooses on dev, unless the recipe names another.
    candidates: int = 1  # outputs that are kept for each line
    writes_sentences: bool = True  # in another language, so its output is checked for loops and copies
    tags_source: bool = False  # a model of several directions is told the source, also where it has one target
    pools_directions: bool = False  # its score on several directions is that of all their lines, not their mean


TRANSLATION = Purpose("translation", "translates", "text", "parallel", "translation", ("bleu", "chrf"))
TRANSLITERATION = Purpose(
    name="transliteration",
    verb="transliterates",
    takes="names",
    corpus="names",
    scored_as="names",
    metrics=("ned", "ed", "accuracy", "accuracy_top3", "mrr"),
    candidates=5,
    writes_sentences=False,
    tags_source=True,
    pools_directions=True,
)
RECOGNITION = Purpose(
    "recognition", "recognizes spoken", "speech", "speech", "recognition", ("wer", "cer"), writes_sentences=False
)
SPEECH_TRANSLATION = Purpose(
    "speech translation", "translates spoken", "speech", "speech", "translation", TRANSLATION.metrics
)
PURPOSES = {each.name: each for each in (TRANSLATION, TRANSLITERATION, RECOGNITION, SPEECH_TRANSLATION)}


class Route(NamedTuple):
    """What goes in, in which language, and which language comes out. For a recognizer, the two are the same."""

    source: str
    target: str
    tag: str | None = None  # a model with several routes is told which one by this language's token
    takes: Medium = "text"

    @property
    def direction(self) -> Direction:
        return Direction(self.source, self.target)

    @property
    def is_spoken(self) -> bool:
        return self.takes == "speech"

    @property
    def purpose(self) -> Purpose:
        if self.is_spoken:
            return RECOGNITION if self.source == self.target else SPEECH_TRANSLATION
        return TRANSLITERATION if self.takes == "names" else TRANSLATION

    @property
    def stored(self) -> tuple[str, str, str | None]:
        """As steps hash it and files hold it. What goes in is known from the model."""
        return self.source, self.target, self.tag

    def along(self, direction: Direction) -> "Route":
        """The route of the same purpose between other languages."""
        target = direction.source if self.purpose is RECOGNITION else direction.target
        return Route(direction.source, target, None, self.takes)

    def __str__(self) -> str:
        return self.source if self.source == self.target else str(self.direction)


def route_between(routes: Iterable[Route], wanted: Route) -> Route | None:
    """The wanted route with its tag, if one of `routes` joins the same languages, however their codes are spelled."""
    alike = [route for route in routes if all(map(same_language, route.direction, wanted.direction))]
    found = min(alike, key=lambda route: route.direction != wanted.direction, default=None)
    return wanted._replace(tag=found.tag) if found else None
