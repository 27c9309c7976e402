"""Writes results/NAME: results.json and the scored text, all that a report needs."""

import shutil
import statistics
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.engine.step import Step, with_inputs
from orchestrator.engine.store import Store
from orchestrator.experiments.comparability import differences
from orchestrator.experiments.evaluation import SOURCES_FILE
from orchestrator.experiments.plan import Plan, System
from orchestrator.files import locked, remove, write_json
from orchestrator.scoring.results import FORMAT, RESULTS_FILE
from orchestrator.specs.recipe import Recipe

_TRAINING_FACTS = ("device", "versions", "precision", "training_seconds", "chosen", "curve")
_DATA_FACTS = ("lines", "clips", "hours", "dropped", "overlap")


def _distinct(items: Any) -> list[Any]:
    return list(dict.fromkeys(filter(None, items)))


class _Writer:
    def __init__(self, store: Store, folder: Path, plan: Plan) -> None:
        self._store, self._folder, self._plan = store, folder, plan
        self.result = cache(self._read_result)

    def _read_result(self, key: str) -> dict[str, Any]:
        """Empty for a step that is not done."""
        folder = self._store.step(key)
        return folder.result() if folder.is_done() else {}

    def _copy_texts(self, step: Step) -> None:
        """Under the step's key, so that results.json changes over to new text in one rename."""
        target = self._folder / "text" / step.key
        if not target.exists():
            draft, source = target.with_name("draft"), self._store.step(step.key).path
            remove(draft)
            draft.mkdir(parents=True)
            for path in [source / SOURCES_FILE, *source.glob("*.hyp"), *source.glob("*.ref")]:
                shutil.copyfile(path, draft / path.name)
            draft.rename(target)

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for (system, split, seed), step in self._plan.evaluations.items():
            if result := self.result(step.key):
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
            | ({"length_penalty": self.result(models["penalty"].key).get("chosen")} if "penalty" in models else {})
            for seed, models in system.models.items()
            if (trained := self.result(models["model"].key))
        ]
        sources = [
            {"name": step.label, "given_as": step.context["name"], "citation": step.context.get("citation")}
            | {"checksums": step.inputs.get("corpus", step).settings.get("checksums", []), "step": step.key}
            for step in steps
            if step.kind in ("read", "generate")
        ]
        found = _distinct(note for step in steps for note in self.result(step.key).get("deviations", []))
        return {
            "spec": system.spec.model_dump(mode="json") if system.spec else None,
            "parts": system.parts,
            "complete": all(self.result(step.key) for step in system.targets),
            "differences": reasons + ["data that differs from the published corpus"] * bool(found and not reasons),
            "data": sources,
            "notes": _distinct(step.context.get("note") for step in steps),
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


def write_results(store: Store, name: str, recipe: Recipe, plan: Plan, command: str) -> Path:
    folder = store.results / name
    writer, steps = _Writer(store, folder, plan), plan.steps()
    with locked(store.run(name).path / ".results.lock"):
        folder.mkdir(parents=True, exist_ok=True)
        rows, reasons = writer.rows(), differences(recipe, plan)
        # Data that another run happened to prepare says nothing about this one.
        used = with_inputs(step for step in steps if step.stage != "prepare" and writer.result(step.key))
        done = [(step, writer.result(step.key)) for step in used]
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
            "notes": _distinct(recipe.notes + notes),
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
                language: {part: writer.result(step.key)["lines"] for part, step in parts.items()}
                for language, parts in plan.names.items()
                if all(writer.result(step.key) for step in parts.values())
            },
            "steps": [step.key for step in steps],
        }
        write_json(folder / RESULTS_FILE, content)
        for stale in set(folder.glob("text/*")) - {folder / "text" / step.key for step, _ in done}:
            remove(stale)
    return folder / RESULTS_FILE
