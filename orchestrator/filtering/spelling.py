"""What the two languages look like: a model of each side's letter sequences."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from orchestrator.filtering.pairs import FOLDS, Sides
from orchestrator.text.languages import UNSPACED

_ORDER = 4
_BITS = 18
_SMOOTHING = 5.0
_FALSE_SPACE = re.compile(f" (?={UNSPACED})")
_ALPHABET = 200  # a letter that was never seen is taken as one of so many
_TRUSTED = 0.75  # of the lines, those that look most alike
_ROUNDS = 5
_READMITTED = 0.7  # of the usual gain
_SECOND_SCRIPT = 0.4  # a language has two scripts if the rarer has this share of the commoner
_EAST_ASIAN = re.compile(r"^(HIRAGANA|KATAKANA|IDEOGRAPHIC)")
_FOREIGN = 0.3  # a line that has under this share of the usual gain is in another language
_DOUBT = 12.0  # in nats. Short lines cannot overcome it, and stay
_MIN_LINES, _MAX_LINES = 100, 8000


class _Letters:
    """One side of many pairs, letter by letter. Words that both sides have, such as names, are left out."""

    def __init__(self, pairs: Sequence[Sides], side: int) -> None:
        lines = []
        for pair in pairs:
            own, other = (pair.target, pair.source) if side else (pair.source, pair.target)
            shared = set(other.words)
            line = " ".join([word for word in own.words if word not in shared])[:400]
            lines.append((line if line.isascii() else _FALSE_SPACE.sub("", line)) + " ")
        self.lengths = np.array(list(map(len, lines)))
        self.line = np.repeat(np.arange(len(lines), dtype=np.int32), self.lengths)
        codes = self._codes = np.frombuffer("".join(lines).encode("utf-32-le"), np.uint32)
        fold = np.array([pair.fold << _BITS for pair in pairs], np.uint32)[self.line]
        self.grams, self.contexts = [], []  # for each order, places in a table with a row for each fold
        hashed = np.zeros_like(codes)
        for order in range(_ORDER):
            before = np.roll(hashed, 1) if order < 2 else np.where(np.roll(codes, 1) == 32, order, np.roll(hashed, 1))
            before = before.astype(np.uint32) + np.uint32(order)
            hashed = (before * np.uint32(0x01000193) + codes) * np.uint32(0x9E3779B1)
            self.contexts.append(fold + (before * np.uint32(0x85EBCA6B) >> 32 - _BITS))
            self.grams.append(fold + (hashed >> 32 - _BITS))

    def by_script(self) -> dict[str, np.ndarray]:
        """How many letters of each script each line has."""
        codes = defaultdict(list)
        for code in np.flatnonzero(np.bincount(self._codes)).tolist():
            codes[_script(code)].append(code)
        return {
            script: np.bincount(self.line, np.isin(self._codes, own, kind="table"))
            for script, own in codes.items()
            if script
        }


def _counts_of_other_folds(places: np.ndarray) -> np.ndarray:
    counts = np.bincount(places, minlength=FOLDS << _BITS).astype(np.float32).reshape(FOLDS, -1)
    return (counts.sum(axis=0) - counts).ravel()


class _LetterModel:
    def __init__(self, letters: _Letters, trusted: np.ndarray) -> None:
        chosen = trusted[letters.line]
        self._grams = [_counts_of_other_folds(places[chosen]) for places in letters.grams]
        self._contexts = [_counts_of_other_folds(places[chosen]) for places in letters.contexts]

    def rate(self, letters: _Letters) -> tuple[np.ndarray, np.ndarray]:
        """Each line's log probability, and its gain: how much of that is owed to the order of the letters."""
        chances = [np.float32(1 / _ALPHABET)]
        for order in range(_ORDER):
            contexts = self._contexts[order][letters.contexts[order]]
            grams = np.minimum(self._grams[order][letters.grams[order]], contexts)
            chances.append((grams + _SMOOTHING * chances[-1]) / (contexts + _SMOOTHING))
        logs = np.log(0.9 * chances[-1] + 0.1 * chances[1])
        return np.bincount(letters.line, logs), np.bincount(letters.line, logs - np.log(chances[1]))


@cache
def _script(code: int) -> str:
    """Empty for what belongs to no script."""
    name = unicodedata.name(chr(code), "").removeprefix("FULLWIDTH ").removeprefix("HALFWIDTH ")
    return "" if unicodedata.category(chr(code)) not in ("Ll", "Lo") else _EAST_ASIAN.sub("CJK", name).split(" ")[0]


class _Language:
    """What most lines of one side look like."""

    def __init__(self, letters: _Letters) -> None:
        shares = {script: (counts / letters.lengths).sum() for script, counts in letters.by_script().items()}
        self._scripts = {script for script, share in shares.items() if share > max(shares.values()) * _SECOND_SCRIPT}
        in_script = self._in_script(letters) >= 0
        # A model of all lines would learn a third language too. So the most typical lines are set against the
        # others, again and again, until the third language has gathered among those.
        commonness = np.log1p(_counts_of_other_folds(letters.grams[2])[letters.grams[2]])
        typical = np.bincount(letters.line, commonness) / letters.lengths
        for _ in range(_ROUNDS):
            trusted = in_script & (typical >= np.quantile(typical[in_script], 1 - _TRUSTED))
            (own, gains), (other, _) = (_LetterModel(letters, lines).rate(letters) for lines in (trusted, ~trusted))
            typical = (own - other) / letters.lengths
        self._usual_gain = float(np.median((gains / letters.lengths)[in_script]))
        self.model = _LetterModel(
            letters, trusted | in_script & (gains > _READMITTED * self._usual_gain * letters.lengths)
        )

    def _in_script(self, letters: _Letters) -> np.ndarray:
        """Negative for a line that is almost all in other scripts."""
        votes = (counts * (4 if script in self._scripts else -1) for script, counts in letters.by_script().items())
        return sum(votes, np.zeros(len(letters.lengths)))

    def rate(self, letters: _Letters) -> tuple[np.ndarray, np.ndarray]:
        """Each line's log probability, and a figure that is negative if it is in another language."""
        logs, gains = self.model.rate(letters)
        return logs, np.minimum(gains - _FOREIGN * self._usual_gain * letters.lengths, 2 * self._in_script(letters))


class Spelling:
    def __init__(self, sample: Sequence[Sides]) -> None:
        sides = (0, 1) if len(sample) >= _MIN_LINES else ()
        self._languages = [_Language(_Letters(sample[:_MAX_LINES], side)) for side in sides]

    def margins(self, pairs: Sequence[Sides]) -> dict[str, np.ndarray]:
        """For each fault, a figure for each pair that is negative if the pair has it."""
        if not self._languages:
            return {}
        at_home, native = [], []
        for side, language in enumerate(self._languages):
            letters = _Letters(pairs, side)
            logs, margin = language.rate(letters)
            at_home.append(logs - self._languages[1 - side].model.rate(letters)[0])
            native.append(margin)
        return {
            "swapped": np.maximum(np.maximum(*at_home), sum(at_home) + _DOUBT),
            "wrong language": np.min([*native, *at_home], axis=0) + _DOUBT,
        }
