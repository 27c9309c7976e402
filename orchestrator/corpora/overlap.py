"""The steps that take dev and test lines out of a training corpus, and that count those which a model has learnt."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TypedDict

from orchestrator.corpora.corpus import (
    CLIPS,
    Clip,
    Entry,
    clips_in,
    entries_in,
    further_references,
    pairs_in,
    write_entries,
)
from orchestrator.corpora.facts import facts_of
from orchestrator.engine import records
from orchestrator.engine.step import Step
from orchestrator.engine.store import StepFolder
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import checksum, stored_lines
from orchestrator.text.matching import line_key

EXCLUDE, IN_A_SET = "exclude", "in dev or test"
_CORPUS, _SET = "corpus", "set"
_LINES_IN_A_REPORT = 100_000
Place = tuple[str, int]  # a set, and a line of it


class Counted(TypedDict):
    in_training: dict[str, int]  # by the name of each set's input
    notes: list[str]


class HeldSets:
    """Only the sets are held in memory. A sentence matches by either side, a name by both, and a clip by its sound."""

    def __init__(self, job: Job) -> None:
        self._are_names = job.settings["names"]
        self._places: dict[Hashable, list[Place]] = defaultdict(list)
        self._durations: set[float] = set()
        self.names = [name for name in job.inputs if name.startswith(_SET)]
        for name in self.names:
            clips = clips_in(name) if Path(name, CLIPS).exists() else []
            self._durations.update(clip.seconds for clip in clips)
            # Not entries_in, since speech may be cut into other segments than its text.
            texts = zip(pairs_in(name), *map(stored_lines, further_references(name)), strict=True)
            keys = (self._text_keys(Entry(pair, tuple(references))) for pair, *references in texts)
            for line, found in chain(enumerate(keys), enumerate(map(self._sound_keys, clips))):
                for key in found:
                    self._places[key].append((name, line))

    def _text_keys(self, entry: Entry) -> list[Hashable]:
        source, *targets = map(line_key, (*entry.pair[:2], *entry.references))
        if self._are_names:
            return [frozenset((source, target)) for target in targets if source and target]
        return [key for key in (source, *targets) if key]

    def _sound_keys(self, clip: Clip) -> list[Hashable]:
        may_match = clip.seconds in self._durations and Path(clip.path).is_file()
        return [(clip.seconds, checksum(Path(clip.path)))] if may_match else []

    def matches(self, entry: Entry) -> list[Hashable]:
        if not self._places:
            return []
        keys = self._sound_keys(entry.clip) if entry.clip else self._text_keys(entry)
        return [key for key in keys if key in self._places]

    def lines_with(self, keys: Iterable[Hashable]) -> Counter[str]:
        return Counter(name for name, _ in {place for key in keys for place in self._places[key]})


def set_inputs(sets: Iterable[Step]) -> dict[str, Step]:
    """Each once, and in an order that does not depend on who asks."""
    distinct = sorted({each.key: each for each in sets}.values(), key=lambda each: each.lineage)
    return {f"{_SET}{number}": each for number, each in enumerate(distinct)}


def exclude(job: Job) -> dict[str, Any]:
    sets, (total, aligned) = HeldSets(job), facts_of(job, _CORPUS)

    def kept() -> Iterator[Entry]:
        for number, entry in enumerate(entries_in(_CORPUS), 1):
            if number % _LINES_IN_A_REPORT == 0:
                job.report(number, total)
            if not (aligned and sets.matches(entry)):
                yield entry

    lines = write_entries(kept())
    result: dict[str, Any] = {"lines": lines, "aligned": aligned}
    if Path(_CORPUS, CLIPS).exists():
        Path(CLIPS).touch()  # it is still speech if no clip is left
        # In place of points_to_inputs, under which another test set would count as other training data.
        speech = records.load(StepFolder(Path(_CORPUS)))
        result["audio"] = speech and speech.digest
    if aligned and lines < total:
        if not lines and job.context["is_needed"]:
            raise OrchestratorError(
                f"All {total:,} lines of {job.label} are also in a dev or test set, so nothing is left to train on. "
                "Give other training data or other sets. To train on them all the same, set keep_overlap: true."
            )
        result["dropped"] = {IN_A_SET: total - lines}
        result["notes"] = [f"removed {total - lines:,} of {total:,} lines, which are also in a dev or test set."]
    return result


def exclude_step(corpus: Step, sets: Iterable[Step], are_names: bool = False, is_needed: bool = True) -> Step:
    """Its output is the same for any sets that match no line, so that a new test set need not retrain a model.

    It is planned also without sets, by which the keeper tells this release's trainings from earlier ones.
    """
    inputs = set_inputs(sets)
    return Step(
        EXCLUDE,
        corpus.label,
        "prepare",
        exclude,
        {"names": are_names, "sets": [each.lineage for each in inputs.values()]},
        {_CORPUS: corpus} | inputs,
        {"is_needed": is_needed},
        disk_bytes=corpus.disk_bytes,
        cost=corpus.disk_bytes,
        refines=_CORPUS,
    )


def count(job: Job) -> Counted:
    sets = HeldSets(job)
    entries = (entry for name in job.inputs if name not in sets.names for entry in entries_in(name))
    seen = sets.lines_with({key for entry in entries for key in sets.matches(entry)})
    lines = {name: facts_of(job, name).lines for name in sets.names}
    counts = {name: min(seen[name], lines[name]) for name in sets.names}  # speech may have more clips than lines
    notes = [
        f"{each:,} of the {lines[name]:,} lines of {job.context['labels'][name]} are also training data."
        for name, each in counts.items()
        if each
    ]
    return Counted(in_training=counts, notes=notes)


def count_step(learnt: list[Step], sets: dict[str, Step], are_names: bool) -> Step:
    """`sets` are from set_inputs."""
    inputs = {f"{_CORPUS}{number}": corpus for number, corpus in enumerate(learnt)} | sets
    label = learnt[0].label + (f" and {len(learnt) - 1} more" if len(learnt) > 1 else "")
    context = {"labels": {name: each.label for name, each in sets.items()}}
    return Step("overlap", label, "prepare", count, {"names": are_names}, inputs, context)
