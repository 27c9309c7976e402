"""Writes results/NAME: results.json and the scored text, all that a report needs."""

import os
import shutil
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orchestrator import __version__
from orchestrator.collecting import distinct, grouped
from orchestrator.corpora.corpus import SPEAKERS
from orchestrator.corpora.decisions import DECISIONS
from orchestrator.engine.ledger import Ledger
from orchestrator.engine.step import Step, with_inputs
from orchestrator.experiments.evaluation import FREQUENCIES_FILE, SOURCES_FILE, reference_file, statistics_file
from orchestrator.experiments.findings import output_faults, tuning_fault
from orchestrator.experiments.means import is_mean
from orchestrator.experiments.outdated import Outdated
from orchestrator.experiments.overlap import without_excluded_sets
from orchestrator.experiments.plan import Plan, Synthetic, System
from orchestrator.experiments.step_results import StepResult, mean_score
from orchestrator.files import locked, remove, write_atomically, write_json
from orchestrator.local_paths import without_local_paths
from orchestrator.messages import some
from orchestrator.scoring import records
from orchestrator.scoring.recompute import SCRIPT_FILE, recompute_script
from orchestrator.scoring.results import FORMAT, RESULTS_FILE
from orchestrator.specs.directions import as_stored
from orchestrator.specs.recipe import Recipe
from orchestrator.systems.kind import Seed
from orchestrator.thesis.comparability import differences, notes_that_hold
from orchestrator.toolkits.hub import hub_cache

_TRAINING_FACTS = (
    *("device", "versions", "precision", "training_seconds", "chosen", "chosen_by", "curve"),
    *("parameters", "trained_with", "updates"),
)
_DATA_FACTS = ("lines", "clips", "hours", "dropped", "examples", "repaired", "histogram")
_SCORED_TEXT = (SOURCES_FILE, FREQUENCIES_FILE, ".hyp", ".ref", ".stats")
_PLAIN_FIELDS = (
    *("kind", "base", "parts", "parent", "candidate_of", "choice", "recognizer", "translator", "started_from"),
)


def _size_and_time(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


class _Writer:
    def __init__(self, ledger: Ledger, folder: Path, plan: Plan, outdated: dict[str, str]) -> None:
        self._ledger, self._store, self._folder, self._plan = ledger, ledger.store, folder, plan
        self._outdated = outdated
        self._scores: dict[str, dict[Step, str]] = defaultdict(dict)  # by system, each with its set
        for (system, split, _), step in plan.evaluations.items():
            self._scores[system][step] = split

    def result(self, step: Step) -> dict[str, Any]:
        """Empty for a step that is not done, or not current."""
        return self._ledger.result(step) or {}

    def said(self, step: Step) -> StepResult:
        return StepResult.of(self._ledger.result(step))

    def _copy_texts(self, step: Step) -> None:
        """Under the step's key. A copy that differs from the step's own file is replaced."""
        target, source = self._folder / "text" / step.key, self._store.steps / step.key
        files = [source / name for name in os.listdir(source) if name.endswith(_SCORED_TEXT)]
        if "corpus0" in step.inputs and "corpus1" not in step.inputs:
            files.append(self._store.steps / step.inputs["corpus0"].key / SPEAKERS)
        for file in files:
            if _size_and_time(file) not in (None, _size_and_time(target / file.name)):
                target.mkdir(parents=True, exist_ok=True)
                Path(shutil.copy2(file, target / ".draft")).replace(target / file.name)

    def _in_training(self, system: str, split: str, seed: Seed) -> int | None:
        if count := self._plan.overlaps.get((system, split, seed)):
            found = self.said(count.step).in_training
            return sum(found[name] for name in count.sets) if found else None
        # A direction whose model has no seed serves the means of all seeds.
        counts = (
            self._in_training(part, split, seed if (part, split, seed) in self._plan.evaluations else None)
            for part in self._plan.systems[system].mean_of
        )
        return sum(known) if (known := [each for each in counts if each is not None]) else None

    def overlap_warnings(self, rows: list[records.RowRecord]) -> Iterator[str]:
        """Systems with the same count share a sentence. That of several directions is said for each direction."""
        alike: dict[tuple[int, int, str, bool], list[str]] = defaultdict(list)
        for row in rows:
            system = self._plan.systems[row.system]
            if row.in_training and not (system.mean_of or system.candidate_of):
                is_old = self._plan.overlaps[row.system, row.split, row.seed].predates_removal
                alike[row.in_training, row.n, row.split, is_old].append(row.system)
        for (count, lines, split, is_old), systems in alike.items():
            remedy = " An earlier release trained on them, and --retrain gives a clean model." if is_old else ""
            yield (
                f"{some(distinct(systems))}: {count:,} of the {lines:,} lines of {split} are also training data, "
                f"which flatters the scores.{remedy}"
            )

    def rows(self) -> Iterator[records.RowRecord]:
        for (system, split, seed), step in self._plan.evaluations.items():
            if not (result := self.said(step)).rows:
                continue
            self._copy_texts(step)
            text = f"text/{step.key}"
            more: dict[str, Any] = {key: each for key in ("unknown_words", "output") if (each := getattr(result, key))}
            if (in_training := self._in_training(system, split, seed)) is not None:
                more["in_training"] = in_training
            if "train" in step.inputs:
                more["frequencies"] = f"{text}/{FREQUENCIES_FILE}"
            if (self._folder / text / SPEAKERS).exists():
                more["speakers"] = f"{text}/{SPEAKERS}"
            for row in result.rows:
                first, *further = (
                    f"{text}/{reference_file(row['stem'], number)}" for number in range(row["references"])
                )
                if is_mean(step):
                    more["mean_of"] = self._plan.systems[system].mean_of
                else:
                    more["statistics"] = f"{text}/{statistics_file(row['metric'])}"
                if further:
                    more["further_references"] = further
                yield records.RowRecord(
                    system=system,
                    split=split,
                    metric=row["metric"],
                    value=row["value"],
                    n=row["n"],
                    signature=row["signature"],
                    hypotheses=f"{text}/{row['stem']}.hyp",
                    references=first,
                    sources=f"{text}/{SOURCES_FILE}",
                    seed=seed,
                    **more,
                )

    def _hub_models(self, steps: list[Step]) -> list[records.HubModel]:
        """A kept training names the commit that it started from. A voice that made up data is no part of a system."""
        steps = [step for step in steps if step.kind != "generate"]
        versions = (self._store.step(step.key).described().versions if step.pinned else step.versions for step in steps)
        found = distinct(pair for each in versions for pair in hub_cache.commits_in(each).items())
        models = {
            each: records.HubModel(id=each[0], commit=each[1], licence=hub_cache.licence(*each)) for each in found
        }
        # A fine-tuning has recorded its own, also where it started from an export.
        for recorded in filter(None, (self.said(step).hub_model for step in steps if step.stage == "train")):
            models[recorded["id"], recorded["commit"]] = records.HubModel(**recorded)
        return list(models.values())

    def _training(self, seed: Seed, steps: dict[str, Step]) -> records.TrainingRecord | None:
        weights = [self.result(step) for role, step in steps.items() if role not in ("penalty", "lm")]
        if not all(weights) or ("penalty" in steps and not self.result(steps["penalty"])):
            return None
        facts = {fact: weights[0][fact] for fact in _TRAINING_FACTS if fact in weights[0]}
        if len(weights) > 1:  # an ensemble costs what its members do, and has no curve of its own
            sums = {
                fact: sum(getattr(StepResult.of(each), fact) for each in weights)
                for fact in ("training_seconds", "parameters")
            }
            facts = {fact: facts[fact] for fact in ("device", "versions", "precision") if fact in facts} | sums
        if "penalty" in steps:
            facts["length_penalty"] = self.result(steps["penalty"])["chosen"]
        return records.TrainingRecord(seed=seed, steps={role: step.key for role, step in steps.items()}, **facts)

    def _decoding(self, name: str) -> records.DecodingRecord | None:
        scores = [each for step in self._scores[name] for each in (step.inputs.values() if is_mean(step) else [step])]
        outputs = {step.inputs["output0"].key: self.said(step.inputs["output0"]) for step in scores}
        timed = [
            (each.decoded_lines, each.decoding_seconds)
            for each in outputs.values()
            if each.decoding_seconds is not None
        ]
        if not timed:
            return None
        return records.DecodingRecord(lines=sum(each[0] for each in timed), seconds=sum(each[1] for each in timed))

    def _synthetic(self, made: Synthetic) -> records.SyntheticRecord:
        results = list(map(self.said, made.shards))
        return records.SyntheticRecord(
            text=made.text,
            translated_by=made.translated_by,
            lines=sum(each.lines for each in results) if all(map(self.result, made.shards)) else None,
            dropped=sum((Counter(each.dropped) for each in results), Counter[str]()),
        )

    def system(self, name: str, system: System, reasons: list[str]) -> records.SystemRecord:
        weights = (step for each in system.models.values() for step in each.values())
        steps = without_excluded_sets([*self._scores[name], *weights])
        runs = [run for seed, roles in system.models.items() if (run := self._training(seed, roles))]
        if not reasons and any(self.said(step).deviations for step in steps):
            reasons = ["data that differs from the published corpus"]
        sources = [
            records.SourceRecord(
                name=step.label,
                given_as=step.context["name"],
                citation=step.context.get("citation"),
                checksums=list(filter(None, step.inputs.get("corpus", step).settings.get("checksums", []))),
                step=step.key,
            )
            for step in steps
            if step.kind in ("read", "generate")
        ]
        notes = [note for step in steps for note in (step.context.get("note"), self._outdated.get(step.key))]
        notes += [f"{step.label}: {note}" for step in steps for note in self.said(step).notes]
        return records.SystemRecord(
            **{key: getattr(system, key) for key in _PLAIN_FIELDS},
            direction=as_stored(system.route.direction),
            takes="speech" if system.route.is_spoken else "text",
            language=system.prefix,
            routes=[route.stored for route in system.routes],
            spec=system.spec.model_dump(mode="json") if system.spec else None,
            complete=name not in self._plan.undecided and all(self.result(step) for step in system.targets),
            differences=reasons,
            data=sources,
            notes=distinct(filter(None, notes)),
            hub_models=self._hub_models(steps),
            runs=runs,
            parameters=runs[0].parameters if runs else None,
            decoding=self._decoding(name) if system.kind != "language" else None,
            synthetic=list(map(self._synthetic, system.synthetic)),
        )

    def findings(self) -> Iterator[str]:
        """Of a system's sets, the first that shows a fault is named. A choice does not repeat its winner's."""
        named = set()
        for name, system in self._plan.systems.items():
            reads_text = bool(system.translator) or not system.route.is_spoken
            for step, split in self._scores[name].items() if system.candidate_of is None else ():
                own, references = self.said(step).output, self.said(step).reference_output
                if own and references and (faults := list(output_faults(own, references, reads_text))):
                    if not (system.choice and step.key in named):
                        yield f"{name} {split}: {' '.join(faults)}"
                    named.add(step.key)
                    break
            if compared := system.against_parent:
                tuned, parent = (
                    mean_score(map(self.said, each), compared.metric) for each in (compared.own, compared.parent)
                )
                if tuned is None or parent is None:
                    continue
                if fault := tuning_fault(compared.metric, tuned, parent, system.has_own_data):
                    yield f"{name}: {fault}"

    def used_steps(self) -> list[Step]:
        """Data that another run happened to prepare says nothing about this one."""
        targets = []
        for system in self._plan.systems.values():
            if begun := [step for step in with_inputs(system.targets) if step.stage != "prepare" and self.result(step)]:
                targets += begun + [step for step in system.targets if step.stage == "prepare"]
        return without_excluded_sets(targets)


def _data_record(step: Step, result: dict[str, Any]) -> records.DataRecord:
    facts = {fact: result[fact] for fact in _DATA_FACTS if fact in result}
    if "examples" in result:
        facts["decisions"] = f"steps/{step.key}/{DECISIONS}"
    return records.DataRecord(name=step.label, step=step.kind, **facts)


def _summary(rows: list[records.RowRecord]) -> list[records.SummaryRecord]:
    values = grouped(((row.system, row.split, row.metric), row.value) for row in rows)
    return [
        records.SummaryRecord(
            system=system,
            split=split,
            metric=metric,
            seeds=len(each),
            mean=statistics.fmean(each),
            sd=statistics.stdev(each) if len(each) > 1 else None,
        )
        for (system, split, metric), each in values.items()
    ]


def write_results(ledger: Ledger, name: str, recipe: Recipe, plan: Plan, command: str, outdated: Outdated) -> Path:
    store, folder = ledger.store, ledger.store.results / name
    writer = _Writer(ledger, folder, plan, outdated.by_step)
    with locked(store.run(name).path / ".results.lock"):
        folder.mkdir(parents=True, exist_ok=True)
        rows, reasons = list(writer.rows()), differences(recipe, plan)
        done = [(step, writer.result(step)) for step in writer.used_steps()]
        notes = [step.context.get(kind) for kind in ("note", "deviation") for step, _ in done]
        notes += [note for step, _ in done for note in writer.said(step).deviations]
        warnings = [
            f"{step.label}: {text}" for step, _ in done for text in writer.said(step).warnings if text not in notes
        ]
        warnings += [*writer.overlap_warnings(rows), *writer.findings()]
        record = records.RunRecord(
            format=FORMAT,
            version=__version__,
            recipe=recipe.name,
            profile=recipe.profile,
            name=name,
            task=recipe.task,
            builds_on=recipe.builds_on,
            direction=as_stored(recipe.direction),
            directions=plan.directions,
            command=command,
            seeds=recipe.seeds,
            choose_by=plan.choose_by,
            notes=distinct(filter(None, [*notes_that_hold(recipe), *notes, *outdated.notes])),
            warnings=distinct(warnings),
            rows=rows,
            summary=_summary(rows),
            published=[
                records.PublishedRecord(**each.model_dump(exclude={"tokenize"}))
                for each in recipe.published
                if each.tokenize in (None, recipe.tokenize)
            ],
            systems={each: writer.system(each, system, reasons[each]) for each, system in plan.systems.items()},
            left_out=plan.left_out,
            undecided=plan.undecided,
            data=[
                _data_record(step, result)
                for step, result in done
                if (step.stage == "prepare" or step.kind == "synthesize") and set(_DATA_FACTS) & set(result)
            ],
            names={
                language: {part: writer.result(step)["lines"] for part, step in parts.items()}
                for language, parts in plan.names.items()
                if all(writer.result(step) for step in parts.values())
            },
            steps=[step.key for step in plan.steps()],
        )
        write_json(folder / RESULTS_FILE, without_local_paths(record.stored()))
        write_atomically(folder / SCRIPT_FILE, recompute_script(record))
        for stale in set(folder.glob("text/score-*")) - {folder / "text" / step.key for step, _ in done}:
            remove(stale)
    return folder / RESULTS_FILE
