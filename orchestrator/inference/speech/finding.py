"""Finds the speech in a recording of any length, holding only a window of it at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from orchestrator.corpora.speech.audio import RATE, Recording

_WINDOW = 120 * RATE
_FRAME = 512
_SILENCE = 1e-4  # root mean square; three steps of a 16-bit sample
_UNSTEADY = 1.5  # how far loud frames stand above quiet ones in a sound that may be a voice; a hum or hiss has 1.1
_SHORTEST_OTHER_SOUND = RATE // 2


@dataclass(frozen=True)
class Stretch:
    """Sound between two pauses, with a margin on either side. Times are seconds into the recording."""

    start: float  # of the first sample
    samples: Any
    onset: float  # where the margins end and begin
    close: float
    is_speech: bool = True  # or other sound, which may yet be singing, a whisper or speech under music

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def part(self, start: float, end: float) -> "Stretch":
        first, last = round((start - self.start) * RATE), round((end - self.start) * RATE)
        return Stretch(start, self.samples[first:last], max(start, self.onset), min(end, self.close), self.is_speech)

    def cut_to(self, longest: float) -> list["Stretch"]:
        """Parts of at most longest seconds, cut where it is quietest."""
        parts, rest = [], self
        while rest.seconds > longest:
            earliest, latest = longest / 2, min(longest, rest.seconds - 1)
            levels = frame_levels(rest.samples[int(earliest * RATE) : int(latest * RATE)])
            quietest = int(np.convolve(levels, np.ones(5), "valid").argmin()) + 2.5
            cut = rest.start + earliest + quietest * _FRAME / RATE
            parts.append(rest.part(rest.start, cut))
            rest = rest.part(cut, rest.end)
        return [*parts, rest]


class _Span(NamedTuple):
    start: int  # in samples
    end: int
    is_speech: bool


def frame_levels(samples: Any) -> Any:
    """The root mean square of each 32 ms."""
    return np.sqrt(np.square(samples[: len(samples) // _FRAME * _FRAME]).reshape(-1, _FRAME).mean(axis=1))


def _voices(samples: Any, offset: int, longest: float, shortest_pause: float) -> list[_Span]:
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    options = VadOptions(
        max_speech_duration_s=longest,
        min_silence_duration_ms=round(1000 * shortest_pause),
        min_speech_duration_ms=100,
        speech_pad_ms=0,
    )
    found = get_speech_timestamps(samples, options) if samples.any() else []
    return [_Span(offset + each["start"], offset + each["end"], True) for each in found]


def _sound_in_pause(samples: Any, start: int, end: int, longest: float, shortest_pause: float) -> list[_Span]:
    """What the voice detector passed over: a voice that it finds once that is louder, or else any unsteady sound."""
    if end - start < _SHORTEST_OTHER_SOUND:
        return []
    levels = frame_levels(samples[start:end])
    audible = np.flatnonzero(levels > max(_SILENCE, _UNSTEADY * float(np.percentile(levels, 10))))
    if len(audible) * _FRAME < _SHORTEST_OTHER_SOUND:
        return []
    gain = 0.1 / float(levels.max())
    if gain > 2 and (voices := _voices(gain * samples[start:end], start, longest, shortest_pause)):
        return voices
    first, last, step = start + int(audible[0]) * _FRAME, start + int(audible[-1] + 1) * _FRAME, int(longest * RATE)
    return [_Span(each, min(each + step, last), False) for each in range(first, last, step)]


def _spans(samples: Any, longest: float, shortest_pause: float, margin: int) -> list[_Span]:
    spans = _voices(samples, 0, longest, shortest_pause)
    pause_starts = [0, *(span.end + margin for span in spans)]
    pause_ends = [*(span.start - margin for span in spans), len(samples)]
    for start, end in zip(pause_starts, pause_ends, strict=True):
        spans += _sound_in_pause(samples, start, end, longest, shortest_pause)
    return sorted(spans)


def has_voice(samples: Any) -> bool:
    return any(span.is_speech for span in _spans(samples, _WINDOW / RATE, 0.5, 0))


def stretches_at(recording: Recording, spans: Iterable[tuple[float, float]]) -> Iterator[Stretch]:
    """The sound from each start to its end, in seconds. The starts are in order, and spans may overlap."""
    blocks, samples, offset = recording.blocks(), np.empty(0, np.float32), 0
    for start, end in spans:
        while True:
            past = min(round(start * RATE) - offset, len(samples))
            samples, offset = samples[past:], offset + past
            if offset + len(samples) >= round(end * RATE) or (block := next(blocks, None)) is None:
                break
            samples = np.concatenate([samples, block])
        yield Stretch(start, samples[: max(0, round(end * RATE) - offset)], start, end)
    for _ in blocks:  # only then does the recording know its length and its damage
        pass


def find_stretches(recording: Recording, longest: float, shortest_pause: float, margin: float) -> Iterator[Stretch]:
    """The recording's speech and its other unsteady sound, in order and without overlap.

    All arguments are seconds. A stretch lasts at most `longest` with its margins, and ends at any pause of
    `shortest_pause`. Where a pause is too short for two margins, they meet in its middle.
    """
    samples, offset, room = np.empty(0, np.float32), 0, round(margin * RATE)
    for block in chain(recording.blocks(), [None]):
        if block is not None:
            samples = np.concatenate([samples, block])
            if len(samples) < _WINDOW:
                continue
        spans, used = _spans(samples, longest - 2 * margin, shortest_pause, room), len(samples) - RATE
        for index, span in enumerate(spans):
            earliest = (spans[index - 1].end + span.start) // 2 if index else 0
            latest = (span.end + spans[index + 1].start) // 2 if index + 1 < len(spans) else len(samples)
            start, end = max(span.start - room, earliest), min(span.end + room, latest)
            if block is not None and end > len(samples) - RATE:  # it may go on in the next window
                used = start
                break
            onset, close = (offset + span.start) / RATE, (offset + span.end) / RATE
            yield Stretch((offset + start) / RATE, samples[start:end].copy(), onset, close, span.is_speech)
        samples, offset = samples[used:], offset + used
