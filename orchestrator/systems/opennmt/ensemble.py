"""Several of OpenNMT-py's models that decode as one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from orchestrator.errors import OrchestratorError
from orchestrator.specs.opennmt import OpenNmtSpec
from orchestrator.specs.routes import Route
from orchestrator.systems.kind import Model, ModelPlace, Seed, Setup, with_seed
from orchestrator.systems.opennmt.kind import OpenNmtKind
from orchestrator.systems.opennmt.transfer import first_vocabulary
from orchestrator.systems.opennmt.vocabulary import VOCABULARY_FILES
from orchestrator.toolkits.decoding.line_translator import LineTranslator


class EnsembleSpec(OpenNmtSpec):
    type: Literal["ensemble"]
    ensemble: Annotated[list[str], Field(min_length=1)] = Field(
        description="The systems whose predictions are averaged. One name means that system's seeds."
    )


class Ensemble(OpenNmtKind[EnsembleSpec]):
    spec = EnsembleSpec

    def _check(self, setup: Setup, members: dict[str, Model]) -> None:
        first_name, first = next(iter(members.items()))
        for name, member in members.items():
            if not isinstance(member.spec, OpenNmtSpec) or "member2" in member.steps:
                raise setup.refusal(f"{name} is no single LSTM or Transformer, and only those form ensembles.")
            if member.vocabulary is None:
                raise setup.refusal(
                    f"{name} is from an earlier release's export. Export it again from its work folder."
                )
            route, first_route = (model.route_for(setup.routes[0]) for model in (member, first))
            if route is None:
                raise setup.refusal(f"{name} does not translate {setup.routes[0]}.")
            assert first.vocabulary
            if first_vocabulary(member.vocabulary).key != first_vocabulary(first.vocabulary).key:
                raise setup.refusal(
                    f"{name} and {first_name} have different vocabularies. "
                    f"Give {name} the setting text.vocabulary_from: {first_name}."
                )
            styles = {(model.spec.text.source_style, model.spec.text.target_style) for model in (member, first)}
            if route != first_route or len(styles) > 1:
                raise setup.refusal(
                    f"{name} and {first_name} read different text: their styles or language tags differ."
                )

    def open_translator(self, spec: EnsembleSpec, place: ModelPlace) -> Callable[[Route], LineTranslator]:
        """Only its data shows whether a fine-tuning adds to the vocabulary. An export has one for all members."""
        for name in VOCABULARY_FILES:
            if len({path.read_bytes() for path in place.folder.glob(f"*/data/{name}")}) > 1:
                raise OrchestratorError(
                    f"{' and '.join(spec.ensemble)} have different vocabularies, since a fine-tuning has added the "
                    "tokens of a new language or script. Join fine-tunings on the same data, such as two seeds."
                )
        return super().open_translator(spec, place)

    def _joined(self, spec: EnsembleSpec, setup: Setup, members: dict[str, Model]) -> Model:
        self._check(setup, members)
        first, *others = members.values()
        steps = {"model": first.steps["model"]} | {
            f"member{number}": other.steps["model"] for number, other in enumerate(others, 2)
        }
        routes = tuple(route for route in first.routes if all(route in other.routes for other in others))
        return replace(first, spec=spec, steps=steps, routes=routes)

    def models(self, spec: EnsembleSpec, setup: Setup) -> dict[Seed, Model]:
        members = {name: setup.models_of(name, "ensemble") for name in spec.ensemble}
        if len(members) > 1:
            seeds: list[Seed] = [seed for seed in setup.seeds if any(seed in each for each in members.values())]
            return {
                seed: self._joined(spec, setup, {name: with_seed(models, seed) for name, models in members.items()})
                for seed in seeds or [None]
            }
        ((name, models),) = members.items()
        if len(models) < 2:
            raise setup.refusal(
                f"an ensemble of one name joins that system's seeds, and {name} has one. Set seeds: [1, 2]."
            )
        return {None: self._joined(spec, setup, {f"{name} (seed {seed})": model for seed, model in models.items()})}
