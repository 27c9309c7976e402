"""Gives each pair a score, and names its fault if it has one."""

import math
import random
import re
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np
from rapidfuzz.fuzz import ratio as similarity

from orchestrator.filtering.lexicon import Lexicon
from orchestrator.filtering.mixture import Mixture
from orchestrator.filtering.pairs import FOLDS, Side, Sides
from orchestrator.filtering.spelling import Spelling

_LONG = 1000  # characters, unless the corpus is one of paragraphs
_NEAR_COPY = 90  # percent of the letters
_MIN_ALIKE = 10  # pairs from which to judge that near-copies are usual
_MAX_LENGTH_RATIO = 4
_COMPARED = 4000  # pairs that are spoiled in each way
_MIN_COMPARED = 100
_SOFTNESS = 4.0  # of the curve from log odds to scores, which would otherwise all be 0 or 1
_DAMAGE = re.compile("\ufffd|â€|[a-z]Ã|([^\\W\\d])\\1{14}")
_ENDS = (
    dict.fromkeys(".。।۔։።…", ".") | dict.fromkeys("?？؟", "?") | dict.fromkeys("!！", "!") | dict.fromkeys(":;：", ":")
)


def _end(side: Side) -> str:
    return _ENDS.get(side.text.rstrip(" \"'”“’»«)」")[-1:], "")


def _is_junk(side: Side) -> bool:
    few_letters = 4 * len(side.letters) < len(side.text) - side.text.count(" ") - 4 or not side.letters
    return few_letters or 5 * len(set(side.words)) < min(len(side.words), 30) or bool(_DAMAGE.search(side.text))


def _cut_short(side: Side, draw: random.Random) -> Side:
    start = side.text[: max(1, int(len(side.text) * draw.uniform(0.2, 0.75)))]
    return Side.of(draw.choice([start.rstrip(), start.rpartition(" ")[0]]) or start)


def _shuffled(pairs: Sequence[Sides]) -> list[Sides]:
    """Each source with the next target of its fold, so that the models have seen neither."""
    folds = [[pair for pair in pairs if pair.fold == fold] for fold in range(FOLDS)]
    return [pair._replace(target=fold[index - 1].target) for fold in folds for index, pair in enumerate(fold)]


def _spoiled(pairs: Sequence[Sides]) -> Iterator[tuple[str, list[Sides]]]:
    draw = random.Random(1)
    yield "truncated", [pair._replace(source=_cut_short(pair.source, draw)) for pair in pairs]
    yield "truncated", [pair._replace(target=_cut_short(pair.target, draw)) for pair in pairs]
    yield "misaligned", _shuffled(sorted(pairs, key=lambda pair: len(pair.target.text)))
    yield "misaligned", _shuffled(pairs)


class Judge:
    def __init__(self, sample: Sequence[Sides]) -> None:
        """The sample is in random order, without duplicates."""
        full = [pair for pair in sample if pair.source.letters and pair.target.letters] or [Sides.of("a", "b")]
        self._longest = max(_LONG, 5 * median(max(len(pair.source.text), len(pair.target.text)) for pair in full))
        self._usual_ratio = median(len(pair.target.text) / len(pair.source.text) for pair in full)
        usual = [similarity(one.letters, other.letters) for one, other, _ in full[:1000] if one.text != other.text]
        # Between close languages, or where a model is to restore punctuation, a good pair is a near-copy.
        self._sides_are_alike = len(usual) >= _MIN_ALIKE and median(usual) > 65
        sample = [pair for pair in sample if not self._plain_fault(pair)]
        self._spelling = Spelling(sample)
        if margins := self._spelling.margins(sample):
            sample = [pair for pair, margin in zip(sample, np.minimum(*margins.values()), strict=True) if margin >= 0]
        self._lexicon = Lexicon(sample)
        self._mixtures: list[tuple[str, Mixture]] = []
        if len(compared := sample[:_COMPARED]) >= _MIN_COMPARED:
            real = self._features(compared)
            for fault, pairs in _spoiled(compared):
                self._mixtures.append((fault, Mixture(real, self._features(pairs), is_plain=fault == "truncated")))

    def _plain_fault(self, pair: Sides) -> str:
        source, target, _ = pair
        if not (source.text and target.text):
            return "empty"
        if max(len(source.text), len(target.text)) > self._longest:
            return "too long"
        if _is_junk(source) or _is_junk(target):
            return "junk"
        is_near_copy = similarity(source.letters, target.letters, score_cutoff=_NEAR_COPY) and not self._sides_are_alike
        return "copy" if is_near_copy or source.text == target.text else ""

    def _mismatch(self, pair: Sides) -> str:
        """What needs no model to see, where the models have found nothing."""
        shared, *alone = pair.number_counts()
        if min(alone) and sum(alone) >= shared:
            return "numbers disagree"
        shorter, longer = sorted([len(pair.source.text) * self._usual_ratio, len(pair.target.text)])
        return "truncated" if longer > _MAX_LENGTH_RATIO * shorter + 30 else ""

    def _shape(self, pair: Sides) -> list[float]:
        source, target, _ = pair
        ratio = math.log((len(target.text) + 1) / (len(source.text) * self._usual_ratio + 1))
        weight = math.log(len(source.text) + len(target.text))
        ends, (shared, *alone) = (_end(source), _end(target)), pair.number_counts()
        commas = abs(source.text.count(",") - target.text.count(","))
        return [
            *(ratio, abs(ratio), ratio * weight, abs(ratio) * weight, weight),
            *(not ends[0], not ends[1], not any(ends), all(ends) and ends[0] != ends[1]),
            *(min(shared, 2), min(alone[0], 2), min(alone[1], 2), min(commas, 3) / weight),
        ]

    def _features(self, pairs: Sequence[Sides]) -> np.ndarray:
        return np.hstack([self._lexicon.evidence(pairs), np.array(list(map(self._shape, pairs)))])

    def _learned(self, pairs: Sequence[Sides]) -> Iterator[tuple[str, float]]:
        features = self._features(pairs)
        # With too little to learn from, the shared words and the lengths only rank the pairs.
        margins = [*self._spelling.margins(pairs).items()]
        fits = [(fault, mixture.log_odds(features)) for fault, mixture in self._mixtures]
        fits = fits or [("", _SOFTNESS * np.exp(features[:, 1] / 2 - features[:, 9]))]
        table = np.column_stack([margin for _, margin in margins + fits])
        scores = 1 / (1 + np.exp(-np.clip(table.min(axis=1) / _SOFTNESS, -30, 30)))
        faults = [fault for fault, _ in margins + fits]
        for row, score in zip(table.tolist(), scores.tolist(), strict=True):
            named = next((index for index in range(len(margins)) if row[index] < 0), row.index(min(row)))
            yield faults[named] if row[named] < 0 else "", score

    def verdicts(self, pairs: Sequence[Sides]) -> Iterator[tuple[str, float]]:
        """Each pair's fault, or "", and its score from 0 to 1. Exactly those with a fault are under a half."""
        faults = list(map(self._plain_fault, pairs))
        sound = [pair for pair, fault in zip(pairs, faults, strict=True) if not fault]
        learned = self._learned(sound)
        for pair, fault in zip(pairs, faults, strict=True):
            if fault:
                yield fault, 0.0
                continue
            fault, score = next(learned)
            mismatch = self._mismatch(pair)
            yield fault or mismatch, score / 2 if mismatch else score
