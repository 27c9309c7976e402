"""Lays timed sentences out as subtitles: what is on the screen, and from when to when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from orchestrator.inference.speech.timed_sentences import Sentence, letter_count
from orchestrator.inference.subtitles.line_breaking import LINE_WIDTH, Piece, pieces_of, width, wrap

# Times are in milliseconds.
SHORTEST, LONGEST = 1000, 7000
COLUMNS_A_SECOND = 17
_FLICKER = 300  # a shorter gap between two screens is closed
_LAG_OF_TRANSCRIPT, _LAG_OF_TRANSLATION = 300, 2000  # how far text may fall behind the voice, to stay readable
_SCREEN_COST = 4


@dataclass(frozen=True)
class Screen:
    start: int
    end: int
    lines: list[str]


def _reading_time(text: str) -> int:
    return min(LONGEST, max(SHORTEST, -(-1000 * width(text) // COLUMNS_A_SECOND)))


def _piece_times(sentence: Sentence, pieces: list[Piece]) -> tuple[list[float], list[float]]:
    """When each piece starts and ends, in seconds. A translation's pieces are timed by their share of its letters."""
    words = [word for word in sentence.words if word.text.strip()]
    times = np.maximum.accumulate(np.clip([time for word in words for time in word[:2]], sentence.start, sentence.end))
    times[0], times[-1] = sentence.start, sentence.end
    spoken = np.cumsum([0, *(letter_count(word.text) for word in words)])
    shown = np.cumsum([0, *(letter_count(piece.text) for piece in pieces)])
    positions, edges = shown * spoken[-1] / shown[-1], np.repeat(spoken, 2)[1:-1]
    # A position between two words has two times: the pause lies between them.
    return list(np.interp(positions[:-1] + 1e-6, edges, times)), list(np.interp(positions[1:] - 1e-6, edges, times))


def _breaks(pieces: list[Piece], starts: list[int], ends: list[int]) -> list[int]:
    """Where a sentence's screens end: at good places and in pauses, with two lines and a fair time for each."""
    columns = [0, *accumulate(width(piece.text) for piece in pieces)]

    def fits(start: int, end: int) -> bool:
        return end - start == 1 or columns[end] - columns[start] - pieces[start].text.startswith(" ") <= LINE_WIDTH

    best: list[tuple[float, list[int]]] = [(0.0, [0])]
    for end in range(1, len(pieces) + 1):
        options = []
        for start in range(end - 1, -1, -1):
            line_costs = [pieces[at].cost for at in range(start + 1, end) if fits(start, at) and fits(at, end)]
            if fits(start, end):
                line_costs = [0]
            if not line_costs:
                break
            cost, places = best[start]
            if start:
                cost += pieces[start].cost - min(4, (starts[start] - ends[start - 1]) / 150)
            shown = (starts[end] if end < len(pieces) else ends[-1] + SHORTEST // 2) - starts[start]
            cost += _SCREEN_COST + 0.6 * min(line_costs) + max(0, shown - LONGEST) / 100
            if shown < SHORTEST:
                cost += 20 + (SHORTEST - shown) / 20
            options.append((cost, [*places, end]))
        best.append(min(options))
    return best[-1][1]


def _sentence_screens(sentence: Sentence, text: str, lang: str, spare: int) -> list[Screen]:
    """`spare` is how long the text may go on after the voice."""
    pieces = pieces_of(text, lang)
    first, last = round(1000 * sentence.start), round(1000 * sentence.end)
    slowing = 1 + min(spare, max(0, 1000 * width(text) / COLUMNS_A_SECOND - (last - first))) / (last - first)
    starts, ends = (
        [round(first + (1000 * time - first) * slowing) for time in times] for times in _piece_times(sentence, pieces)
    )
    places = _breaks(pieces, starts, ends)
    screens = [Screen(starts[start], ends[end - 1], wrap(pieces[start:end])) for start, end in pairwise(places)]
    if any(screen.end <= screen.start for screen in screens):  # far too many words for the time
        return [Screen(first, last, wrap(pieces))]
    return screens


def _shared(first: Screen, second: Screen, lang: str) -> Screen | None:
    """One screen for two, if they follow closely and fit."""
    if second.start - first.end > SHORTEST or second.end - first.start > LONGEST:
        return None
    lines = [*first.lines, *second.lines]
    if len(lines) > 2:
        lines = wrap(pieces_of(" ".join(lines), lang))
    return Screen(first.start, second.end, lines) if len(lines) <= 2 else None


def _without_flashes(screens: list[Screen], lang: str, limit: int) -> list[Screen]:
    """A screen that the next would replace too soon shares one with a neighbor."""
    kept: list[Screen] = []
    for screen, next_start in zip(screens, [*(each.start for each in screens[1:]), limit], strict=False):
        if kept and screen.start - kept[-1].start < SHORTEST and (both := _shared(kept[-1], screen, lang)):
            kept[-1] = both
        else:
            kept.append(screen)
        if len(kept) > 1 and next_start - kept[-1].start < SHORTEST and (both := _shared(kept[-2], kept[-1], lang)):
            kept[-2:] = [both]
    return kept


def _held(screens: list[Screen], limit: int) -> Iterator[Screen]:
    """Each screen stays until it can have been read, as far as the next one and the recording's end allow."""
    previous_end = 0
    for screen, next_start in zip(screens, [*(each.start for each in screens[1:]), limit], strict=False):
        needed = _reading_time(" ".join(screen.lines))
        end = max(screen.end, screen.start + needed)
        if next_start - end < _FLICKER:
            end = next_start
        start = min(screen.start, max(end - needed, previous_end, screen.start - _LAG_OF_TRANSCRIPT // 2))
        previous_end = end
        yield replace(screen, start=start, end=end)


def screens_of(sentences: list[Sentence], texts: list[str] | None, lang: str, seconds: float) -> list[Screen]:
    """Screens in order, without overlap and within the recording, for the sentences or for their translations."""
    limit = max([int(1000 * seconds), *(round(1000 * sentence.end) for sentence in sentences[-1:])])
    lag = _LAG_OF_TRANSCRIPT if texts is None else _LAG_OF_TRANSLATION
    screens = []
    for index, sentence in enumerate(sentences):
        next_start = round(1000 * sentences[index + 1].start) if index + 1 < len(sentences) else limit
        if text := sentence.text if texts is None else " ".join(texts[index].split()):
            screens += _sentence_screens(sentence, text, lang, min(lag, next_start - round(1000 * sentence.end)))
    return list(_held(_without_flashes(screens, lang, limit), limit))
