"""Cues as text, SRT, WebVTT or JSON.

pysubs2 is not used for this: it reads braces and backslashes in the text as styling.
"""

import html
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from itertools import accumulate, pairwise

from orchestrator.inference.speech import Cue

_LINE_WIDTH = 42  # and two lines on the screen, as broadcasters have it


def _shown(cue: Cue) -> str:
    return cue.text if cue.translation is None else cue.translation


def _screens(cues: list[Cue]) -> Iterator[tuple[int, int, str]]:
    """A long sentence is spread over several screens, each with its share of the milliseconds."""
    for cue in cues:
        lines = textwrap.wrap(_shown(cue), _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
        start, end = round(cue.start * 1000), round(cue.end * 1000)
        at_once = 2 if end - start >= 100 * len(lines) else max(1, len(lines))
        screens = ["\n".join(lines[first : first + at_once]) for first in range(0, len(lines), at_once)]
        total = sum(map(len, screens))
        times = [start, *(start + (end - start) * done // total for done in accumulate(map(len, screens)))]
        yield from ((*span, screen) for span, screen in zip(pairwise(times), screens, strict=True))


def _span(start: int, end: int, mark: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{mark}{ms % 1000:03}" for ms in (start, end)
    )


def formatted(cues: list[Cue], form: str, audio: str) -> str:
    """Without a final line end."""
    if form == "txt":
        return " ".join(filter(None, map(_shown, cues)))
    if form == "json":
        return json.dumps({"format": 1, "audio": audio, "cues": [asdict(cue) for cue in cues]}, ensure_ascii=False)
    if form == "vtt":
        blocks = (
            f"{_span(start, end, '.')}\n{html.escape(text, quote=False)}\n" for start, end, text in _screens(cues)
        )
        return "\n".join(["WEBVTT\n", *blocks])
    numbered = enumerate(_screens(cues), 1)
    return "\n".join(
        f"{number}\n{_span(start, end, ',')}\n{text.replace('-->', '→')}\n" for number, (start, end, text) in numbered
    )
