"""Whisper, through faster-whisper."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import clean
from orchestrator.toolkits.decoding.decoders import on_best_device
from orchestrator.toolkits.hub.schedule import HubFinetune
from orchestrator.toolkits.hub.whisper_tasks import AUTO, ENGLISH, WhisperTasks, is_translation, token_language
from orchestrator.toolkits.machine.compute_types import compute_type_on

_RATE, _CLIP_SECONDS = 16_000, 30
_MOST_TOKENS = 215  # decoding stops at 224 tokens, or a few before with a long prompt
# Whisper's own tests of a result.
_LOOPING_COMPRESSION, _SILENCE_PROBABILITY, _POOR_LOG_PROBABILITY = 2.4, 0.6, -1.0


def _probabilities(detected: Iterable[tuple[str, float]]) -> dict[str, float]:
    return {token_language(token): probability for token, probability in detected}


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
    """Recognizes speech in one language, or with language="auto" in the one that it hears, or translates it."""

    def __init__(
        self,
        folder: Path,
        beam_size: int,
        threads: int,
        language: str,
        target: str | None = None,
        finetune: HubFinetune | None = None,
    ) -> None:
        from faster_whisper import WhisperModel

        self._tasks = tasks = WhisperTasks.of(folder, finetune)
        self.language = ENGLISH if language == AUTO and len(tasks.tokens) == 1 else language
        self.target = target if is_translation(self.language, target) else None
        if cause := tasks.obstacle_to_writing(self.language, self.target):
            raise OrchestratorError(f"This Whisper model {cause} Add a translation model with --mt, or fine-tune it.")
        if cause := tasks.obstacle_to_hearing(self.language):
            raise OrchestratorError(f"This Whisper model {cause}")
        has_reused_a_token = finetune and (tasks.stand_in_for(self.language) or self.target)
        self.tells_languages_apart = len(tasks.tokens) > 1 and not has_reused_a_token
        self._model = on_best_device(
            lambda device: WhisperModel(
                str(folder), device=device, compute_type=compute_type_on(device, "int8"), cpu_threads=threads
            ),
            lambda model: model.encode(model.feature_extractor(np.zeros(480_000, np.float32))[:, :3000]),
        )
        # One temperature: the fallback to sampling would make scores differ from run to run.
        self._search = {"beam_size": beam_size, "temperature": 0.0}

    def text(self, samples: Any, language: str | None = None, prompt: str | None = None) -> str:
        """All that is said in 16 kHz samples of any length. Without timestamps, Whisper would skip quiet sentences."""
        segments, _ = self._model.transcribe(
            samples,
            *self._tasks.told(language or self.language, self.target),
            hotwords=prompt,
            condition_on_previous_text=False,
            **self._search,
        )
        return clean("".join(segment.text for segment in segments))

    def languages(self, clip: Any, roughly: bool = False) -> dict[str, float]:
        """The probability of each language, in a clip of up to 30 s. A rough answer does without the padding."""
        if not roughly:
            return _probabilities(self._model.detect_language(clip)[2])
        encoded = self._model.encode(self._model.feature_extractor(clip)[:, :3000])
        return _probabilities(self._model.model.detect_language(encoded)[0])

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
                languages.extend(map(_probabilities, found))
                return encoded, outputs

        starts = range(0, _CLIP_SECONDS * len(clips), _CLIP_SECONDS)
        spans = [{"start": start, "end": start + len(clip) / _RATE} for start, clip in zip(starts, clips, strict=True)]
        found, _ = Pipeline(model).transcribe(
            np.concatenate([np.pad(clip, (0, _CLIP_SECONDS * _RATE - len(clip))) for clip in clips]),
            *self._tasks.told(language or self.language, self.target),
            clip_timestamps=spans,
            batch_size=len(clips),
            hotwords=prompt,
            without_timestamps=True,
            word_timestamps=True,
            **self._search,
        )
        segments, hypotheses = list(found), []
        for start, probabilities in zip(starts, languages, strict=True):
            own = [segment for segment in segments if segment.seek == start * model.frames_per_second]
            timed = (word for segment in own for word in segment.words)
            words = [Word(float(word.start) - start, float(word.end) - start, word.word) for word in timed]
            loops = any(segment.compression_ratio > _LOOPING_COMPRESSION for segment in own)
            broke_down = loops or sum(len(segment.tokens) for segment in own) >= _MOST_TOKENS
            hypotheses.append(Hypothesis(words, broke_down, own[0].no_speech_prob, own[0].avg_logprob, probabilities))
        return hypotheses
