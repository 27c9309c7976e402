"""Whisper, from the hub or from a folder, as it is or fine-tuned."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt

from orchestrator.specs.routes import RECOGNITION, Route
from orchestrator.systems.hub.kind import HubKind, HubSpec
from orchestrator.systems.kind import ModelPlace
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.languages import same_language
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.whisper_examples import MULTILINGUAL_VOCABULARY, WhisperText

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer


class WhisperSpec(HubSpec):
    type: Literal["whisper"]
    beam_size: PositiveInt = Field(default=5, description="The number of candidates that the search keeps.")


def _stand_in(spec: WhisperSpec, folder: Path, language: str | None) -> str | None:
    if spec.finetune is None or language is None:
        return None
    return WhisperText(folder, spec.finetune.stand_in).stand_in_for(language)


class WhisperKind(HubKind[WhisperSpec]):
    spec = WhisperSpec
    purposes = (RECOGNITION,)
    decoding_keys = ("beam_size",)
    hub_families = ("whisper",)
    conversion = "whisper"
    libraries = ("ctranslate2", "faster-whisper")

    def obstacle(self, spec: WhisperSpec, route: Route) -> str | None:
        if same_language(route.source, DEFAULT_DIRECTION.source):
            return None
        from orchestrator.toolkits.hub.whisper import language_token

        size = hub_cache.config_at_hand(spec.hub_id).get("vocab_size", MULTILINGUAL_VOCABULARY)
        if size < MULTILINGUAL_VOCABULARY:
            return f"{spec.hub_id} knows only English, not '{route.source}'."
        return None if language_token(route.source) else f"{spec.hub_id} does not know the language '{route.source}'."

    def open_clip_recognizer(self, spec: WhisperSpec, place: ModelPlace, route: Route) -> Callable[[str], str]:
        import soundfile

        from orchestrator.toolkits.hub import whisper

        folder, language = self.converted(spec, place), route.source
        model = whisper.Whisper(folder, spec.beam_size, place.threads, language, _stand_in(spec, folder, language))
        return lambda path: model.text(soundfile.read(path, dtype="float32")[0])

    def open_recognizer(
        self, spec: WhisperSpec, place: ModelPlace, source: str | None, target: str | None
    ) -> "Recognizer":
        from orchestrator.inference.speech.recognizer import WhisperRecognizer

        folder = self.converted(spec, place)
        return WhisperRecognizer(folder, place.threads, source, _stand_in(spec, folder, source))
