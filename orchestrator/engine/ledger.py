"""Decides whether a step's folder is current, and clears the way for one that must be done again."""

import itertools
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from orchestrator.engine import records
from orchestrator.engine.records import Record
from orchestrator.engine.step import Step
from orchestrator.engine.store import StepFolder, Store
from orchestrator.files import link, locked_if_free, read_mapping, remove
from orchestrator.messages import log, some
from orchestrator.migrations import work_folder


class Verdict(NamedTuple):
    """waiting: finished, but an input is being made again. lost: a training whose weights are damaged."""

    state: Literal["current", "unfinished", "waiting", "damaged", "lost", "stale"]
    detail: str = ""

    @property
    def is_current(self) -> bool:
        return self.state == "current"


def _missing_or_damaged(folder: StepFolder, names: list[str]) -> str:
    how = "damaged" if (folder.path / names[0]).exists() else "missing"
    return f"its output is {how} ({some(names, 2)})"


class Ledger:
    """A step is current if its outputs are intact, and its inputs are current and are what it read."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._current: dict[str, Record] = {}
        self._others: dict[str, Verdict] = {}

    def judge(self, step: Step) -> Verdict:
        if step.key not in self._current and step.key not in self._others:
            verdict = self._examine(step)
            if not verdict.is_current:
                self._others[step.key] = verdict
        return self._others.get(step.key, Verdict("current"))

    def judge_again(self, step: Step) -> Verdict:
        self._others.pop(step.key, None)
        return self.judge(step)

    def refresh(self) -> None:
        """Look again at all that was not current."""
        self._others.clear()

    def is_current(self, step: Step) -> bool:
        return self.judge(step).is_current

    def result(self, step: Step) -> dict[str, Any] | None:
        return self._current[step.key].result if self.is_current(step) else None

    def digests(self, step: Step) -> dict[str, str | None]:
        """Of each input; None for one that is not current."""
        return {
            name: self._current[source.key].digest if self.is_current(source) else None
            for name, source in step.inputs.items()
        }

    def record(self, folder: StepFolder, is_training: bool) -> Record | None:
        """A finished training without a record is trusted, and gets one now. So does a step that never had one."""
        record = records.load(folder)
        if (record and record.content) or not (result := read_mapping(folder.marker)):
            return record
        if is_training:
            trusted = folder.has_weights() or not folder.described().kind
        else:
            trusted = work_folder.never_had_a_record(folder.path)  # otherwise, doing it again is the safe way
        return records.seal(folder, result, is_training) if record or trusted else None

    def _examine(self, step: Step) -> Verdict:
        folder, is_training = self.store.step(step.key), step.stage == "train"
        record = self.record(folder, is_training)
        if record is None:
            if not folder.is_done():
                return Verdict("unfinished")
            if is_training and not folder.has_weights():
                return Verdict("lost", "its output is missing (the model)")
            return Verdict("damaged", "its record is missing or damaged")
        damaged = records.damaged(folder, record) if record.content else []
        if is_training and (weights := list(filter(records.is_weights, damaged))):
            return Verdict("lost", _missing_or_damaged(folder, weights))
        digests = self.digests(step)
        # Today's code cannot make a kept training's data again, so only damage counts against that.
        followed = {} if step.pinned and not is_training else step.inputs
        for name, source in followed.items():
            if not digests[name]:
                continue
            if record.read is not None:
                differs = record.read.get(name) != digests[name]
            else:
                intact = not is_training and not damaged and folder.is_done()
                differs = intact and work_folder.outlived_its_input(folder.path, self.store.steps / source.key)
            if differs:
                return Verdict("stale", f"its input has changed ({source.kind} of {source.label})")
        if damaged:
            return Verdict("damaged", _missing_or_damaged(folder, damaged))
        if not record.content:
            return Verdict("unfinished")
        for name, source in followed.items():
            if not digests[name]:
                return Verdict("waiting", f"only if {source.kind} of {source.label} comes out different")
        with suppress(OSError):  # the work folder may be somebody else's
            if record.read is None:
                record.read, record.points_to_inputs = digests, step.points_to_inputs
                record.save(folder)
            if is_training:
                self._link_inputs(step)
        self._current[step.key] = record
        return Verdict("current")

    def _link_inputs(self, step: Step) -> None:
        """Decoding finds the vocabulary through a training's links, so they lead to the copy that was checked."""
        for name, source in step.inputs.items():
            link(self.store.steps / step.key / name, self.store.steps / source.key)

    def _set_aside(self, folder: StepFolder) -> Path:
        names = (folder.path.with_name(f"{folder.path.name}.old{count}") for count in itertools.count(1))
        return folder.path.rename(next(name for name in names if not name.exists()))

    def _discard(self, step: Step, folder: StepFolder) -> None:
        """Remove a step that is no training. Data that a model was trained on stays with that model instead."""
        links = self.store.steps.glob("*/*") if step.stage == "prepare" else ()
        readers = [
            path
            for path in links
            if path.is_symlink()
            and path.readlink().name == folder.path.name
            and StepFolder(path.parent).described().stage == "train"
        ]
        if readers:
            aside = self._set_aside(folder)
            for path in readers:
                link(path, aside)
        else:
            folder.marker.unlink(missing_ok=True)  # first, so that half a step is never done
            remove(folder.path)

    def reopen(self, step: Step) -> bool:
        """Make a step's folder ready for a worker, once its inputs are current.

        Returns False if another driver is doing the step, or has just done it.
        """
        folder = self.store.step(step.key)
        with locked_if_free(folder.lock) as free:
            if not free or (verdict := self.judge_again(step)).is_current:
                return False
            if step.stage != "train":
                if verdict.state != "unfinished":
                    self._discard(step, folder)
            elif verdict.state in ("lost", "stale") and folder.holds_work():
                aside = self._set_aside(folder)
                log.warning(f"{step.label} trains again, since {verdict.detail}. What it had is now in {aside}.")
            elif verdict.state in ("lost", "stale"):
                remove(folder.path)
            record = records.load(folder) or Record()
            if record.content:
                records.mend(folder, record)
            folder.marker.unlink(missing_ok=True)
            folder.path.mkdir(parents=True, exist_ok=True)
            record.read, record.points_to_inputs = self.digests(step), step.points_to_inputs
            record.save(folder)
            self._link_inputs(step)
        return True
