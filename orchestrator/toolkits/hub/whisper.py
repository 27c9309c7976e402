"""Whisper, through faster-whisper."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_json, read_mapping
from orchestrator.text.languages import language_code, language_name
from orchestrator.text.lines import clean
from orchestrator.toolkits.decoding.decoders import on_best_device
from orchestrator.toolkits.hub.whisper_tasks import (
    ENGLISH,
    Task,
    is_translation,
    known_tokens,
    language_token,
    task_for,
)
from orchestrator.toolkits.machine.compute_types import compute_type_on

AUTO = "auto"
_RATE, _CLIP_SECONDS = 16_000, 30
_MOST_TOKENS = 215  # decoding stops at 224 tokens, or a few before with a long prompt
# Whisper's own tests of a result.
_LOOPING_COMPRESSION, _SILENCE_PROBABILITY, _POOR_LOG_PROBABILITY = 2.4, 0.6, -1.0


def _code(token: str) -> str:
    """From <|de|> to de."""
    code = token.strip("<|>")
    return "jv" if code == "jw" else code


def _check_translates(folder: Path, target: str) -> None:
    advice = "Add a translation model with --mt, or fine-tune it."
    if is_translation(ENGLISH, target):
        raise OrchestratorError(f"By itself, Whisper translates only into English, not into '{target}'. {advice}")
    if not read_mapping(folder / "config.json").get("translates", True):
        raise OrchestratorError(
            f"This Whisper model, like turbo and the distilled ones, has not learnt to translate. {advice}"
        )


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
    """Recognizes speech in one language, or with language="auto" in the one that it hears, or translates it.

    A language that the model has no token for is refused, unless stand_in names the language whose token
    the model was fine-tuned to take in its place. Only a fine-tuned model takes another target than English.
    """

    def __init__(
        self,
        folder: Path,
        beam_size: int,
        threads: int,
        language: str,
        stand_in: str | None = None,
        target: str | None = None,
        is_tuned: bool = False,
    ) -> None:
        from faster_whisper import WhisperModel

        self._known, self._stand_in = known_tokens(len(read_json(folder / "vocabulary.json"))), stand_in
        self.language = ENGLISH if language == AUTO and len(self._known) == 1 else language
        self.target = target if is_translation(self.language, target) else None
        self.tells_languages_apart = len(self._known) > 1 and not stand_in and not (is_tuned and self.target)
        if self.target and not is_tuned:
            _check_translates(folder, self.target)
        if self.language != AUTO:
            self._task(self.language)
        self._model = on_best_device(
            lambda device: WhisperModel(
                str(folder), device=device, compute_type=compute_type_on(device, "int8"), cpu_threads=threads
            ),
            lambda model: model.encode(model.feature_extractor(np.zeros(480_000, np.float32))[:, :3000]),
        )
        # One temperature: the fallback to sampling would make scores differ from run to run.
        self._search = {"beam_size": beam_size, "temperature": 0.0}

    def _task(self, spoken: str) -> Task:
        token = language_token(self._stand_in or spoken)
        if token in self._known:
            return task_for(spoken, token, self.target, self._known)
        named = f"'{spoken}'" + (f" ({language_name(spoken)})" if language_code(spoken) else "")
        if len(self._known) == 1:
            raise OrchestratorError(
                f"This Whisper model knows only English, not {named}. Use one without '.en' in its name."
            )
        known = ", ".join(sorted(map(_code, self._known)))
        raise OrchestratorError(f"Whisper does not know the language {named}. It knows {known}.")

    def text(self, samples: Any, language: str | None = None, prompt: str | None = None) -> str:
        """All that is said in 16 kHz samples of any length. Without timestamps, Whisper would skip quiet sentences."""
        segments, _ = self._model.transcribe(
            samples,
            *self._task(language or self.language),
            hotwords=prompt,
            condition_on_previous_text=False,
            **self._search,
        )
        return clean("".join(segment.text for segment in segments))

    def languages(self, clip: Any, roughly: bool = False) -> dict[str, float]:
        """The probability of each language, in a clip of up to 30 s. A rough answer does without the padding."""
        if roughly:
            encoded = self._model.encode(self._model.feature_extractor(clip)[:, :3000])
            [found] = self._model.model.detect_language(encoded)
        else:
            found = self._model.detect_language(clip)[2]
        return {_code(token): probability for token, probability in found}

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
                *self._task(language or self.language),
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
