"""Whisper, through faster-whisper."""

from pathlib import Path
from typing import Any

import numpy as np

from orchestrator.text.lines import clean
from orchestrator.toolkits.decoders import on_best_device


class Whisper:
    def __init__(self, folder: Path, beam_size: int, threads: int) -> None:
        from faster_whisper import WhisperModel

        # One temperature: the fallback to sampling would make scores differ from run to run.
        self._search = {"language": "en", "beam_size": beam_size, "temperature": 0.0, "without_timestamps": True}
        self._model = on_best_device(
            lambda device: WhisperModel(str(folder), device=device, compute_type="int8", cpu_threads=threads),
            lambda model: model.encode(model.feature_extractor(np.zeros(480_000, np.float32))[:, :3000]),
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
