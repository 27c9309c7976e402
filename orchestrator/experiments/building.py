"""Gives each system its models, through its kind: trained, taken from elsewhere, or trained further."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from orchestrator.engine.step import Step
from orchestrator.errors import OrchestratorError
from orchestrator.experiments.system_data import SystemData
from orchestrator.systems.decoding import TextInput, with_penalty
from orchestrator.systems.definitions.resolving import Definition
from orchestrator.systems.exports.importing import imported_model
from orchestrator.systems.exports.model_folder import read_model_folder
from orchestrator.systems.kind import LeftOut, Model, Route, Seed, TrainingData, with_seed
from orchestrator.text.direction import Direction

if TYPE_CHECKING:
    from orchestrator.experiments.study import Study


@dataclass
class Built:
    """One system's models. It is also the Setup that the system's kind is given."""

    study: "Study"
    definition: Definition
    models: dict[Seed, Model] = field(default_factory=dict)
    parents: dict[Seed, Model] = field(default_factory=dict)  # of a fine-tuning
    parts: list[str] = field(default_factory=list)  # the systems that it decodes with
    waits_for: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self.name, self.language, self.direction = (
            self.definition.name,
            self.definition.language,
            self.definition.direction,
        )
        self.seeds, self.waits_for = self.study.recipe.seeds, self.definition.waits_for
        self.data = SystemData(self.study.data, self.definition, self._translator)

    def route(self, language: str | None) -> Route:
        direction = self.data.direction(language)
        if self.definition.kind.takes == "speech":
            return Route(direction.source, direction.source)
        return Route(*direction, language if self.data.is_multilingual else None)

    def routes(self) -> tuple[Route, ...]:
        return tuple(map(self.route, self.data.languages))

    def label(self, seed: Seed) -> str:
        return f"{self.name} seed {seed}" if seed and len(self.seeds) > 1 else self.name

    def refusal(self, cause: str) -> OrchestratorError:
        return self.definition.refusal(cause)

    def keep(self, training: Step, formerly: Step | None = None) -> Step:
        return self.study.planning.keep(training, formerly)

    def training_data(self) -> TrainingData:
        return self.data.training()

    def tuning_data(self, parent: Model, mix: float) -> TrainingData:
        return self.data.tuning(parent, mix)

    def scored_sets(self) -> dict[str, Step]:
        return {each.split: each.corpus for each in self.data.scored}

    def read_text(self, key: str, path: str) -> Step:
        value, direction = self.data.value(key, path, self.language), self.direction.reversed()
        return self.study.planning.catalog.read([value], "text", "test", None, direction)

    def _other(self, key: str, name: str) -> "Built":
        definitions = self.study.definitions
        try:
            other, waits_for = definitions.settled(definitions.referred(self.definition, key, name))
            built = self.study.built(other)
        except LeftOut:
            raise LeftOut(f"it needs {name}, which is left out.") from None
        if other.kind.gives != "text":
            raise self.refusal(f"{key}: {name} is no model that takes new input.")
        self.waits_for |= waits_for | built.waits_for
        return built

    def models_of(self, system: str, key: str) -> dict[Seed, Model]:
        if key == "ensemble":
            self.parts.append(system)
        return self._other(key, system).models

    def _translator(self, system: str) -> tuple[Model, Direction]:
        """The first seed translates for all, so that their models share a vocabulary."""
        other = self._other("translated_by", system)
        if other.definition.kind.takes != "text":
            raise self.refusal(f"translated_by: {system} takes speech, not text.")
        return next(iter(other.models.values())), other.direction

    def language_model(self) -> tuple[str, Any] | None:
        definitions = self.study.definitions
        names = [name for name in definitions.starts if definitions.shape(name).kind.gives == "probabilities"]
        if len(names) > 1:
            raise OrchestratorError(
                f"The recipe has the LMs {' and '.join(names)}; the recognizers share one. Remove one."
            )
        self.parts += names
        return (names[0], definitions.shape(names[0]).spec) if names else None

    def lm_text(self) -> Step:
        return self.data.lm_text()

    def _parents(self) -> dict[Seed, Model] | None:
        """The trained models that it starts from, unless its own spec names them."""
        origin = self.definition.origin
        if origin and origin.is_system:
            return self.models_of(origin.name, "from")
        if origin and origin.exported:
            manifest, spec = read_model_folder(origin.exported)
            return {None: imported_model(origin.exported, manifest, spec, self.study.planning.catalog.fingerprints)}
        return None

    def _as_it_is(self, parent: Model) -> Model:
        spec, kind = self.definition.spec, self.definition.kind
        assert spec
        changes = {key: getattr(spec, key) for key in kind.decoding_keys}
        if all(getattr(parent.spec, key) == value for key, value in changes.items()):
            return parent
        steps = {role: step for role, step in parent.steps.items() if role != "penalty"}
        return replace(parent, spec=parent.spec.model_copy(update=changes), steps=steps)

    def _checked(self, model: Model) -> Model:
        if not any(map(model.route_for, self.routes())):
            known = ", ".join(
                route.source if route.source == route.target else str(route.direction) for route in model.routes
            )
            if self.study.data.languages:
                raise LeftOut(f"its model knows only {known}.")
            wanted = self.direction.source if self.definition.kind.takes == "speech" else self.direction
            raise self.refusal(f"its model knows {known}, which does not meet {wanted}.")
        return model

    def _with_penalty(self, seed: Seed, model: Model) -> Model:
        if len(self.definition.kind.length_penalties(model.spec)) == 1:
            return model
        dev = {
            each.language or "dev": TextInput(each.corpus, route)
            for each in self.data.scored
            if each.split == "dev" and (route := model.route_for(each.direction))
        }
        if not dev:
            raise self.refusal("a list of length penalties is chosen from on dev, and there is no dev set.")
        metric = self.study.metrics.choosing("text")
        metric = "accuracy" if metric in ("mrr", "accuracy_top3") else metric.removesuffix("_lc")
        return with_penalty(
            self.label(seed), model, dev, metric, self.study.recipe.tokenize if metric == "bleu" else None
        )

    def build(self) -> None:
        if (needed := self.definition.settings.needs) and needed not in self.study.recipe.data:
            raise LeftOut(f"the recipe has no data.{needed}.")
        spec, kind, parents = self.definition.spec, self.definition.kind, self._parents()
        assert spec
        if kind.serves_all_languages(spec) and not self.study.data.languages:
            raise self.refusal(
                "multilingual is for transliteration only. To learn several directions, list them in data.train."
            )
        if kind.finetune(spec) is not None:
            self.parents = parents or kind.models(spec, self)
            models: dict[Seed, Model] = {}
            for seed in self.seeds:
                parent = with_seed(self.parents, seed)
                steps = {role: step for role, step in parent.steps.items() if role != "penalty"}
                models[seed] = kind.tuned(spec, self, replace(parent, steps=steps), seed)
        elif parents:
            models = {seed: self._checked(self._as_it_is(parent)) for seed, parent in parents.items()}
        else:
            models = kind.models(spec, self)
        self.models = {seed: self._with_penalty(seed, model) for seed, model in models.items()}
