"""Says why a step has to run, by comparing it with the nearest one that ran before."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from orchestrator.engine.keeping import changes_since
from orchestrator.engine.ledger import Ledger
from orchestrator.engine.step import Step
from orchestrator.engine.store import Description
from orchestrator.messages import some

NEW = "new"


def _differences(old: Any, new: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    elif old != new:
        yield name.removeprefix("spec."), old, new


def _shown(value: Any) -> str:
    return "default" if value is None else json.dumps(value, ensure_ascii=False)


class Reasons:
    def __init__(self, ledger: Ledger, last_run: Collection[str]) -> None:
        """last_run holds the keys that this run had before, which are compared with first."""
        self._ledger, self._store, self._last_run = ledger, ledger.store, last_run
        self._described: dict[str, dict[str, Description]] = {}
        self._reasons: dict[str, str] = {}

    def predecessor(self, step: Step) -> tuple[str, Description] | None:
        """The key and description of the folder that the step takes the place of."""
        if step.kind not in self._described:
            keys = (key for key in self._store.step_keys(step.kind) if ".old" not in key)
            self._described[step.kind] = {key: self._store.step(key).described() for key in keys}

        def distance(candidate: tuple[str, Description]) -> tuple[bool, bool, int, int, float]:
            key, described = candidate
            settings = len(list(_differences(described.settings, step.stored_settings)))
            inputs = sum(described.inputs.get(name) != source.key for name, source in step.inputs.items())
            return described.lineage != step.lineage, key not in self._last_run, settings, inputs, -described.created

        candidates = [
            (key, described)
            for key, described in self._described[step.kind].items()
            if key != step.key and (described.label == step.label or described.lineage == step.lineage)
        ]
        return min(candidates, key=distance, default=None)

    def replaced_model(self, step: Step) -> str | None:
        """The key of the model that this run had in place of a training that has not begun."""
        if not self._last_run or step.key in self._last_run or self._store.step(step.key).holds_work():
            return None
        key, _ = self.predecessor(step) or ("", None)
        return key if key in self._last_run and self._store.step(key).holds_work() else None

    def _compared(self, step: Step, earlier: Description) -> str:
        differences = list(_differences(earlier.settings, step.stored_settings))
        if any(name == "checksums" for name, _, _ in differences):
            return f"changed data ({step.label})"
        if differences:
            changed = [f"{name} {_shown(old)} -> {_shown(new)}" for name, old, new in differences]
            return f"changed setting: {some(changed, 4)}"
        if changes := changes_since(step, earlier):
            return f"new {'revision' if len(step.changes) > earlier.revision else 'version'}: {' '.join(changes)}"
        for name, source in step.inputs.items():
            if earlier.inputs.get(name) != source.key:
                if not self._ledger.is_current(source) and self.why(source) != NEW:
                    return self.why(source)
                return f"{'changed data' if source.stage == 'prepare' else 'another input'} ({source.label})"
        if set(earlier.inputs) != set(step.inputs):
            return "fewer inputs"
        return f"new version: the earlier result does not say which {some(list(step.all_versions))} it used"

    def _why(self, step: Step) -> str:
        verdict, folder = self._ledger.judge(step), self._store.step(step.key)
        if verdict.detail:
            return verdict.detail
        if folder.description.exists():
            saved = folder.progress().get("saved")
            return f"resumes from step {saved:,}" if saved else "it has not finished"
        if step.key in self._last_run:
            return "its output is missing" if folder.lock.exists() else "it has not run yet"
        earlier = self.predecessor(step)
        return self._compared(step, earlier[1]) if earlier else NEW

    def why(self, step: Step) -> str:
        if step.key not in self._reasons:
            self._reasons[step.key] = self._why(step)
        return self._reasons[step.key]
