"""Finds the speech in a recording of any length, holding only a window of it at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from orchestrator.corpora.audio import RATE, Recording

_WINDOW = 120 * RATE
Span = tuple[int, int]  # in samples


@dataclass(frozen=True)
class Window:
    offset: float  # seconds into the recording
    samples: Any
    spans: list[Span]


def _spans(samples: Any, longest: float, longest_pause: float) -> list[Span]:
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    options = VadOptions(
        max_speech_duration_s=longest, min_silence_duration_ms=500, min_speech_duration_ms=100, speech_pad_ms=250
    )
    spans: list[Span] = []
    for found in get_speech_timestamps(samples, options):
        start, end = found["start"], found["end"]
        if spans and start - spans[-1][1] < longest_pause * RATE and end - spans[-1][0] <= longest * RATE:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def speech_windows(recording: Recording, longest: float, longest_pause: float) -> Iterator[Window]:
    """Spans of at most longest seconds, which run on over pauses shorter than longest_pause."""
    samples, offset = np.empty(0, np.float32), 0
    for block in chain(recording.blocks(), [None]):
        if block is not None:
            samples = np.concatenate([samples, block])
        if len(samples) >= _WINDOW or (block is None and len(samples)):
            spans, used = _spans(samples, longest, longest_pause), len(samples) - RATE
            # The last span may go on in the next window.
            if block is not None and spans and spans[-1][0] > len(samples) - (longest + 2) * RATE:
                used = spans.pop()[0]
            if spans:
                yield Window(offset / RATE, samples, spans)
            samples, offset = samples[used:], offset + used
