"""Whisper, from the hub or from a folder, as it is or fine-tuned."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt

from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, Route
from orchestrator.specs.systems import Style
from orchestrator.systems.hub.kind import HubKind, HubSpec
from orchestrator.systems.kind import ModelPlace
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.whisper_tasks import AUTO, MULTILINGUAL_VOCABULARY, WhisperTasks

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer


class WhisperSpec(HubSpec):
    type: Literal["whisper"]
    beam_size: PositiveInt = Field(default=5, description="The number of candidates that the search keeps.")
    style: Style | None = Field(
        default=None, description="The style of the text that it is scored on. By default `spoken`."
    )


class WhisperKind(HubKind[WhisperSpec]):
    spec = WhisperSpec
    purposes = (RECOGNITION, SPEECH_TRANSLATION)
    decoding_keys = ("beam_size", "style")
    hub_families = ("whisper",)
    conversion = "whisper"
    libraries = ("ctranslate2", "faster-whisper")

    def obstacle(self, spec: WhisperSpec, route: Route) -> str | None:
        config = hub_cache.config_at_hand(spec.hub_id)
        has_whole_decoder = config.get("decoder_layers", 0) >= config.get("encoder_layers", 0)
        tasks = WhisperTasks(config.get("vocab_size", MULTILINGUAL_VOCABULARY + 1), translates=has_whole_decoder)
        cause = tasks.obstacle_to_writing(*route.direction) or tasks.obstacle_to_hearing(route.source)
        return cause and f"{spec.hub_id} {cause}"

    def target_style(self, spec: WhisperSpec) -> str | None:
        return spec.style

    def open_clip_recognizer(self, spec: WhisperSpec, place: ModelPlace, route: Route) -> Callable[[str], str]:
        import soundfile

        from orchestrator.toolkits.hub.whisper import Whisper

        model = Whisper(self.converted(spec, place), spec.beam_size, place.threads, *route.direction, spec.finetune)
        return lambda path: model.text(soundfile.read(path, dtype="float32")[0])

    def open_recognizer(
        self, spec: WhisperSpec, place: ModelPlace, source: str | None, target: str | None
    ) -> "Recognizer":
        from orchestrator.inference.speech.recognizer import WhisperRecognizer
        from orchestrator.toolkits.hub.whisper import Whisper

        folder = self.converted(spec, place)
        return WhisperRecognizer(Whisper(folder, spec.beam_size, place.threads, source or AUTO, target, spec.finetune))
