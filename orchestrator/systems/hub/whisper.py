"""Whisper, from the hub or from a folder, as it is or fine-tuned."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt

from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, Route
from orchestrator.specs.systems import Style
from orchestrator.systems.hub.kind import HubKind, HubSpec
from orchestrator.systems.kind import ModelPlace
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.whisper_examples import WhisperText
from orchestrator.toolkits.hub.whisper_tasks import (
    ENGLISH,
    MULTILINGUAL_VOCABULARY,
    is_translation,
    known_tokens,
    language_token,
)

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer


class WhisperSpec(HubSpec):
    type: Literal["whisper"]
    beam_size: PositiveInt = Field(default=5, description="The number of candidates that the search keeps.")
    style: Style | None = Field(
        default=None, description="The style of the text that it is scored on. By default `spoken`."
    )


def _stand_in(spec: WhisperSpec, folder: Path, language: str | None) -> str | None:
    if spec.finetune is None or language is None:
        return None
    return WhisperText(folder, spec.finetune.stand_in).stand_in_for(language)


class WhisperKind(HubKind[WhisperSpec]):
    spec = WhisperSpec
    purposes = (RECOGNITION, SPEECH_TRANSLATION)
    decoding_keys = ("beam_size", "style")
    hub_families = ("whisper",)
    conversion = "whisper"
    libraries = ("ctranslate2", "faster-whisper")

    def obstacle(self, spec: WhisperSpec, route: Route) -> str | None:
        config, translates = hub_cache.config_at_hand(spec.hub_id), is_translation(*route.direction)
        if translates and is_translation(ENGLISH, route.target):
            return f"{spec.hub_id} translates only into English, not into '{route.target}'."
        if translates and config.get("decoder_layers", 0) < config.get("encoder_layers", 0):
            return f"{spec.hub_id}, like other turbo and distilled models, has not learnt to translate."
        if language_token(route.source) == ENGLISH:
            return None
        known = known_tokens(config.get("vocab_size", MULTILINGUAL_VOCABULARY + 1))
        if len(known) == 1:
            return f"{spec.hub_id} knows only English, not '{route.source}'."
        is_known = language_token(route.source) in known
        return None if is_known else f"{spec.hub_id} does not know the language '{route.source}'."

    def target_style(self, spec: WhisperSpec) -> str | None:
        return spec.style

    def open_clip_recognizer(self, spec: WhisperSpec, place: ModelPlace, route: Route) -> Callable[[str], str]:
        import soundfile

        from orchestrator.toolkits.hub.whisper import Whisper

        folder, is_tuned = self.converted(spec, place), spec.finetune is not None
        stand_in = _stand_in(spec, folder, route.source)
        model = Whisper(folder, spec.beam_size, place.threads, route.source, stand_in, route.target, is_tuned)
        return lambda path: model.text(soundfile.read(path, dtype="float32")[0])

    def open_recognizer(
        self, spec: WhisperSpec, place: ModelPlace, source: str | None, target: str | None
    ) -> "Recognizer":
        from orchestrator.inference.speech.recognizer import WhisperRecognizer

        folder, is_tuned = self.converted(spec, place), spec.finetune is not None
        return WhisperRecognizer(folder, place.threads, source, _stand_in(spec, folder, source), target, is_tuned)
