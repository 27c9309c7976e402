"""Writes results/NAME: results.json and the scored text, all that a report needs."""

import os
import shutil
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from orchestrator.engine.ledger import Ledger
from orchestrator.engine.step import Step, with_inputs
from orchestrator.experiments.comparability import differences
from orchestrator.experiments.evaluation import SOURCES_FILE
from orchestrator.experiments.outdated import Outdated
from orchestrator.experiments.plan import Plan, System
from orchestrator.files import locked, remove, write_json
from orchestrator.scoring.results import FORMAT, RESULTS_FILE
from orchestrator.specs.recipe import Recipe
from orchestrator.toolkits import hub

_TRAINING_FACTS = ("device", "versions", "precision", "training_seconds", "chosen", "curve")
_DATA_FACTS = ("lines", "clips", "hours", "dropped", "overlap")


def _distinct(items: Any) -> list[Any]:
    return list(dict.fromkeys(filter(None, items)))


def _size_and_time(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


class _Writer:
    def __init__(self, ledger: Ledger, folder: Path, plan: Plan, outdated: dict[str, str]) -> None:
        self._ledger, self._store, self._folder, self._plan = ledger, ledger.store, folder, plan
        self._outdated = outdated

    def result(self, step: Step) -> dict[str, Any]:
        """Empty for a step that is not done, or not current."""
        return self._ledger.result(step) or {}

    def _copy_texts(self, step: Step) -> None:
        """Under the step's key. A copy that differs from the step's own file is replaced."""
        target, source = self._folder / "text" / step.key, self._store.steps / step.key
        for name in os.listdir(source):
            is_text = name == SOURCES_FILE or name.endswith((".hyp", ".ref"))
            if is_text and _size_and_time(target / name) != _size_and_time(source / name):
                target.mkdir(parents=True, exist_ok=True)
                Path(shutil.copy2(source / name, target / ".draft")).replace(target / name)

    def _hub_models(self, steps: list[Step]) -> list[dict[str, str | None]]:
        """A kept training names the commit that it started from."""
        versions = (self._store.step(step.key).described().versions if step.pinned else step.versions for step in steps)
        found = _distinct(pair for each in versions for pair in hub.commits_in(each).items())
        return [{"id": model, "commit": commit} for model, commit in found]

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for (system, split, seed), step in self._plan.evaluations.items():
            if result := self.result(step):
                self._copy_texts(step)
                text = f"text/{step.key}"
                more = {"unknown_words": result["unknown_words"]} if result["unknown_words"] else {}
                rows += [
                    {"system": system, "split": split}
                    | {key: row[key] for key in ("metric", "value", "n", "signature")}
                    | {"hypotheses": f"{text}/{row['stem']}.hyp", "references": f"{text}/{row['stem']}.ref"}
                    | {"sources": f"{text}/{SOURCES_FILE}", "seed": seed, **more}
                    for row in result["rows"]
                ]
        return rows

    def system(self, system: System, reasons: list[str]) -> dict[str, Any]:
        steps = with_inputs(system.targets)
        runs = [
            {"seed": seed, "steps": {role: step.key for role, step in models.items()}}
            | {fact: trained[fact] for fact in _TRAINING_FACTS}
            | ({"length_penalty": self.result(models["penalty"]).get("chosen")} if "penalty" in models else {})
            for seed, models in system.models.items()
            if (trained := self.result(models["model"]))
        ]
        sources = [
            {"name": step.label, "given_as": step.context["name"], "citation": step.context.get("citation")}
            | {"checksums": step.inputs.get("corpus", step).settings.get("checksums", []), "step": step.key}
            for step in steps
            if step.kind in ("read", "generate")
        ]
        found = _distinct(note for step in steps for note in self.result(step).get("deviations", []))
        return {
            "spec": system.spec.model_dump(mode="json") if system.spec else None,
            "parts": system.parts,
            "complete": all(self.result(step) for step in system.targets),
            "differences": reasons + ["data that differs from the published corpus"] * bool(found and not reasons),
            "data": sources,
            "notes": _distinct(
                note for step in steps for note in (step.context.get("note"), self._outdated.get(step.key))
            ),
            "hub_models": self._hub_models(steps),
            "runs": runs,
        }


def _summary(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    values = defaultdict(list)
    for row in rows:
        values[row["system"], row["split"], row["metric"]].append(row["value"])
    return [
        {
            "system": system,
            "split": split,
            "metric": metric,
            "seeds": len(each),
            "mean": statistics.fmean(each),
        }
        | {"sd": statistics.stdev(each) if len(each) > 1 else None}
        for (system, split, metric), each in values.items()
    ]


def write_results(ledger: Ledger, name: str, recipe: Recipe, plan: Plan, command: str, outdated: Outdated) -> Path:
    store, folder = ledger.store, ledger.store.results / name
    writer, steps = _Writer(ledger, folder, plan, outdated.by_step), plan.steps()
    with locked(store.run(name).path / ".results.lock"):
        folder.mkdir(parents=True, exist_ok=True)
        rows, reasons = writer.rows(), differences(recipe, plan)
        # Data that another run happened to prepare says nothing about this one.
        used = with_inputs(step for step in steps if step.stage != "prepare" and writer.result(step))
        done = [(step, writer.result(step)) for step in used]
        notes = [step.context.get(kind) for kind in ("note", "deviation") for step, _ in done]
        notes += [note for _, result in done for note in result.get("deviations", [])]
        content = {
            "format": FORMAT,
            "recipe": recipe.name,
            "profile": recipe.profile,
            "name": name,
            "task": recipe.task,
            "command": command,
            "seeds": recipe.seeds,
            "notes": _distinct(recipe.notes + notes + outdated.notes),
            "warnings": _distinct(
                f"{step.label}: {text}"
                for step, result in done
                for text in result.get("warnings", [])
                if text not in notes
            ),
            "rows": rows,
            "summary": _summary(rows),
            "systems": {each: writer.system(system, reasons[each]) for each, system in plan.systems.items()},
            "data": [
                {"name": step.label, "step": step.kind} | {fact: result[fact] for fact in _DATA_FACTS if fact in result}
                for step, result in done
                if step.stage == "prepare" and set(_DATA_FACTS) & set(result)
            ],
            "names": {
                language: {part: writer.result(step)["lines"] for part, step in parts.items()}
                for language, parts in plan.names.items()
                if all(writer.result(step) for step in parts.values())
            },
            "undecided": plan.undecided,
            "steps": [step.key for step in steps],
        }
        write_json(folder / RESULTS_FILE, content)
        for stale in set(folder.glob("text/score-*")) - {folder / "text" / step.key for step, _ in done}:
            remove(stale)
    return folder / RESULTS_FILE
