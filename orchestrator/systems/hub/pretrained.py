"""Translation models from the hub or from a folder in the hub's layout, as they are or fine-tuned."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from orchestrator.errors import OrchestratorError
from orchestrator.specs.routes import TRANSLATION, Route
from orchestrator.specs.systems import TextDecoding
from orchestrator.systems.hub.kind import HubKind, HubSpec
from orchestrator.systems.kind import ModelPlace
from orchestrator.systems.opennmt.kind import search_for
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.languages import same_language
from orchestrator.toolkits.decoding.decoders import CTranslate2Decoder
from orchestrator.toolkits.decoding.line_translator import LineTranslator
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub import languages as hub_languages
from orchestrator.toolkits.hub.translation import HubText, hub_translator


class PretrainedDecoding(TextDecoding):
    beam_size: PositiveInt = 4
    max_length: Annotated[int, Field(ge=1, le=2000)] = 400
    length_penalty: NonNegativeFloat | Annotated[list[NonNegativeFloat], Field(min_length=1)] = 1.0
    split_sentences: bool = True
    prefix: str | None = Field(
        default=None, description="For T5, the words before each input, in place of 'translate English to German:'."
    )


class PretrainedSpec(HubSpec):
    type: Literal["pretrained"]
    decoding: PretrainedDecoding = Field(
        default=PretrainedDecoding(), description="How the model searches for its output."
    )


class Pretrained(HubKind[PretrainedSpec]):
    spec = PretrainedSpec
    purposes = (TRANSLATION,)
    hub_families = ("marian", "t5", "m2m_100")
    conversion = "hub"
    libraries = ("ctranslate2", "sentence-splitter")

    def obstacle(self, spec: PretrainedSpec, route: Route) -> str | None:
        if spec.decoding.prefix is not None and hub_cache.family_of(spec.hub_id) == "t5":
            return None
        return hub_languages.obstacle(spec.hub_id, route.direction)

    def task_prefix(self, spec: PretrainedSpec) -> str | None:
        return spec.decoding.prefix

    def hub_route(self, spec: PretrainedSpec, source: str | None, target: str | None) -> Route:
        """The direction of a model that is asked for these languages, or for none."""
        own_source, own_target = hub_languages.marian_languages(spec.hub_id)
        source, target = source or own_source, target or own_target
        route = Route(source or DEFAULT_DIRECTION.source, target or DEFAULT_DIRECTION.target)
        if target is None and same_language(*route.direction):
            raise OrchestratorError(f"Name the language that {spec.hub_id} should translate into, with --target.")
        if cause := self.obstacle(spec, route):
            raise OrchestratorError(cause)
        return route

    def length_penalties(self, spec: PretrainedSpec) -> list[float]:
        return spec.decoding.length_penalties

    def open_translator(self, spec: PretrainedSpec, place: ModelPlace) -> Callable[[Route], LineTranslator]:
        folder = self.converted(spec, place)
        text = HubText(folder, spec.finetune, spec.decoding.prefix)
        decoder = CTranslate2Decoder(folder, threads=place.threads, compute_type=self.compute_type)
        return lambda route: replace(
            hub_translator(text, decoder, route.direction, search_for(spec.decoding)),
            by_sentence=spec.decoding.split_sentences,
            retry_loops=spec.decoding.retry_loops,
        ).by_consensus(spec.decoding.consensus)
