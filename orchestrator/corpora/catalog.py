"""From a recipe's data values to the steps that read them.

Every corpus that such a step leaves is oriented: its source.txt is in the direction's source language. For names,
`language` is the side that ranges, and is one end of the direction. For speech, the source is the spoken language.
For the kind "text", the source is the text's language.
"""

import glob
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from orchestrator.corpora import reading
from orchestrator.corpora.fingerprints import Fingerprints, stamp
from orchestrator.corpora.formats import names, parallel
from orchestrator.corpora.formats.tables import has_own_structure
from orchestrator.corpora.registered.registry import Corpus
from orchestrator.corpora.registered.steps import RegisteredCorpora
from orchestrator.corpora.request import Request
from orchestrator.corpora.speech import layouts
from orchestrator.corpora.splits import select_step, split_steps
from orchestrator.engine.step import USERS_FILE, Step
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.specs.recipe import DataSets, DataValue
from orchestrator.text.direction import DEFAULT_NAME_LANGUAGE, Direction
from orchestrator.text.packed import is_packed


class Splits(NamedTuple):
    """A recipe of trained systems needs neither train nor dev."""

    train: Step | None
    dev: Step | None
    tests: dict[str, Step]


class Catalog:
    def __init__(self, fingerprints: Fingerprints, data_dir: Path) -> None:
        self.fingerprints, self.data_dir = fingerprints, data_dir
        self._corpora = RegisteredCorpora(fingerprints, data_dir)
        self.registry, self.to_fetch = self._corpora.registry, self._corpora.to_fetch
        self.recipe_directions: set[Direction] = set()
        self.tiers: dict[str, str] = {}  # the recipe's data.tiers

    def _registered(self, value: DataValue) -> Corpus | None:
        """A name in the registry means that corpus; a path of the same name is written ./NAME."""
        return self.registry.get(value.text)

    def languages(self, value: DataValue, fixed: str, wanted: list[str] | None = None) -> list[str]:
        """The languages whose names are paired with `fixed`: those wanted, after a check, or else the usual ones."""
        if corpus := self._registered(value):
            held = corpus.name_languages(fixed, on_request=bool(wanted))
            if not held:
                raise OrchestratorError(f"{value.key}: '{value.text}' has no names in '{fixed}'.")
        elif (path := self._existing(value, "names")).is_dir():
            held = names.languages_in(path, fixed)
        else:
            held = self.fingerprints.remembered(
                f"languages beside {fixed}", [path], lambda: names.languages_in(path, fixed)
            )
        for language in wanted or []:
            if language not in held:
                raise OrchestratorError(f"languages: {value.text} has no '{language}'. {suggest(language, held)}")
        return list(wanted or held)

    def has_part(self, value: DataValue, kind: str, part: str, direction: Direction) -> bool:
        """Whether the corpus comes with a train, dev, test or lm part of its own."""
        if corpus := self._registered(value):
            members = [self.registry[name] for name in corpus.includes] or [corpus]
            return all(part in member.parts for member in members)
        if kind == "text":
            return bool(layouts.lm_files(value.path))
        if kind == "names":
            return names.has_own_splits(value.path)
        if kind == "parallel":
            return parallel.part_path(value.path.absolute(), part, direction) is not None
        return bool(layouts.part_paths(value.path, part, direction))

    def exists(self, value: DataValue, kind: str, direction: Direction) -> bool:
        """Whether optional data is there, of this kind and in these languages. Nothing is read or fetched."""
        request = Request(kind, "train", direction)
        if corpus := self._registered(value):
            return self._corpora.refusal(value.text, corpus, request) is None
        if kind == "names":
            return value.path.exists()
        try:
            reading.locate(value.path.absolute(), request)
        except OrchestratorError:
            return False
        return True

    def _existing(self, value: DataValue, kind: str) -> Path:
        path = value.path.absolute()
        is_prefix = kind == "parallel" and any(path.parent.glob(f"{glob.escape(path.name)}[.-]*"))
        if not (path.exists() or is_prefix):
            fitting = [name for name, corpus in self.registry.items() if corpus.kind == kind]
            hint = (
                f" It is no registered corpus either. {suggest(value.text, fitting)}"
                if fitting and "/" not in value.text
                else ""
            )
            raise OrchestratorError(f"{value.key}: {path} does not exist.{hint}")
        return path

    def _survey(self, layout: str, files: list[Path], direction: Direction) -> tuple[list[Path], list[str]]:
        """The recordings of a set of speech, and the languages in which it has no text."""

        def listed() -> tuple[list[str], list[str]]:
            found = layouts.read_set(layout, files, direction, self.tiers)
            held = {code for pair in found.sentences for code, text in zip(direction, pair, strict=False) if text}
            return list(map(str, found.recordings())), [code for code in direction if code not in held]

        recordings, lacks = self.fingerprints.remembered(f"speech {direction} {self.tiers}", files, listed)
        if not all(Path(each).is_file() for each in recordings):  # they may have moved
            recordings, lacks = listed()
        return list(map(Path, recordings)), lacks

    def _from_path(self, value: DataValue, request: Request) -> Step:
        kind, part, direction, language, _ = request
        path = self._existing(value, kind)
        try:
            layout, files = reading.locate(path, request)
        except OrchestratorError as error:
            raise OrchestratorError(f"{value.key}: {error}") from None
        checksums = [self.fingerprints.checksum(files)]
        audio, lacks = self._survey(layout, files, direction) if kind == "speech" else ([], [])
        if audio:
            checksums.append(self.fingerprints.checksum(audio))
            files = files + audio
        # The suffix decides how a file is read, so it is a setting.
        settings: dict[str, object] = {"checksums": checksums, "suffixes": files[0].suffixes[-2:]}
        is_table = has_own_structure(files[0]) if kind == "text" else len(files) == 1
        if request.is_backward and (is_table or layout == layouts.ANNOTATIONS):
            settings["backward"] = True
        if self.tiers and layout == layouts.ANNOTATIONS:
            settings["tiers"] = self.tiers
        context = {"path": str(path), "part": part, "name": value.text, "stamp": stamp(files), "lacks": lacks}
        size = sum(file.stat().st_size * (4 if is_packed(file) else 1) for file in files)
        own_part = part if self.has_part(value, kind, part, direction) else None
        label = " ".join(filter(None, [path.name, language, own_part]))
        step = reading.read_step(request, files[0], label, settings, {}, context, size, is_table)
        if layout == "kaldi":
            # As a setting, it would part a training from its data where an earlier release read no speakers.
            speakers = files[0].with_name(layouts.SPEAKER_LIST)
            version = self.fingerprints.checksum([speakers]) if speakers.exists() else "absent"
            return replace(step, versions={USERS_FILE + speakers.name: version})
        return step

    def _sources(
        self, values: list[DataValue], kind: str, part: str, direction: Direction, language: str | None
    ) -> list[Step]:
        is_backward = direction not in self.recipe_directions and direction.reversed() in self.recipe_directions
        ranging, steps = language if kind == "names" else None, []
        request = Request(kind, part, direction, ranging, is_backward and kind == "parallel")
        for value in values:
            if self._registered(value):
                steps += self._corpora.steps(value.key, value.text, request, self.tiers)
            else:
                steps.append(self._from_path(value, request))
        return steps

    def read(
        self, values: list[DataValue], kind: str, part: str, direction: Direction, language: str | None = None
    ) -> Step:
        """One corpus: the values' own `part` where they have parts, and otherwise all of them."""
        sources = self._sources(values, kind, part, direction, language)
        return sources[0] if len(sources) == 1 else select_step(sources, kind, "train")

    def test_sets(
        self, kind: str, tests: DataSets, direction: Direction, part: str = "test", language: str | None = None
    ) -> dict[str, Step]:
        """Sets to score on, by name, with no need of training data."""
        return {name or part: self.read(values, kind, part, direction, language) for name, values in tests.items()}

    def held_out(self, corpus: Step, kind: str, seed: int) -> tuple[Step, Step]:
        """Any corpus, split into a train and a dev part."""
        parts = split_steps([corpus], kind, ["dev"], seed)
        return parts["train"], parts["dev"]

    def splits(
        self,
        kind: str,
        train: list[DataValue],
        dev: DataSets | None,
        tests: DataSets | None,
        seed: int,
        direction: Direction,
        language: str | None = None,
    ) -> Splits:
        """A part that is not given is the training corpus's own, or else is held out from it.

        The same pairs are held out in both directions.
        """
        sets = {}
        for part, given in (("dev", dev), ("test", tests)):
            if given or self.has_part(train[0], kind, part, direction):
                sets[part] = self.test_sets(kind, given or {"": train[:1]}, direction, part, language)
        if held_out := [part for part in ("dev", "test") if part not in sets]:
            parts = split_steps(self._sources(train, kind, "train", direction, language), kind, held_out, seed)
            sets |= {part: {part: parts[part]} for part in held_out}
        training = parts["train"] if held_out else self.read(train, kind, "train", direction, language)
        return Splits(training, sets["dev"]["dev"], sets["test"])

    def splits_by_person(self, value: DataValue, seed: int, direction: Direction, language: str) -> Splits:
        """Cleaned names, with each person in one part only. A corpus's own dev and test sets are kept whole."""
        how: dict[str, object] = {"by_person": True, "seed": seed}
        if own := [part for part in ("dev", "test") if self.has_part(value, "names", part, direction)]:
            how["own_parts"] = own
        # The side that tells persons apart is the same whichever way the pair goes: English, or else the fixed one.
        if direction.source == DEFAULT_NAME_LANGUAGE or direction.target == language != DEFAULT_NAME_LANGUAGE:
            how["person_in_source"] = True
        sources = self._sources([value], "names", "train", direction, language)
        train, dev, test = (
            self.read([value], "names", part, direction, language)
            if part in own
            else select_step(sources, "names", part, **how)
            for part in ("train", "dev", "test")
        )
        return Splits(train, dev, {"test": test})
