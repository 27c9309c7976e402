"""Whisper, from the hub or from a folder."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Demands, Kind, Model, Place, Seed, Setup
from orchestrator.toolkits import hub

if TYPE_CHECKING:
    from orchestrator.inference.speech import Recognizer


class WhisperSpec(SystemSpec):
    type: Literal["whisper"]
    hub_id: str
    beam_size: PositiveInt = 5


class Whisper(Kind[WhisperSpec]):
    spec = WhisperSpec
    tasks = ("speech-cascade",)
    takes = "speech"
    decoding_keys = ("beam_size",)
    hub_families = ("whisper",)

    def models(self, spec: WhisperSpec, setup: Setup) -> dict[Seed, Model]:
        return {None: Model(spec, {}, setup.routes())}

    def demands(self, model: Model) -> Demands:
        hub_id = model.spec.hub_id
        context = {"folder": str(hub.converted_folder(hub_id))}
        return Demands(
            (f"whisper:{hub_id}",), ("ctranslate2", "faster-whisper"), hub.versions(hub_id), context, gpu_gb=4
        )

    def open_clip_recognizer(self, spec: WhisperSpec, place: Place, language: str) -> Callable[[str], str]:
        import soundfile

        from orchestrator.toolkits import whisper

        assert place.job
        model = whisper.Whisper(Path(place.job.context["folder"]), spec.beam_size, place.threads, language)
        return lambda path: model.text(soundfile.read(path, dtype="float32")[0])

    def open_recognizer(self, spec: WhisperSpec, place: Place, language: str | None) -> "Recognizer":
        from orchestrator.inference.speech import WhisperRecognizer

        return WhisperRecognizer(hub.ensure_converted(spec.hub_id)[0], place.threads, language)
