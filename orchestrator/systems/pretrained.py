"""Translation models from the hub, or from a folder in the hub's layout."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from orchestrator.files import read_json
from orchestrator.specs.systems import SystemSpec, TextDecoding
from orchestrator.systems.kind import Demands, Kind, Model, Place, Route, Seed, Setup
from orchestrator.systems.opennmt_kind import search_for
from orchestrator.toolkits import hub
from orchestrator.toolkits.hub_translation import hub_translator
from orchestrator.toolkits.line_translator import LineTranslator


class PretrainedDecoding(TextDecoding):
    beam_size: PositiveInt = 4
    max_length: Annotated[int, Field(ge=1, le=2000)] = 400
    length_penalty: NonNegativeFloat | Annotated[list[NonNegativeFloat], Field(min_length=1)] = 1.0
    split_sentences: bool = True


class PretrainedSpec(SystemSpec):
    type: Literal["pretrained"]
    hub_id: str
    decoding: PretrainedDecoding = PretrainedDecoding()


class Pretrained(Kind[PretrainedSpec]):
    spec = PretrainedSpec
    tasks = ("translation", "speech-cascade")
    hub_families = ("marian", "t5")

    def models(self, spec: PretrainedSpec, setup: Setup) -> dict[Seed, Model]:
        return {None: Model(spec, {}, setup.routes())}

    def length_penalties(self, spec: PretrainedSpec) -> list[float]:
        return spec.decoding.length_penalties

    def demands(self, model: Model) -> Demands:
        hub_id = model.spec.hub_id
        context = {"folder": str(hub.converted_folder(hub_id))}
        return Demands(
            (f"hub:{hub_id}",), ("ctranslate2", "sentence-splitter"), hub.versions(hub_id), context, gpu_gb=4
        )

    def open_translator(self, spec: PretrainedSpec, place: Place) -> Callable[[Route], LineTranslator]:
        folder = Path(place.job.context["folder"]) if place.job else hub.ensure_converted(spec.hub_id)[0]
        family, search = read_json(folder / "family.json"), search_for(spec.decoding)
        return lambda route: replace(
            hub_translator(folder, family, route.direction, search, place.threads),
            by_sentence=spec.decoding.split_sentences,
            retry_loops=spec.decoding.retry_loops,
        )
