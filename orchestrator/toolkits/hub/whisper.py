"""Whisper, through faster-whisper."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orchestrator.errors import OrchestratorError
from orchestrator.text.languages import language_code, language_name
from orchestrator.text.lines import clean
from orchestrator.toolkits.decoding.decoders import on_best_device

AUTO = "auto"
_RATE, _CLIP_SECONDS = 16_000, 30
_MOST_TOKENS = 215  # decoding stops at 224 tokens, or a few before with a long prompt
# Whisper's own tests of a result.
_LOOPING_COMPRESSION, _SILENCE_PROBABILITY, _POOR_LOG_PROBABILITY = 2.4, 0.6, -1.0


def language_token(language: str) -> str | None:
    """Multilingual Whisper's name for a language code, or None if it has no token for that language."""
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    code = language_code(language) or language.lower()
    code = "jw" if code == "jv" else code
    return code if code in _LANGUAGE_CODES else None


def _code(token: str) -> str:
    """From <|de|> to de."""
    return "jv" if token == "<|jw|>" else token[2:-2]


class Word(NamedTuple):
    """Times are in seconds. The text has its punctuation, and the space before it if there is one."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Hypothesis:
    """What Whisper made of one clip."""

    words: list[Word]
    broke_down: bool  # it repeated itself, or ran out of tokens before the clip's end
    silence_probability: float
    log_probability: float  # for each token
    languages: dict[str, float]  # each one's probability, if that was asked for

    @property
    def is_silence(self) -> bool:
        return self.silence_probability > _SILENCE_PROBABILITY and self.log_probability < _POOR_LOG_PROBABILITY


class Whisper:
    """Recognizes speech in one language, or with language="auto" in the one that it hears.

    A language that the model has no token for is refused, unless stand_in names the language whose token
    the model was fine-tuned to take in its place.
    """

    def __init__(self, folder: Path, beam_size: int, threads: int, language: str, stand_in: str | None = None) -> None:
        from faster_whisper import WhisperModel

        self._model = on_best_device(
            lambda device: WhisperModel(str(folder), device=device, compute_type="int8", cpu_threads=threads),
            lambda model: model.encode(model.feature_extractor(np.zeros(480_000, np.float32))[:, :3000]),
        )
        known = self._model.supported_languages
        self.language = known[0] if language == AUTO and len(known) == 1 else language
        self.tells_languages_apart = len(known) > 1 and not stand_in
        self._token = None if self.language == AUTO else self._known_token(stand_in or self.language)
        # One temperature: the fallback to sampling would make scores differ from run to run.
        self._search = {"beam_size": beam_size, "temperature": 0.0}

    def _known_token(self, language: str) -> str:
        token, known = language_token(language), self._model.supported_languages
        if token and token in known:
            return token
        named = f"'{language}'" + (f" ({language_name(language)})" if language_code(language) else "")
        if len(known) == 1:
            raise OrchestratorError(
                f"This Whisper model knows only English, not {named}. Use one without '.en' in its name."
            )
        raise OrchestratorError(f"Whisper does not know the language {named}. It knows {', '.join(sorted(known))}.")

    def text(self, samples: Any) -> str:
        """All that is said in 16 kHz samples of any length. Without timestamps, Whisper would skip quiet sentences."""
        segments, _ = self._model.transcribe(samples, self._token, condition_on_previous_text=False, **self._search)
        return clean("".join(segment.text for segment in segments))

    def languages(self, clip: Any) -> dict[str, float]:
        """The probability of each language, in a clip of up to 30 s."""
        return {_code(f"<|{token}|>"): probability for token, probability in self._model.detect_language(clip)[2]}

    def recognize(
        self, clips: Sequence[Any], language: str | None = None, prompt: str | None = None, with_languages: bool = False
    ) -> list[Hypothesis]:
        """Recognize clips of under 30 s in one batch. It is fast, but the caller must check for skipped speech.

        `language` is needed only if the model's own is "auto". `prompt` holds names and terms to expect.
        """
        from faster_whisper import BatchedInferencePipeline

        model = self._model
        languages: list[dict[str, float]] = []

        class Pipeline(BatchedInferencePipeline):
            """Asked for the language, faster-whisper would run the encoder a second time."""

            def generate_segment_batched(self, *arguments: Any) -> Any:
                encoded, outputs = super().generate_segment_batched(*arguments)
                found = model.model.detect_language(encoded) if with_languages else [[] for _ in outputs]
                languages.extend({_code(token): probability for token, probability in each} for each in found)
                return encoded, outputs

        starts = range(0, _CLIP_SECONDS * len(clips), _CLIP_SECONDS)
        segments = list(
            Pipeline(model).transcribe(
                np.concatenate([np.pad(clip, (0, _CLIP_SECONDS * _RATE - len(clip))) for clip in clips]),
                self._token or self._known_token(language or self.language),
                clip_timestamps=[
                    {"start": start, "end": start + len(clip) / _RATE}
                    for start, clip in zip(starts, clips, strict=True)
                ],
                batch_size=len(clips),
                hotwords=prompt,
                without_timestamps=True,
                word_timestamps=True,
                **self._search,
            )[0]
        )
        hypotheses = []
        for start, probabilities in zip(starts, languages, strict=True):
            own = [segment for segment in segments if segment.seek == start * model.frames_per_second]
            words = [word for segment in own for word in segment.words]
            loops = any(segment.compression_ratio > _LOOPING_COMPRESSION for segment in own)
            hypotheses.append(
                Hypothesis(
                    [Word(float(word.start) - start, float(word.end) - start, word.word) for word in words],
                    loops or sum(len(segment.tokens) for segment in own) >= _MOST_TOKENS,
                    own[0].no_speech_prob,
                    own[0].avg_logprob,
                    probabilities,
                )
            )
        return hypotheses
