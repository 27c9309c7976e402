"""Lays timed sentences out as subtitles: what is on the screen, and from when to when."""

from itertools import accumulate, pairwise

import numpy as np

from orchestrator.inference.speech.timed_sentences import Sentence
from orchestrator.inference.subtitles.files import Form, escaped, times_line
from orchestrator.inference.subtitles.line_breaking import Piece, letter_count, pieces_of, wrap
from orchestrator.inference.subtitles.rules import LONGEST, SHORTEST, Screen, SubtitleRules, fitted, width
from orchestrator.inference.subtitles.styling import directed

# How many milliseconds text may come before the voice, and after it. A translation is not followed word by word.
_LEEWAY_OF_TRANSCRIPT, _LEEWAY_OF_TRANSLATION = (200, 300), (500, 1000)
_SCREEN_COST = 4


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


def _breaks(pieces: list[Piece], starts: list[int], ends: list[int], line_length: int) -> list[int]:
    """Where a sentence's screens end: at good places and in pauses, with two lines and a fair time for each."""
    columns = [0, *accumulate(width(piece.text) for piece in pieces)]

    def fits(start: int, end: int) -> bool:
        return end - start == 1 or columns[end] - columns[start] - pieces[start].text.startswith(" ") <= line_length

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


def _sentence_screens(sentence: Sentence, text: str, lang: str, spare: int, rules: SubtitleRules) -> list[Screen]:
    """`spare` is how long the text may go on after the voice."""
    pieces = pieces_of(text, lang, rules.line_length)
    first, last = round(1000 * sentence.start), round(1000 * sentence.end)
    slowing = 1 + min(spare, max(0, 1000 * width(text) / rules.reading_speed - (last - first))) / (last - first)
    starts, ends = (
        [round(first + (1000 * time - first) * slowing) for time in times] for times in _piece_times(sentence, pieces)
    )
    places = _breaks(pieces, starts, ends, rules.line_length)
    screens = [
        Screen(starts[start], ends[end - 1], wrap(pieces[start:end], rules.line_length))
        for start, end in pairwise(places)
    ]
    if any(screen.end <= screen.start for screen in screens):  # far too many words for the time
        return [Screen(first, last, wrap(pieces, rules.line_length))]
    return screens


def _shared(first: Screen, second: Screen, lang: str, line_length: int) -> Screen | None:
    """One screen for two, if they follow closely and fit."""
    if second.start - first.end > SHORTEST or second.end - first.start > LONGEST:
        return None
    lines = [*first.lines, *second.lines]
    if len(lines) > 2:
        lines = wrap(pieces_of(" ".join(lines), lang, line_length), line_length)
    return Screen(first.start, second.end, lines) if len(lines) <= 2 else None


def _without_flashes(screens: list[Screen], lang: str, limit: int, rules: SubtitleRules) -> list[Screen]:
    """A screen that the next would replace too soon shares one with a neighbor."""
    kept: list[Screen] = []
    least, length = SHORTEST + 1000 * rules.min_gap, rules.line_length
    for screen, next_start in zip(screens, [*(each.start for each in screens[1:]), limit], strict=False):
        if kept and screen.start - kept[-1].start < least and (both := _shared(kept[-1], screen, lang, length)):
            kept[-1] = both
        else:
            kept.append(screen)
        is_brief = next_start - kept[-1].start < least
        if len(kept) > 1 and is_brief and (both := _shared(kept[-2], kept[-1], lang, length)):
            kept[-2:] = [both]
    return kept


def screens_of(
    sentences: list[Sentence], texts: list[str] | None, lang: str, seconds: float, rules: SubtitleRules
) -> list[Screen]:
    """Screens in order, without overlap and within the recording, for the sentences or for their translations."""
    limit = max([int(1000 * seconds), *(round(1000 * sentence.end) for sentence in sentences[-1:])])
    lead, lag = _LEEWAY_OF_TRANSCRIPT if texts is None else _LEEWAY_OF_TRANSLATION
    screens = []
    for index, sentence in enumerate(sentences):
        next_start = round(1000 * sentences[index + 1].start) if index + 1 < len(sentences) else limit
        spare = min(lag, next_start - round(1000 * sentence.end))
        if texts is None and sentence.text:
            screens += _sentence_screens(sentence, sentence.text, sentence.language, spare, rules)
        elif texts and (text := " ".join(texts[index].split())):
            screens += _sentence_screens(sentence, text, lang, spare, rules)
    return fitted(_without_flashes(screens, lang, limit, rules), rules, lead, lag, (0, limit))


def subtitle_text(screens: list[Screen], form: Form, lang: str) -> str:
    """SRT or WebVTT, without a final line end. pysubs2 would read braces and backslashes in the text as styling."""
    blocks = [["WEBVTT"]] if form == "vtt" else []
    for number, screen in enumerate(screens, 1):
        lines = [directed(escaped(line, form), lang, form) for line in screen.lines]
        blocks.append([str(number)] * (form == "srt") + [times_line(screen.start, screen.end, form), *lines])
    return "\n".join("\n".join(block) + "\n" for block in blocks)
