"""Whisper, through faster-whisper."""

from pathlib import Path
from typing import Any

import numpy as np

from orchestrator.text.lines import clean
from orchestrator.toolkits.decoders import on_best_device


class Whisper:
    def __init__(self, folder: Path, beam_size: int, threads: int) -> None:
        from faster_whisper import WhisperModel

        self._beam_size = beam_size
        self._model = on_best_device(
            lambda device: WhisperModel(str(folder), device=device, compute_type="int8", cpu_threads=threads),
            lambda model: model.encode(model.feature_extractor(np.zeros(480_000, np.float32))[:, :3000]),
        )

    def _segments(self, samples: Any, **options: Any) -> Any:
        # One temperature: the fallback to sampling would make scores differ from run to run.
        return self._model.transcribe(
            samples,
            language="en",
            beam_size=self._beam_size,
            temperature=0.0,
            condition_on_previous_text=False,
            **options,
        )[0]

    def text(self, samples: Any) -> str:
        return clean(" ".join(segment.text for segment in self._segments(samples, without_timestamps=True)))

    def timed_words(self, samples: Any) -> list[tuple[float, float, str]]:
        """Each word's start, end and text, with the space before it if there is one."""
        segments = self._segments(samples, without_timestamps=True, word_timestamps=True)
        return [(float(word.start), float(word.end), word.word) for segment in segments for word in segment.words]
