"""Plans a recipe's systems, each after those that it depends on, and then its cascades."""

from contextlib import suppress
from functools import cache

from orchestrator.corpora.catalog import Catalog
from orchestrator.corpora.facts import has_text
from orchestrator.engine.step import Step, with_inputs
from orchestrator.errors import OrchestratorError
from orchestrator.experiments.data.recipe_data import RecipeData, with_languages
from orchestrator.experiments.means import mean_step
from orchestrator.experiments.overlap import overlap_counts
from orchestrator.experiments.plan import Comparison, Plan, System
from orchestrator.experiments.planning.cascades import SUPPLIED, Cascade, Transcriber
from orchestrator.experiments.planning.choices import ChoiceState, DevScores, decide
from orchestrator.experiments.planning.metrics import RecipeMetrics
from orchestrator.experiments.planning.scores import ScoreKey, ScoreSteps, score_steps, spelling_checks
from orchestrator.experiments.planning.setups import Keep, Setups, SystemSetup
from orchestrator.experiments.step_results import ResultFinder
from orchestrator.messages import some
from orchestrator.scoring.records import GOLD, SEPARATE
from orchestrator.specs.recipe import Recipe
from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, TRANSLATION, TRANSLITERATION, Purpose, Route
from orchestrator.systems.definitions.definition import Definition
from orchestrator.systems.definitions.overrides import prefixed
from orchestrator.systems.definitions.resolving import Definitions
from orchestrator.systems.kind import LeftOut, Seed, with_seed

_READING = ("read", "generate", "select", "take-output")  # steps that check the user's files, whoever wins


class _Planner:
    def __init__(self, recipe: Recipe, catalog: Catalog, keep: Keep, result: ResultFinder, with_tests: bool) -> None:
        self.plan = Plan(list(recipe.directions.values()))
        self._recipe, self._result, self._with_tests = recipe, result, with_tests
        self._definitions, self._data = Definitions(recipe, self._winner), RecipeData(recipe, catalog)
        self._metrics = RecipeMetrics(recipe, self._definitions.chosen_by())
        self._setups = Setups(self._definitions, self._data, self._metrics, keep)
        self._decision, self._scores = cache(self._decide), cache(self._score_steps)
        self._deciding: dict[str, list[Step]] = {}  # by choice
        self._planned: dict[str, SystemSetup] = {}  # the recipe's own systems: for a choice, its winner
        self._waits_for: dict[str, frozenset[str]] = {}
        self._cascades_on_dev: dict[str, Cascade] = {}  # those that a choice has as its candidates

    def _score_steps(self, system: SystemSetup | Cascade, on_dev: bool) -> ScoreSteps:
        if isinstance(system, Cascade):
            return system.scores(self._metrics, on_dev)
        return score_steps(system, self._metrics, on_dev) if system.kind.gives != "probabilities" else {}

    def _settled(self, definition: Definition) -> tuple[SystemSetup | Cascade, frozenset[str]]:
        """What a system stands for, and the choices that make it provisional."""
        settled, waits_for = self._definitions.settled(definition)
        if not settled.joins:
            return self._setups.of(definition)
        (first, first_waits), (second, second_waits) = map(self._setups.of, settled.joins)
        cascade = Cascade(Transcriber(settled.joins[0].name, self._data, first), second, settled.joins[1].name)
        if not any(has_text(dev, cascade.route.target) for dev in cascade.references(on_dev=True).values()):
            raise LeftOut("there is no dev speech with translations.")
        return self._cascades_on_dev.setdefault(cascade.name, cascade), waits_for | first_waits | second_waits

    def _on_dev(self, candidate: Definition) -> DevScores:
        system, waits_for = self._settled(candidate)
        return DevScores(system.route, self._scores(system, True), waits_for)

    def _decide(self, choice: Definition) -> ChoiceState:
        with self._definitions.entering("choose", choice.name, choice.start, choice.base):
            decision = decide(choice, self._on_dev, self._metrics, self._result)
        self._deciding[choice.name] = decision.scores
        return decision

    def _winner(self, choice: Definition) -> tuple[Definition, frozenset[str]]:
        return self._decision(choice).winner, self._decision(choice).waits_for

    def _put_off(self, name: str, waits_for: frozenset[str], provisional: list[Step]) -> None:
        """Leave a system for a later stage. Its files are still checked before anything trains."""
        self._waits_for[name], others = waits_for, sorted(waits_for - {name})
        deciding = [step for choice in sorted(waits_for) for step in self._deciding[choice]]
        self.plan.systems[name].targets = deciding + [
            step for step in with_inputs(provisional) if step.kind in _READING
        ]
        self.plan.undecided[name] = (
            f"it waits for the choice on dev of {some(others)}."
            if others
            else "its best candidate on dev is not known yet."
        )

    def _new(self, name: str, kind: str, route: Route, prefix: str | None = None) -> System:
        keys = list(filter(None, self._recipe.keys(route)))
        self.plan.systems[name] = System(kind, route, name.removeprefix(f"{prefix}/"), prefix, data_keys=keys)
        return self.plan.systems[name]

    def _evaluate(self, name: str, steps: ScoreSteps, prefix: str | None = None, owner: str | None = None) -> None:
        """owner is the system whose selection brings the scores in, if that is another one."""
        counts = overlap_counts(steps.values(), self.plan.systems[name].route.purpose is TRANSLITERATION)
        for key, step in steps.items():
            if key.prefix == prefix:
                self.plan.systems[owner or name].targets.append(step)
                if step.key in counts:
                    self.plan.overlaps[name, key.split, key.seed] = counts[step.key]
                    self.plan.systems[owner or name].targets.append(counts[step.key].step)
                self.plan.evaluations[name, key.split, key.seed] = step

    def _add_directions(self, name: str, setup: SystemSetup, steps: ScoreSteps) -> None:
        """A joint model is also shown as one system for each direction."""
        for prefix in dict.fromkeys(key.prefix for key in steps if key.prefix):
            view = prefixed(prefix, name)
            self._new(view, "language", setup.definition.routes[prefix], prefix).parts = [name]
            self._evaluate(view, steps, prefix)
            self.plan.systems[name].mean_of.append(view)
            self.plan.systems[name].targets += self.plan.systems[view].targets

    def _against_parent(self, setup: SystemSetup) -> Comparison | None:
        scores = self._scores(setup, True), score_steps(setup, self._metrics, True, of_parents=True)
        own, parent = ([step for key, step in each.items() if key.prefix == setup.definition.prefix] for each in scores)
        return Comparison(self._metrics.choosing(setup.route), own, parent) if own and parent else None

    def _describe(self, system: System, setup: SystemSetup) -> None:
        own, first = setup.definition, with_seed(setup.models, None)
        system.spec, system.parts, system.routes = first.spec, setup.parts, first.routes
        system.started_from, system.synthetic = own.origin.name if own.origin else None, setup.data.synthetic
        system.has_own_data = bool(own.data.train or own.data.dev or own.data.test)
        system.models = {seed: model.steps for seed, model in setup.models.items() if "model" in model.steps}
        system.targets += spelling_checks(setup) + [steps["model"] for steps in system.models.values()]
        if setup.parents and (comparison := self._against_parent(setup)):
            system.against_parent = comparison
            system.targets += comparison.parent

    def _add(self, definition: Definition, sweep: Definition | None = None) -> None:
        name, prefix, (own, waits_for) = definition.name, definition.prefix, self._settled(definition)
        route = own.definition.routes.get(prefix, own.route) if isinstance(own, SystemSetup) else own.route
        system = self._new(name, definition.spec.type if definition.spec else "choice", route, prefix)
        system.parent, system.candidate_of = definition.parent, sweep.name if sweep else None
        system.choice = self._decision(definition).record if definition.candidates else None
        steps = self._scores(own, True) | (self._scores(own, False) if self._with_tests and not sweep else {})
        if isinstance(own, SystemSetup) and not sweep:
            self._planned[name], self.plan.warnings[name] = own, own.warnings(name)
        if waits_for:
            return self._put_off(name, waits_for, own.inputs())
        self._evaluate(name, steps, prefix)
        if isinstance(own, SystemSetup):
            if prefix is None and not sweep:
                self._add_directions(name, own, steps)
            self._describe(system, own)
        system.targets += self._deciding.get(name, [])

    def add_systems(self) -> None:
        for base, prefix in self._definitions.names():
            try:
                definition = self._definitions.get(base, prefix)
                is_sweep = definition.settings.sweep and not definition.waits_for
                for candidate in definition.candidates if is_sweep else ():
                    with suppress(LeftOut):
                        self._add(candidate, definition)
                self._add(definition)
            except LeftOut as reason:
                self.plan.left_out[prefixed(prefix, base)] = str(reason)
        for base in () if self._recipe.route.purpose.pools_directions else self._definitions.starts:
            parts = [prefixed(prefix, base) for prefix in self._definitions.prefixes(base)]
            if parts != [base] and all(part in self.plan.systems for part in parts):
                self._add_whole(base, parts)

    def _add_whole(self, name: str, parts: list[str]) -> None:
        """The plain name of a system that has a model, or a choice, for each direction."""
        system = self._new(name, SEPARATE, self._definitions.shape(name).route)
        system.parts = system.mean_of = parts
        if waits_for := frozenset().union(*(self._waits_for.get(part, ()) for part in parts)):
            self._put_off(name, waits_for, [])
        system.targets += [step for part in parts for step in self.plan.systems[part].targets]
        scores: dict[str, dict[str, dict[Seed, Step]]] = {}  # by split, by part, by seed
        for (part, split, seed), step in self.plan.evaluations.items():
            if part in parts:
                scores.setdefault(split, {}).setdefault(part, {})[seed] = step
        for split, own in scores.items():
            seeds: list[Seed] = [seed for seed in self._recipe.seeds if any(seed in each for each in own.values())]
            for seed in (seeds or [None]) if len(own) == len(parts) else ():
                step = mean_step(f"{name} {split}", [with_seed(own[part], seed) for part in parts])
                self._evaluate(name, {ScoreKey(None, split, seed): step})

    def _add_cascade(self, cascade: Cascade) -> None:
        name, first = cascade.name, cascade.first
        system = self._new(name, "cascade", cascade.route)
        system.parts = [cascade.translator] if first.name == GOLD else [first.name, cascade.translator]
        system.recognizer, system.translator, system.data_keys = first.name, cascade.translator, ["test"]
        if waits_for := frozenset().union(*(self._waits_for.get(part, ()) for part in system.parts)):
            return self._put_off(name, waits_for, cascade.inputs())
        for on_dev in [True] * (name in self._cascades_on_dev) + [False] * self._with_tests:
            system.targets += cascade.checks(on_dev)
            self._evaluate(name, self._scores(cascade, on_dev))
        if first.setup and self._with_tests:  # with the cascade, so that `--only asr` needs no such data
            self._evaluate(first.name, first.test_scores(self._metrics), owner=name)

    def _serving(self, purpose: Purpose) -> dict[str, SystemSetup]:
        planned = self._planned.items()
        return {name: each for name, each in planned if each.kind.gives == "text" and each.route.purpose is purpose}

    def add_cascades(self) -> None:
        """Every recognizer, and the true transcript, into every translator."""
        if not self._with_tests:
            for cascade in self._cascades_on_dev.values():
                self._add_cascade(cascade)
            return
        spoken, gold = self._recipe.direction.source, Transcriber(GOLD, self._data)
        firsts = [Transcriber(name, self._data, setup) for name, setup in self._serving(RECOGNITION).items()]
        for setup in self._serving(RECOGNITION).values():
            if setup.route.source != spoken:
                raise setup.refusal(
                    f"it recognizes '{setup.route}', which does not meet the recipe's source '{spoken}'."
                )
        for setup in self._serving(TRANSLATION).values():
            if spoken not in setup.route.direction:  # a backward one may serve for back-translation
                raise setup.refusal(f"it translates {setup.route}, which does not meet speech in '{spoken}'.")
        if SUPPLIED in self._recipe.data:
            firsts.append(supplied := Transcriber(SUPPLIED, self._data))
            self._new(SUPPLIED, SUPPLIED, supplied.route).data_keys = ["test", SUPPLIED]
            self._evaluate(SUPPLIED, supplied.test_scores(self._metrics))
        tests = gold.sets(on_dev=False).values()
        for first in firsts + [gold] * all(has_text(each, spoken) for each in tests) if tests else ():
            for name, setup in self._serving(TRANSLATION).items():
                if setup.route.source == spoken:
                    self._add_cascade(Cascade(first, setup, name))

    def add_name_counts(self) -> None:
        """The sizes of a language's sets are reported also beside a system that does not train."""
        for prefix, direction in self._recipe.directions.items():
            train, dev, tests = self._data.sets(Route(*direction, None, "names"), prefix)
            assert prefix and train and dev
            self.plan.names[prefix] = {"train": train, "dev": dev} | tests
            for system in self.plan.systems.values():
                if system.prefix == prefix and system.targets and not system.models:
                    system.targets.append(train)

    def finished(self) -> Plan:
        if not any(system.targets for system in self.plan.systems.values()):
            why = self.plan.left_out_notes() or ["Give data.test, or data.dev with --no-test."]
            raise OrchestratorError(f"The recipe has nothing to score. {' '.join(why)}")
        for name, system in self.plan.systems.items():
            self.plan.trainings[name] = [steps["model"] for steps in system.models.values()]
        planned = {step.key for step in self.plan.steps()}
        for name, step in self._setups.trainings:
            if step.key in planned and step not in self.plan.trainings.setdefault(name, []):
                self.plan.trainings[name].append(step)
        self.plan.choose_by = self._metrics.choosing(self._recipe.route)
        return self.plan


def make_plan(recipe: Recipe, catalog: Catalog, keep: Keep, result: ResultFinder, with_tests: bool = True) -> Plan:
    """A system that waits for a choice on dev is only planned as far as it decides that choice."""
    planner = _Planner(with_languages(recipe, catalog), catalog, keep, result, with_tests)
    planner.add_systems()
    if SPEECH_TRANSLATION in recipe.rules.purposes:
        planner.add_cascades()
    if TRANSLITERATION in recipe.rules.purposes:
        planner.add_name_counts()
    return planner.finished()
