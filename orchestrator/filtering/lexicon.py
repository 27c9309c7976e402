"""Which words translate which: IBM Model 1 with a preference for the diagonal, in both directions at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orchestrator.filtering.pairs import FOLDS, Side, Sides

MAX_WORDS = 100  # of a side
MAX_LINKS = 12_000_000  # pairs of words to learn from, which bounds time and memory
_STEM = 4  # letters. Little data needs stems, above all in a language with long words
_ROUNDS = 4
_UNEXPLAINED = 0.3  # the share of words that translate no word
_SMOOTHING = 2.0  # in occurrences of a word
_COPIED = 0.1  # the chance that an unknown word, such as a name, is the same on the other side
_DIAGONAL = 1.5


def _stems(side: Side) -> list[str]:
    return [word[:_STEM] for word in side.words[:MAX_WORDS]] + side.numbers[:10] or [""]


class _Words(NamedTuple):
    """One side of many pairs, word by word."""

    ids: np.ndarray
    pair: np.ndarray
    place: np.ndarray  # from 0 to 1
    lengths: np.ndarray


class _Links:
    """Each source word of a pair with each of its target words."""

    def __init__(self, pairs: Sequence[Sides], known: dict[str, int]) -> None:
        unknown: dict[str, int] = {}
        self.sides = []
        for sides in list(zip(*pairs, strict=True))[:2]:
            lines = list(map(_stems, sides))
            ids = [known.get(stem) or unknown.setdefault(stem, -len(unknown)) for line in lines for stem in line]
            lengths = np.array(list(map(len, lines)))
            pair = np.repeat(np.arange(len(lines)), lengths)
            place = (np.arange(len(ids)) - (lengths.cumsum() - lengths)[pair] + 0.5) / lengths[pair]
            self.sides.append(_Words(np.array(ids), pair, place, lengths))
        source, target = self.sides
        widths = target.lengths[source.pair]
        rows = np.repeat(np.arange(len(widths)), widths)
        first_columns = (target.lengths.cumsum() - target.lengths)[source.pair]
        columns = np.arange(len(rows)) + np.repeat(first_columns - (widths.cumsum() - widths), widths)
        self.ends = rows, columns
        self.same = np.flatnonzero(source.ids[rows] == target.ids[columns])
        self.ids = [np.maximum(side.ids, 0) for side in self.sides]
        # exp and log are taken in double precision, since in single they differ between processors.
        self.nearness = np.exp(-_DIAGONAL * np.abs(source.place[rows] - target.place[columns])).astype(np.float32)
        self.room = [np.bincount(end, self.nearness).astype(np.float32) for end in self.ends]
        self.keys, slots = np.unique(self.ids[0][rows] << 32 | self.ids[1][columns], return_inverse=True)
        self.slots = slots.astype(np.int32)


class _Model:
    def __init__(self, parts: list[_Links], keys: np.ndarray, words: int) -> None:
        self._occurrences = [
            sum((np.bincount(part.ids[side], minlength=words) for part in parts), np.zeros(words)) for side in (0, 1)
        ]
        self._shares = [((counts + 0.5) / (counts.sum() + 100)).astype(np.float32) for counts in self._occurrences]
        self._counts = np.zeros(len(keys), np.float32)
        self._linked = [np.zeros(words, np.float32)] * 2
        for _ in range(_ROUNDS):
            counts = np.zeros(len(keys), np.float32)
            for part in parts:
                (first, firsts), (second, seconds) = self._explain(part)
                agreed = np.sqrt(first / firsts[part.ends[0]] * second / seconds[part.ends[1]])
                counts[part.keys] += np.bincount(part.slots, agreed)
            self._counts = counts
            self._linked = [
                np.bincount(ids, counts, words).astype(np.float32) for ids in (keys >> 32, keys & 0xFFFFFFFF)
            ]

    def _explain(self, links: _Links) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each side, how much likelier than by chance its words are: through each link, and in all."""
        counts, found = self._counts[links.keys][links.slots], []
        for own, other in ((0, 1), (1, 0)):
            end, shares = links.ends[own], self._shares[own][links.ids[own]]
            ratios = counts * (1 / shares)[end] + np.float32(_SMOOTHING * (1 - _COPIED))
            ratios[links.same] += _SMOOTHING * _COPIED / shares[end[links.same]]
            ratios *= links.nearness / (self._linked[other][links.ids[other]] + _SMOOTHING)[links.ends[other]]
            totals = np.bincount(end, ratios).astype(np.float32) + links.room[own] * (_UNEXPLAINED / (1 - _UNEXPLAINED))
            found.append((ratios, totals))
        return found

    def evidence(self, links: _Links) -> np.ndarray:
        columns = []
        for side, room, (_, totals) in zip(links.sides, links.room, self._explain(links), strict=True):
            logs = np.log(totals / room * (1 - _UNEXPLAINED), dtype=float)
            late = side.place**2
            columns += [
                np.bincount(side.pair, logs) / np.sqrt(side.lengths),
                np.bincount(side.pair, logs) / side.lengths,
                np.bincount(side.pair, np.minimum(logs, 0)) / np.sqrt(side.lengths),
                np.bincount(side.pair, logs * late) / np.sqrt(np.bincount(side.pair, late)),
            ]
        return np.column_stack(columns)


class Lexicon:
    def __init__(self, sample: Sequence[Sides]) -> None:
        sizes = np.cumsum([len(_stems(pair.source)) * len(_stems(pair.target)) for pair in sample])
        sample = sample[: int(np.searchsorted(sizes, MAX_LINKS))]
        stems = dict.fromkeys(stem for pair in sample for side in pair[:2] for stem in _stems(side))
        self._known = {stem: number for number, stem in enumerate(stems, 1)}
        folds = {fold: [pair for pair in sample if pair.fold == fold] for fold in range(FOLDS)}
        parts = {fold: _Links(pairs, self._known) for fold, pairs in folds.items() if pairs}
        # The first key, of two unknown words, has no count. It stands for every link that was never seen.
        keys = np.sort(np.concatenate([[0], *(part.keys for part in parts.values())]))
        self._keys = keys[np.diff(keys, prepend=-1) > 0]
        for part in parts.values():
            self._look_up(part)
        self._models = [
            _Model([part for other, part in parts.items() if other != fold], self._keys, len(stems) + 1)
            for fold in range(FOLDS)
        ]

    def _look_up(self, links: _Links) -> _Links:
        places = np.searchsorted(self._keys, links.keys) % len(self._keys)
        links.keys = np.where(self._keys[places] == links.keys, places, 0)
        return links

    def evidence(self, pairs: Sequence[Sides]) -> np.ndarray:
        """A row for each pair, of figures that are higher the better each side's words explain the other's."""
        rows = np.zeros((len(pairs), 8))
        for fold, model in enumerate(self._models):
            if chosen := [index for index, pair in enumerate(pairs) if pair.fold == fold]:
                rows[chosen] = model.evidence(self._look_up(_Links([pairs[index] for index in chosen], self._known)))
        return rows
