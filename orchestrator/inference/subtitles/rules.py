"""What makes subtitles readable, the times that come closest to it, and the cues that still fall short."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, inf, isfinite

from orchestrator.errors import OrchestratorError
from orchestrator.messages import log

# Times are in milliseconds.
SHORTEST, LONGEST = 1000, 7000
_FLICKER = 300  # a shorter pause between two screens is closed, but for the least gap


def width(text: str) -> int:
    """Columns on the screen: two for a Chinese or Japanese character, and none for an accent."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(columns) if (columns := wcswidth(text)) >= 0 else len(text)


@dataclass(frozen=True)
class SubtitleRules:
    """The columns of a line, the columns that are read in a second, and the least seconds between two cues."""

    line_length: int = 42
    reading_speed: float = 17.0
    min_gap: float = 0.084  # two frames of a film

    def __post_init__(self) -> None:
        if not (10 <= self.line_length <= 200 and isfinite(self.reading_speed) and self.reading_speed >= 1):
            raise OrchestratorError("The line length must be from 10 to 200, and the reading speed at least 1.")
        if not 0 <= self.min_gap <= 1:
            raise OrchestratorError(f"The least gap is in seconds, from 0 to 1, and cannot be {self.min_gap:g}.")


USUAL_RULES = SubtitleRules()


@dataclass(frozen=True)
class Screen:
    start: int
    end: int
    lines: list[str]


def _reading_time(screen: Screen, rules: SubtitleRules) -> float:
    return 1000 * width(" ".join(screen.lines)) / rules.reading_speed


def fitted(screens: list[Screen], rules: SubtitleRules, lead: int, lag: int, span: tuple[int, int]) -> list[Screen]:
    """Screens that were in order and within the span, each shown until it can have been read, if there is room.

    The room comes from the pause after a screen, and then from moving starts: at most `lead` earlier, or `lag` later.
    """
    gap = round(1000 * rules.min_gap)
    needs = [min(LONGEST, max(SHORTEST, 10 * ceil(_reading_time(each, rules) / 10))) for each in screens]
    earliest, free = [], span[0]
    for screen, need in zip(screens, needs, strict=True):
        latest = min(screen.start + lag, (screen.start + screen.end) // 2)
        earliest.append(min(max(screen.start - lead, free), latest))
        free = earliest[-1] + need + gap
    timed, following = list[Screen](), span[1] + gap
    for screen, need, first in reversed(list(zip(screens, needs, earliest, strict=True))):
        start = max(first, min(screen.start, following - gap - need))
        last, end = max(following - gap, (start + following + 1) // 2), max(screen.end, start + need)
        is_closed = timed and last - end < _FLICKER
        timed.append(replace(screen, start=start, end=min(last if is_closed else min(last, end), span[1])))
        following = start
    return timed[::-1]


def _faults(screen: Screen, next_start: float, rules: SubtitleRules) -> Iterator[str]:
    if _reading_time(screen, rules) > screen.end - screen.start:
        yield f"more than {rules.reading_speed:g} characters a second"
    if len(screen.lines) > 2 or max(map(width, screen.lines)) > rules.line_length:
        yield f"more than two lines of {rules.line_length} characters"
    if screen.end - screen.start < SHORTEST:
        yield "less than a second on the screen"
    if 0 <= next_start - screen.end < round(1000 * rules.min_gap):  # cues that overlap are meant to
        yield f"less than {rules.min_gap:g} s before the next"


def warn_of_faults(screens: list[Screen], rules: SubtitleRules, name: str, advice: str = "") -> None:
    """List the cues that break each rule, counting from 1."""
    numbers: dict[str, list[int]] = {}
    shown = sorted((each for each in enumerate(screens, 1) if each[1].lines), key=lambda each: each[1].start)
    for (number, screen), next_start in zip(shown, [*(each.start for _, each in shown[1:]), inf], strict=False):
        for fault in _faults(screen, next_start, rules):
            numbers.setdefault(fault, []).append(number)
    for fault, cues in numbers.items():
        log.warning(f"{name}: {fault} in {len(cues)} of {len(screens)} cues: {', '.join(map(str, sorted(cues)))}.")
    if advice and any("lines" not in fault for fault in numbers):
        log.warning(advice)
