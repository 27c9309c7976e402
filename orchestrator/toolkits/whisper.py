"""Whisper, through faster-whisper."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from orchestrator.errors import OrchestratorError
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.lines import clean
from orchestrator.toolkits.decoders import on_best_device

AUTO = "auto"
_SPELLED_OTHERWISE = {"jv": "jw", "nb": "no", "fil": "tl", "cmn": "zh"}  # ISO 639's code, and Whisper's


def language_token(language: str) -> str | None:
    """Multilingual Whisper's name for a language code, or None if it has no token for that language."""
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    code = re.split("[-_]", language.lower())[0]
    code = _SPELLED_OTHERWISE.get(code, code)
    return code if code in _LANGUAGE_CODES else None


class Whisper:
    """Recognizes speech in one language, or with language="auto" in the one that it hears.

    A language that the model has no token for is refused, unless stand_in names the language whose token
    the model was fine-tuned to take in its place.
    """

    def __init__(
        self,
        folder: Path,
        beam_size: int,
        threads: int,
        language: str = DEFAULT_DIRECTION.source,
        stand_in: str | None = None,
    ) -> None:
        from faster_whisper import WhisperModel

        self._model = on_best_device(
            lambda device: WhisperModel(str(folder), device=device, compute_type="int8", cpu_threads=threads),
            lambda model: model.encode(model.feature_extractor(np.zeros(480_000, np.float32))[:, :3000]),
        )
        self.language = language
        token = None if language == AUTO else self._token(stand_in or language)
        # One temperature: the fallback to sampling would make scores differ from run to run.
        self._search = {"language": token, "beam_size": beam_size, "temperature": 0.0, "without_timestamps": True}

    def _token(self, language: str) -> str:
        token, known = language_token(language), self._model.supported_languages
        if token in known and token:
            return token
        if len(known) == 1:
            raise OrchestratorError(
                f"This Whisper model knows only English, not '{language}'. Use one without '.en' in its name."
            )
        raise OrchestratorError(
            f"Whisper does not know the language '{language}'. It knows {', '.join(sorted(known))}."
        )

    def text(self, samples: Any) -> str:
        segments = self._model.transcribe(samples, condition_on_previous_text=False, **self._search)[0]
        return clean(" ".join(segment.text for segment in segments))

    def timed_words(self, samples: Any, spans: list[tuple[float, float]]) -> list[tuple[float, float, str]]:
        """Each word's start, end and text with the space before it, from spans of up to 30 s."""
        from faster_whisper import BatchedInferencePipeline

        clips = [{"start": start, "end": end} for start, end in spans]
        segments = BatchedInferencePipeline(self._model).transcribe(
            samples, clip_timestamps=clips, word_timestamps=True, batch_size=4, **self._search
        )[0]
        return [(float(word.start), float(word.end), word.word) for segment in segments for word in segment.words]
