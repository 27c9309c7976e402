"""uroman's rules, the baseline for names that go into Latin letters."""

from collections.abc import Callable
from itertools import islice
from typing import Literal

from orchestrator.corpora.corpus import TARGET
from orchestrator.files import stored_lines
from orchestrator.specs.routes import TRANSLITERATION, Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Demands, Kind, LeftOut, Model, ModelPlace, Seed, Setup
from orchestrator.text.direction import DEFAULT_NAME_LANGUAGE
from orchestrator.text.lines import clean
from orchestrator.text.tokenizing.codec import Codec, Tokens
from orchestrator.text.tokenizing.whole_lines import WholeLines
from orchestrator.toolkits.decoding.decoders import Candidate, Search
from orchestrator.toolkits.decoding.line_translator import LineTranslator


class RomanizerSpec(SystemSpec):
    type: Literal["romanizer"]


class _Rules:
    def __init__(self, language: str, capitals: bool) -> None:
        import pycountry
        import uroman

        self._romanizer, self._capitals = uroman.Uroman(), capitals
        self._code = getattr(pycountry.languages.get(alpha_2=language.partition("-")[0]), "alpha_3", None)

    def _romanized(self, name: str) -> str:
        text = clean(self._romanizer.romanize_string(name, lcode=self._code))
        return text.title() if self._capitals and name == name.lower() else text

    def search(self, inputs: list[Tokens], search: Search) -> list[list[Candidate]]:
        return [[Candidate([self._romanized(name)], 0.0)] for (name,) in inputs]


class Romanizer(Kind[RomanizerSpec]):
    spec = RomanizerSpec
    purposes = (TRANSLITERATION,)

    def models(self, spec: RomanizerSpec, setup: Setup) -> dict[Seed, Model]:
        if setup.route.target != DEFAULT_NAME_LANGUAGE:
            raise LeftOut(f"its rules write English, and these names go into '{setup.route.target}'.")
        return {None: Model(spec, {"dev": setup.scored_sets()["dev"]}, setup.routes)}

    def demands(self, model: Model) -> Demands:
        return Demands(libraries=("uroman",))

    def open_translator(self, spec: RomanizerSpec, place: ModelPlace) -> Callable[[Route], LineTranslator]:
        # Scripts without case give no capitals, and some corpora have none in their targets either.
        capitals = any(line != line.lower() for line in islice(stored_lines(place.folder / "dev" / TARGET), 10_000))
        return lambda route: LineTranslator(
            Codec(WholeLines(), WholeLines(), route.direction),
            _Rules(route.source, capitals),
            Search(1, 2),
            max_input=1,
        )
