"""Plans a recipe's systems, each after those that it depends on.

A sweep or a best_of is decided once its candidates have their scores on dev. Until then its first candidate stands in,
so that all that follows is checked before anything runs, but only what decides the choice is planned.
"""

import statistics
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from orchestrator.engine.step import Step, with_inputs
from orchestrator.experiments.building import Built
from orchestrator.experiments.metrics import Metrics
from orchestrator.experiments.plan import Comparison, Plan, Planning, System
from orchestrator.experiments.recipe_data import RecipeData
from orchestrator.experiments.scores import overlap_steps, score_steps
from orchestrator.messages import some
from orchestrator.scoring.metrics import LOWER_IS_BETTER
from orchestrator.scoring.output_checks import padding
from orchestrator.scoring.records import Candidate, Choice
from orchestrator.systems.definitions.resolving import Definition, Definitions
from orchestrator.systems.kind import LeftOut
from orchestrator.text.direction import Direction

_READING = ("read", "generate", "select", "take-output")  # steps that check the user's files, whoever wins


@dataclass(frozen=True)
class _Decision:
    winner: Definition
    record: Choice
    scores: list[Step]  # those of the candidates that are known
    waits_for: frozenset[str]


class Study:
    def __init__(self, planning: Planning) -> None:
        self.planning, self.recipe, self.plan = planning, planning.recipe, Plan()
        self.definitions = Definitions(self.recipe, self._winner)
        self.data = RecipeData(self.recipe, planning.catalog)
        self.metrics = Metrics(self.recipe, self.definitions.chosen_by())
        self.scores = cache(lambda name, on_dev: score_steps(self._built[name], on_dev))
        self.planned: dict[str, Built] = {}  # the recipe's own systems: for a choice, its winner
        self.waits_for: dict[str, frozenset[str]] = {}
        self._built: dict[str, Built] = {}
        self._decisions: dict[str, _Decision] = {}

    def built(self, definition: Definition) -> Built:
        if definition.name not in self._built:
            with self.definitions.entering("build", definition.name, definition.start, definition.base):
                built = Built(self, definition)
                built.build()
            self._built[definition.name] = built
        return self._built[definition.name]

    def mean(self, steps: list[Step], metric: str) -> float | None:
        """A metric over the seeds, once all are scored."""
        results = [self.planning.result(step) for step in steps]
        values = [row["value"] for result in results if result for row in result["rows"] if row["metric"] == metric]
        return statistics.fmean(values) if len(values) == len(steps) else None

    def _padding(self, steps: list[Step], metric: str) -> float:
        outputs = [(self.planning.result(step) or {}).get("output", {}) for step in steps]
        return padding(metric, statistics.fmean(output.get("length_ratio", 1.0) for output in outputs))

    def _dev_scores(self, choice: Definition, candidate: Definition, built: Built) -> list[Step]:
        scores = self.scores(built.name, True) if built.definition.kind.gives != "probabilities" else {}
        if not (own := [step for key, step in scores.items() if key.language == choice.language]):
            raise choice.refusal(f"{candidate.base} has no score on a dev set, so nothing can be chosen.")
        return own

    def _decide(self, choice: Definition) -> _Decision:
        entries: list[tuple[Definition, list[Step], frozenset[str]]] = []
        measures, takes = set(), "text"
        for candidate in choice.candidates:
            with suppress(LeftOut):
                settled, waits_for = self.definitions.settled(candidate)
                built = self.built(settled)
                steps, takes = self._dev_scores(choice, candidate, built), settled.kind.takes
                entries.append((candidate, steps, waits_for | built.waits_for))
                measures.add((steps[0].inputs["corpus0"].key, takes))
        if not entries:
            raise LeftOut("all of its candidates are left out.")
        if len(measures) > 1:
            raise choice.refusal("its candidates do not meet: they must have the same direction and the same dev set.")
        metric = self.metrics.choosing(takes, choice.settings.choose_by)
        listed = [
            Candidate(
                system=each.name,
                settings=each.swept if choice.settings.sweep else {},
                dev=None if waits else self.mean(steps, metric),
            )
            for each, steps, waits in entries
        ]
        known = [step for _, steps, waits in entries if not waits for step in steps]
        if any(each.dev is None for each in listed):
            waits_for = frozenset([choice.name]).union(*(waits for *_, waits in entries))
            return _Decision(entries[0][0], Choice(metric=metric, chosen=None, candidates=listed), known, waits_for)
        sign = 1 if metric.removesuffix("_lc") in LOWER_IS_BETTER else -1
        excess = [self._padding(steps, metric) for _, steps, _ in entries]
        best = min(range(len(listed)), key=lambda index: (excess[index], sign * (listed[index].dev or 0)))
        listed = [
            each.model_copy(update={"is_padded": True}) if over else each
            for each, over in zip(listed, excess, strict=True)
        ]
        return _Decision(
            entries[best][0], Choice(metric=metric, chosen=listed[best].system, candidates=listed), known, frozenset()
        )

    def _decision(self, choice: Definition) -> _Decision:
        if choice.name not in self._decisions:
            with self.definitions.entering("choose", choice.name, choice.start, choice.base):
                self._decisions[choice.name] = self._decide(choice)
        return self._decisions[choice.name]

    def _winner(self, choice: Definition) -> tuple[Definition, frozenset[str]]:
        decision = self._decision(choice)
        return decision.winner, decision.waits_for

    def put_off(self, name: str, waits_for: frozenset[str], provisional: list[Step]) -> None:
        """Leave a system for a later stage. Its files are still checked before anything trains."""
        self.waits_for[name] = waits_for
        deciding = [step for choice in sorted(waits_for) for step in self._decisions[choice].scores]
        self.plan.systems[name].targets = deciding + [
            step for step in with_inputs(provisional) if step.kind in _READING
        ]
        others = sorted(waits_for - {name})
        self.plan.undecided[name] = (
            f"it waits for the choice on dev of {some(others)}."
            if others
            else "its best candidate on dev is not known yet."
        )

    def _system(self, definition: Definition, built: Built) -> System:
        kind, own = built.definition.kind, built.definition
        assert own.spec
        keys = [self.data.key(kind.takes, part) for part in ("train", "dev", "test")]
        source, target = own.direction if definition.language is None else built.data.direction(definition.language)
        return System(
            "choice" if definition.candidates else own.spec.type,
            Direction(source, source if kind.takes == "speech" else target),
            definition.name.removeprefix(f"{definition.language}/"),
            kind.takes,
            definition.language,
            parent=definition.parent,
            choice=self._decision(definition).record if definition.candidates else None,
            data_keys=list(dict.fromkeys(keys + (["lm_text"] if kind.takes == "speech" else []))),
        )

    def _against_parent(self, built: Built) -> Comparison | None:
        kind, route = built.definition.kind, built.routes()[0]
        parents = {
            seed: model
            for seed, model in built.parents.items()
            if model.route_for(route) and kind.can_decode(model, route)
        }
        scores = [self.scores(built.name, True), score_steps(built, True, parents) if parents else {}]
        own, parent = ([step for key, step in each.items() if key.language == built.language] for each in scores)
        return Comparison(self.metrics.choosing(kind.takes), own, parent) if own and parent else None

    def _fill(self, name: str, system: System, built: Built, with_tests: bool) -> None:
        own, first = built.definition, next(iter(built.models.values()))
        system.spec, system.parts, system.routes = first.spec, built.parts, first.routes
        system.started_from, system.synthetic = own.origin.name if own.origin else None, built.data.synthetic
        system.has_own_data = bool(own.data.model_fields_set)
        system.models = {seed: model.steps for seed, model in built.models.items() if "model" in model.steps}
        if own.kind.gives == "probabilities":
            system.targets += [steps["model"] for steps in system.models.values()]
            return
        for on_dev in (True, False) if with_tests else (True,):
            for (language, split, seed), step in self.scores(built.name, on_dev).items():
                if language == system.language:
                    self.plan.evaluate(name, split, seed, step)
                elif system.language is None and system.candidate_of is None:
                    view = System(
                        "language",
                        built.data.direction(language),
                        name,
                        language=language,
                        parts=[name],
                        data_keys=system.data_keys,
                    )
                    self.plan.systems.setdefault(f"{language}/{name}", view)
                    self.plan.evaluate(f"{language}/{name}", split, seed, step)
                    system.targets.append(step)
        system.targets += overlap_steps(built) + [steps["model"] for steps in system.models.values()]
        if built.parents and (comparison := self._against_parent(built)):
            system.against_parent = comparison
            system.targets += comparison.parent

    def _warnings(self, name: str, built: Built) -> list[str]:
        kind, spec = built.definition.kind, built.definition.spec
        warnings = [f"{name}: {warning}" for warning in kind.warnings(spec)]
        if obstacle := kind.export_obstacle(spec):
            warnings.append(f"{name} will not be exportable: {obstacle}")
        return warnings

    def _add(self, definition: Definition, sweep: Definition | None = None) -> None:
        name, (settled, waits_for) = definition.name, self.definitions.settled(definition)
        built = self.built(settled)
        system = self.plan.add(
            name, replace(self._system(definition, built), candidate_of=sweep.name if sweep else None)
        )
        if waits_for := waits_for | built.waits_for:
            corpora = [each.corpus for each in built.data.scored]
            self.put_off(
                name, waits_for, corpora + [step for model in built.models.values() for step in model.steps.values()]
            )
        else:
            self._fill(name, system, built, self.planning.with_tests and sweep is None)
            system.targets += self._decision(definition).scores if definition.candidates else []
        if sweep is None:
            self.planned[name], self.plan.warnings[name] = built, self._warnings(name, built)

    def add_systems(self) -> None:
        for base, language in self.definitions.names(self.data.languages):
            name = f"{language}/{base}" if language else base
            try:
                definition = self.definitions.get(base, language)
                for candidate in (
                    definition.candidates if definition.settings.sweep and not definition.waits_for else ()
                ):
                    with suppress(LeftOut):
                        self._add(candidate, definition)
                self._add(definition)
            except LeftOut as reason:
                self.plan.left_out[name] = str(reason)
