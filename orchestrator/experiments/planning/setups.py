"""Gives each system its models, through its kind: trained, taken from elsewhere, or trained further."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from orchestrator.corpora.facts import has_text
from orchestrator.engine.step import Step
from orchestrator.errors import OrchestratorError
from orchestrator.experiments.data.recipe_data import RecipeData
from orchestrator.experiments.data.system_data import SystemData
from orchestrator.experiments.planning.metrics import RecipeMetrics
from orchestrator.specs.routes import RECOGNITION, Route
from orchestrator.systems.decoding import ModelInput, with_penalty
from orchestrator.systems.definitions.definition import Definition
from orchestrator.systems.definitions.resolving import Definitions
from orchestrator.systems.exports.importing import imported_model
from orchestrator.systems.kind import LeftOut, Model, Seed, TrainingData, with_seed

Keep = Callable[[Step], Step]  # as Keeper.keep


class Setups:
    """Sets each system up once, after those that it depends on."""

    def __init__(self, definitions: Definitions, data: RecipeData, metrics: RecipeMetrics, keep: Keep) -> None:
        self.definitions, self.data, self.metrics, self.keep = definitions, data, metrics, keep
        self.trainings: list[tuple[str, Step]] = []  # each with the system that it is for
        self._made: dict[str, SystemSetup] = {}

    def of(self, definition: Definition) -> tuple["SystemSetup", frozenset[str]]:
        """The setup of a system or, for a choice, of its winner; and the choices that make it provisional."""
        settled, waits_for = self.definitions.settled(definition)
        if settled.name not in self._made:
            with self.definitions.entering("set up", settled.name, settled.start, settled.base):
                self._made[settled.name] = SystemSetup(self, settled)
        return self._made[settled.name], waits_for | self._made[settled.name].waits_for


def _without_penalty(model: Model) -> Model:
    return replace(model, steps={role: step for role, step in model.steps.items() if role != "penalty"})


class SystemSetup:
    """One system with its data and its models. It is the Setup that the system's kind is given."""

    def __init__(self, setups: Setups, definition: Definition) -> None:
        self._setups, self._recipe, self.definition = setups, setups.data.recipe, definition
        self.name, self.kind = definition.name, definition.kind
        self.route, self.routes = definition.route, tuple(definition.routes.values())
        self.seeds, self.waits_for = self._recipe.seeds, definition.waits_for
        self.data = SystemData(setups.data, definition, self._maker)
        self.parents: dict[Seed, Model] = {}  # of a fine-tuning
        self.parts: list[str] = []  # the systems that it decodes with
        self.models = {seed: self._with_penalty(seed, model) for seed, model in self._models().items()}

    def label(self, seed: Seed, name: str | None = None) -> str:
        return f"{name or self.name} seed {seed}" if seed and len(self.seeds) > 1 else name or self.name

    def refusal(self, cause: str) -> OrchestratorError:
        return self.definition.refusal(cause)

    def warnings(self, name: str) -> list[str]:
        warnings = [f"{name}: {warning}" for warning in self.kind.warnings(self.definition.spec)]
        if obstacle := self.kind.export_obstacle(self.definition.spec):
            warnings.append(f"{name} will not be exportable: {obstacle}")
        return warnings

    def inputs(self) -> list[Step]:
        """All that its scores stand on."""
        weights = [step for model in self.models.values() for step in model.steps.values()]
        return [each.corpus for each in self.data.scored] + weights

    def keep(self, training: Step, owner: str | None = None) -> Step:
        kept = self._setups.keep(training)
        self._setups.trainings.append((owner or self.name, kept))
        return kept

    def training_data(self, parent: Model | None = None, mix: float = 0.0) -> TrainingData:
        data = self.data.training(parent, mix)
        for name, parts in (("training", data.train), ("dev", data.dev)):
            if not any(has_text(part.corpus, part.route.target) for part in parts):
                texts = "transcripts" if self.route.purpose is RECOGNITION else "translations"
                raise LeftOut(f"its {name} speech has no {texts} in '{self.route.target}'.")
        return data

    def lm_text(self) -> Step:
        return self.data.lm_text()

    def scored_sets(self) -> dict[str, Step]:
        return {each.split: each.corpus for each in self.data.scored}

    def read_text(self, key: str, path: str) -> Step:
        value, data = self.data.value(key, path, self.route, self.definition.prefix), self._setups.data
        return data.catalog.read([value], "text", "test", self.route.direction.reversed())

    def _other(self, key: str, name: str, prefix: str | None) -> "SystemSetup":
        try:
            other, waits_for = self._setups.of(self._setups.definitions.model_for(self.definition, key, name, prefix))
        except LeftOut:
            raise LeftOut(f"it needs {name}, which is left out.") from None
        if other.kind.gives != "text":
            raise self.refusal(f"{key}: {name} is no model that takes new input.")
        self.waits_for |= waits_for
        return other

    def models_of(self, system: str, key: str) -> dict[Seed, Model]:
        if key == "ensemble":
            self.parts.append(system)
        return self._other(key, system, self.definition.prefix).models

    def _maker(self, key: str, system: str, prefix: str | None) -> tuple[Model, Route]:
        """The first seed makes the data for all, so that their models share a vocabulary."""
        other = self._other(key, system, prefix)
        return with_seed(other.models, None), other.definition.routes.get(prefix, other.route)

    def language_model(self) -> tuple[str, Any] | None:
        found = self._setups.definitions.language_models()
        if len(found) > 1:
            raise OrchestratorError(
                f"The recipe has the LMs {' and '.join(found)}; the recognizers share one. Remove one."
            )
        self.parts += found
        return next(iter(found.items()), None)

    def _trained_parents(self) -> dict[Seed, Model] | None:
        """The trained models that it starts from, unless its own spec names them."""
        origin = self.definition.origin
        if origin and origin.is_system:
            return self.models_of(origin.name, "from")
        if origin and origin.exported:
            return {None: imported_model(origin.exported, self._setups.data.catalog.fingerprints)}
        return None

    def _as_it_is(self, parent: Model) -> Model:
        if not any(map(parent.route_for, self.routes)):
            known = ", ".join(map(str, parent.routes))
            if None not in self.definition.routes:  # it may know the recipe's other directions
                raise LeftOut(f"its model knows only {known}.")
            raise self.refusal(f"its model knows {known}, which does not meet {self.route}.")
        changes = {key: getattr(self.definition.spec, key) for key in self.kind.decoding_keys}
        # One direction of a joint model chooses a length penalty of its own.
        is_narrower = "penalty" in parent.steps and len(parent.steps["penalty"].settings["routes"]) > len(self.routes)
        if not is_narrower and all(getattr(parent.spec, key) == value for key, value in changes.items()):
            return parent
        return replace(_without_penalty(parent), spec=parent.spec.model_copy(update=changes))

    def _with_penalty(self, seed: Seed, model: Model) -> Model:
        if len(self.kind.length_penalties(model.spec)) == 1 or "penalty" in model.steps:
            return model
        dev = {
            each.prefix or "dev": ModelInput(each.split, each.corpus, route)
            for each in self.data.scored
            if each.split == "dev" and (route := model.route_for(each.route))
        }
        if not dev:
            raise self.refusal("a list of length penalties is chosen from on dev, and there is no dev set.")
        metric = self._setups.metrics.choosing_one_output(self.route)
        return with_penalty(self.label(seed), model, dev, metric, self._recipe.tokenize if metric == "bleu" else None)

    def _models(self) -> dict[Seed, Model]:
        if (needed := self.definition.settings.needs) and needed not in self._recipe.data:
            raise LeftOut(f"the recipe has no data.{needed}.")
        spec, kind, parents = self.definition.spec, self.kind, self._trained_parents()
        if kind.is_multilingual(spec) and None in self._recipe.directions:
            raise self.refusal("multilingual is for a recipe with several languages, and this one has one direction.")
        if kind.finetune(spec) is not None:
            self.parents = parents or kind.models(spec, self)
            return {
                seed: kind.tuned(spec, self, _without_penalty(with_seed(self.parents, seed)), seed)
                for seed in self.seeds
            }
        return {seed: self._as_it_is(each) for seed, each in parents.items()} if parents else kind.models(spec, self)
