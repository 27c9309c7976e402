"""Cuts two long lists of words into pairs of short blocks, at places where the two say the same."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

# Aligning takes time for each pair of words, so nothing larger than this many words squared is aligned whole.
WHOLE_WORDS = 5000
_BLOCK_WORDS = 1500
_WINDOWS = (3000, 12_000, 48_000)  # the wider ones find the way back after a passage that one side lacks
_PHRASE_WORDS = (3, 10)  # the longer serves repetitive text
_ENOUGH_ANCHORS = 40  # unrelated text has fewer

Place = tuple[int, int]  # in the output's words, and in the reference's


def _unique_phrases(words: list[str], length: int) -> dict[tuple[str, ...], int]:
    phrases = list(zip(*(words[start:] for start in range(length)), strict=False))
    counts = Counter(phrases)
    return {phrase: place + length // 2 for place, phrase in enumerate(phrases) if counts[phrase] == 1}


def _longest_rising(places: list[Place]) -> list[Place]:
    """Of places in the output's order, the most that are also in the reference's."""
    ends: list[int] = []
    lengths = []
    for _, place in places:
        lengths.append(bisect_left(ends, place))
        ends[lengths[-1] : lengths[-1] + 1] = [place]
    chain: list[Place] = []
    for each, length in zip(reversed(places), reversed(lengths), strict=True):
        if length == len(ends) - len(chain) - 1:
            chain.append(each)
    return chain[::-1]


def _anchors(output: list[str], reference: list[str], start: Place) -> list[Place]:
    """The middles of phrases that occur once on each side, counted from start."""
    for window in _WINDOWS:
        for length in _PHRASE_WORDS:
            said = _unique_phrases(output[start[0] : start[0] + window], length)
            wanted = _unique_phrases(reference[start[1] : start[1] + window], length)
            chain = _longest_rising([(place, wanted[phrase]) for phrase, place in said.items() if phrase in wanted])
            if len(chain) >= _ENOUGH_ANCHORS * math.sqrt(window / _WINDOWS[0]):
                return chain
    return []


def _anchored_cuts(output: list[str], reference: list[str]) -> Iterator[Place]:
    cut = (0, 0)
    while True:
        yield cut
        left = len(output) - cut[0], len(reference) - cut[1]
        if left[0] * left[1] <= WHOLE_WORDS**2:
            break
        if anchors := _anchors(output, reference, cut):
            step = max((each for each in anchors if max(each) <= _BLOCK_WORDS), default=anchors[0])
        else:
            share = min(1, _WINDOWS[1] / max(left))
            step = int(left[0] * share), int(left[1] * share)
        cut = cut[0] + step[0], cut[1] + step[1]
    yield len(output), len(reference)


def blocks(output: list[str], reference: list[str]) -> Iterator[tuple[range, range]]:
    """Ranges of the output and of the reference that belong together, and that cover both in order.

    Where the two have no phrases in common, they are cut in proportion.
    """
    for start, end in pairwise(_anchored_cuts(output, reference)):
        sizes = end[0] - start[0], end[1] - start[1]
        parts = max(1, math.ceil(math.sqrt(sizes[0] * sizes[1]) / WHOLE_WORDS))
        cuts = [(start[0] + sizes[0] * part // parts, start[1] + sizes[1] * part // parts) for part in range(parts + 1)]
        for first, last in pairwise(cuts):
            yield range(first[0], last[0]), range(first[1], last[1])
