"""Finds the existing training that stands for a planned one, so that no upgrade throws a model away."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from orchestrator.engine.ledger import Ledger
from orchestrator.engine.step import USERS_FILE, Step, with_inputs
from orchestrator.engine.store import Description, StepFolder
from orchestrator.files import read_mapping, write_json


def changes_since(step: Step, stored: Description) -> list[str]:
    """Sentences on the revisions and versions that came after a folder was made."""
    return list(step.changes[stored.revision :]) + [
        f"{name} went from {stored.versions[name]} to {version}."
        for name, version in step.all_versions.items()
        if stored.versions.get(name, version) != version
    ]


class _OtherModelError(Exception):
    """The old training's data came from a model that has been replaced since, or was refined or edited."""


def _as_in_its_release(planned: Step, key: str) -> Step:
    """Without the refining steps that the release which made the folder `key` did not have."""
    while planned.refines and not key.startswith(f"{planned.kind}-"):
        planned = planned.inputs[planned.refines]
    return planned


def _refinements(training: Step) -> set[tuple[str, str]]:
    return {(step.kind, step.lineage) for step in with_inputs([training]) if step.refines}


@dataclass(frozen=True)
class _Training:
    folder: StepFolder
    described: Description
    lineages: dict[str, dict[str, str]]  # each lineage that it has stood for, with the keys of its inputs then


class Keeper:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._store = ledger, ledger.store
        self._trainings: dict[str, list[_Training]] = {}
        self._planned: dict[str, Step] = {}
        self.refused: set[str] = set()  # the lineages that the user wants trained anew

    def refresh(self) -> None:
        self._trainings.clear()

    def _existing(self, kind: str) -> list[_Training]:
        """The newest first."""
        if kind not in self._trainings:
            found = []
            for folder in (self._store.step(key) for key in self._store.step_keys(kind) if ".old" not in key):
                described = folder.described()
                own = {described.lineage: described.inputs}
                if folder.holds_work():
                    found.append(_Training(folder, described, own | read_mapping(folder.other_lineages)))
            self._trainings[kind] = sorted(found, key=lambda training: -training.described.created)
        return self._trainings[kind]

    def _as_it_was(self, planned: Step, key: str, needs_audio: bool) -> Step | None:
        """An ancestor of a kept training, pinned to the folder `key`. None if that is gone or damaged."""
        if key == planned.key:
            return planned
        described = self._store.step(key).described()
        is_refined_otherwise = planned.refines and described.kind and described.settings != planned.stored_settings
        files = {name: each for name, each in described.versions.items() if name.startswith(USERS_FILE)}
        if planned.stage == "train" or is_refined_otherwise or not files.items() <= planned.versions.items():
            raise _OtherModelError
        keys = {name: described.inputs.get(name, source.lineage) for name, source in planned.inputs.items()}
        sources = {name: _as_in_its_release(source, keys[name]) for name, source in planned.inputs.items()}
        inputs = {name: self._as_it_was(source, keys[name], needs_audio) for name, source in sources.items()}
        if needs_audio and planned.points_to_inputs and not all(inputs.values()):
            return None
        step = replace(planned, pinned=key, inputs={name: inputs[name] or sources[name] for name in inputs})
        return step if self._ledger.is_current(step) else None

    def _usable(self, step: Step) -> bool:
        return self._ledger.judge_again(step).state not in ("lost", "stale")

    def _same_lineage(self, planned: Step, training: _Training) -> Step | None:
        keys, inputs = training.lineages[planned.lineage], {}
        with suppress(_OtherModelError):
            for name, source in planned.inputs.items():
                found = self._as_it_was(source, keys.get(name, source.lineage), not training.folder.is_done())
                if found is None:
                    return None
                inputs[name] = found
            step = replace(planned, pinned=training.folder.path.name, inputs=inputs)
            return step if self._usable(step) else None
        return None

    def _read_by(self, training: _Training) -> dict[str, str | None]:
        record = self._ledger.record(training.folder, is_training=True)
        if record and record.read is not None:
            return record.read
        inputs = training.described.inputs.items()
        found = {name: self._ledger.record(self._store.step(key), is_training=False) for name, key in inputs}
        return {name: each.digest if each else None for name, each in found.items()}

    def _same_content(self, planned: Step, training: _Training) -> Step | None:
        """The same training under another key, as when a data file was only saved again."""
        if training.described.settings != planned.stored_settings:
            return None
        digests = self._ledger.digests(planned)
        step = replace(planned, pinned=training.folder.path.name)
        if not (all(digests.values()) and digests == self._read_by(training) and self._usable(step)):
            return None
        keys = {name: source.key for name, source in planned.inputs.items()}
        if training.lineages.get(planned.lineage) != keys:
            with suppress(OSError):  # so that it is still found when an upgrade changes this data too
                known = read_mapping(training.folder.other_lineages)
                write_json(training.folder.other_lineages, known | {planned.lineage: keys})
        return step

    def _is_settled(self, planned: Step) -> bool:
        own = self._store.step(planned.key)
        return own.holds_work() or own.is_running() or planned.lineage in self.refused

    def _find(self, planned: Step) -> Step | None:
        if self._is_settled(planned):
            return None
        wanted = (each for each in (planned, planned.alike) if each and each.lineage not in self.refused)
        return next(filter(None, map(self._search, wanted)), None)

    def _search(self, planned: Step) -> Step | None:
        for age, training in enumerate(
            each for each in self._existing(planned.kind) if planned.lineage in each.lineages
        ):
            step = self._same_lineage(planned, training)
            # Who has once replaced a model of unrefined data does not get it back.
            if step and (age == 0 or _refinements(step) >= _refinements(planned)):
                return step
        return next(filter(None, (self._same_content(planned, each) for each in self._existing(planned.kind))), None)

    def keep(self, planned: Step) -> Step:
        """The training as planned, or pinned to an earlier folder, with its ancestors pinned to what it read."""
        step, formerly = self._find(planned) or planned, planned.formerly
        if formerly and step is planned and not self._is_settled(planned):
            earlier = self._find(formerly)
            if earlier and earlier.key == formerly.lineage:  # only that release named folders so
                step, planned = earlier, formerly
        self._planned[step.key] = planned
        return step

    def would_change(self, step: Step) -> bool:
        """Whether planning again would give another folder for a training, now that its inputs are done."""
        planned = self._planned.get(step.key)
        return planned is not None and (self._find(planned) or planned).key != step.key

    def changes(self, steps: list[Step]) -> dict[Step, list[str]]:
        """For each kept training among steps, what has changed since in it or in its data, if anything has."""
        found: dict[Step, list[str]] = defaultdict(list)
        for training in (step for step in steps if step.pinned and step.stage == "train"):
            for step in (each for each in with_inputs([training]) if each.pinned):
                for change in changes_since(step, self._store.step(step.key).described()):
                    if change not in found[training]:
                        found[training].append(change)
        return dict(found)
