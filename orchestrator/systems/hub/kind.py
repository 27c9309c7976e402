"""What the kinds of hub model share: where their weights are, fine-tuning, and the files of an export."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import Field

from orchestrator.specs.routes import Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.hub.examples import CONVERTED
from orchestrator.systems.hub.training import ANCESTOR, WEIGHTS, examples_step, training_step
from orchestrator.systems.kind import Demands, Engine, Kind, Model, ModelPlace, Seed, Setup
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.schedule import HubFinetune

_DECODING_GPU_GB = 4


class HubSpec(SystemSpec):
    hub_id: str = Field(description="The model's id on the hub, or a folder in the hub's layout.")
    finetune: HubFinetune | None = Field(default=None, description="How the model is trained further, if it is.")


S = TypeVar("S", bound=HubSpec)


class HubKind(Kind[S]):
    compute_type = "int8"
    fixed_keys = ("hub_id",)
    conversion: ClassVar[str]  # what the driver is asked for, before the hub id
    libraries: ClassVar[tuple[str, ...]]

    def obstacle(self, spec: S, route: Route) -> str | None:
        """Why the hub model cannot work along this route as it is."""
        raise NotImplementedError

    def task_prefix(self, spec: S) -> str | None:
        """Words before each input, in place of the model's own."""
        return None

    def models(self, spec: S, setup: Setup) -> dict[Seed, Model]:
        """The hub model as it is, which for a fine-tuning is the parent."""
        for route in setup.routes if spec.finetune is None else ():
            if cause := self.obstacle(spec, route):
                raise setup.refusal(f"{cause} Choose another model, or teach it to this one with finetune: {{}}.")
        return {None: Model(spec.model_copy(update={"finetune": None}), {}, setup.routes)}

    def can_decode(self, model: Model, route: Route) -> bool:
        return bool(model.steps) or self.obstacle(model.spec, route) is None

    def tuned(self, spec: S, setup: Setup, parent: Model, seed: int) -> Model:
        finetune = spec.finetune
        assert finetune
        if parent.spec.finetune and not finetune.stand_in:
            finetune = finetune.model_copy(update={"stand_in": parent.spec.finetune.stand_in})
        # These models are told a direction by tokens of their own, so no route needs a tag.
        routes = tuple(route._replace(tag=None) for route in setup.training_data().routes)
        data = setup.training_data(replace(parent, routes=routes), finetune.mix)
        examples = examples_step(setup.name, self.takes, finetune, parent, data, self.task_prefix(spec))
        trained = setup.keep(training_step(setup.label(seed), self.takes, finetune, parent, examples, seed))
        return Model(spec.model_copy(update={"finetune": finetune}), {"model": trained}, data.routes, data=data.train)

    def demands(self, model: Model) -> Demands:
        if model.steps.get("model"):
            return Demands(libraries=self.libraries, gpu_gb=_DECODING_GPU_GB)
        hub_id = model.spec.hub_id
        needs, context = (f"{self.conversion}:{hub_id}",), {"folder": str(hub_cache.converted_folder(hub_id))}
        return Demands(needs, self.libraries, hub_cache.versions(hub_id), context, _DECODING_GPU_GB)

    def converted(self, spec: S, place: ModelPlace) -> Path:
        """The folder that CTranslate2 opens."""
        if spec.finetune is not None:
            return place.folder / "model" / CONVERTED
        return Path(place.job.context["folder"]) if place.job else hub_cache.ensure_converted(spec.hub_id)[0]

    def has_weights(self, spec: S) -> bool:
        return spec.finetune is not None

    def engine(self, spec: S) -> Engine:
        return "ctranslate2"

    def exported_files(self, spec: S, roles: dict[str, Path]) -> dict[str, Path]:
        """The weights go along in the hub's layout too, for further fine-tuning."""
        step = roles["model"]
        paths = [step / ANCESTOR, *sorted(step.glob(f"{CONVERTED}/*")), *sorted(step.glob(f"{WEIGHTS}/*"))]
        return {f"model/{path.relative_to(step)}": path for path in paths}

    def card_notes(self, spec: S) -> list[str]:
        program = "faster-whisper" if self.takes == "speech" else "CTranslate2"
        notes = [f"{program} opens the subfolder model/{CONVERTED} directly, and transformers opens model/{WEIGHTS}."]
        if spec.finetune and spec.finetune.stand_in:
            notes.append(f"For a language without a token of its own, it takes that of '{spec.finetune.stand_in}'.")
        return notes
