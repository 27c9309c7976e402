"""A transliterator in use: what passes through it, and the chance that its spelling is right."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.specs.base import Spec
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Numbered, Oddities, Translation, combined

_WORD = re.compile(r"[^\s\d!-&(-/:-@\[-`{-~–—·・]+")
_NUMBER = r"[^\w\s]*\d[\d\W]*"  # or a date, with the punctuation around it
_ROMAN_NUMERAL = re.compile("[IVX]+")
_RAREST_SCRIPT = 0.05  # as a share of the words
_FEWEST_CANDIDATES = 2
Features = tuple[float, float, float]


class Calibration(Spec):
    """What the dev names of one language showed. The defaults are for a model that was exported without them."""

    scripts: tuple[str, ...] = ()  # those of its input, as Unicode's names of letters begin
    weights: Features = (0.0, 1.0, 0.0)  # of a logistic regression on `_features`


def _script(word: str) -> str:
    scripts = Counter(unicodedata.name(each, "?").split()[0].split("-")[0] for each in word if each.isalpha())
    return scripts.most_common(1)[0][0] if scripts else ""


def _features(beam: list[Translation]) -> Features:
    """A constant, the log odds of the best candidate against the others in the beam, and its log probability."""
    best = beam[0].score
    others = sum(math.exp(each.score - best) for each in beam[1:]) or 1 - math.exp(min(0, best))
    return 1.0, -math.log(max(others, 1e-4)), max(best, -20.0)


@dataclass(frozen=True)
class Speller:
    """Transliterates as a LineTranslator does. Its candidates are in the order of their probability."""

    model: LineTranslator
    calibration: Calibration

    def _is_foreign(self, word: str) -> bool:
        if not (script := _script(word)):
            return False
        if self.calibration.scripts:
            return script not in self.calibration.scripts
        letters = [each for each in word if each.isalpha()]
        return 2 * sum(map(self.model.can_read, letters)) < len(letters)

    def _parts(self, name: str) -> tuple[list[str], bool]:
        """What is spelled at the even places, and what passes through at the odd ones. Is any in a wrong script?"""
        foreign = [word for word in _WORD.findall(name) if self._is_foreign(word)]
        kept = "|".join([*(rf"(?<![^\W\d]){re.escape(word)}(?![^\W\d])" for word in foreign), _NUMBER])
        return re.split(rf"([\s,(-]*(?:(?:{kept})\W*)+)", name), not all(map(_ROMAN_NUMERAL.fullmatch, foreign))

    def _beams(self, names: Numbered, oddities: Oddities, count: int) -> list[list[Translation]]:
        cut = [(number, *self._parts(name)) for number, name in names]
        oddities.wrong_script += [number for number, _, is_foreign in cut if is_foreign]
        asked = [(number, part) for number, parts, _ in cut for part in parts[::2] if _script(part)]
        spelled = iter(self.model.translate(asked, oddities, count))

        def beam(parts: list[str]) -> list[Translation]:
            options = [
                sorted(next(spelled), key=lambda each: -each.score)
                if index % 2 == 0 and _script(part)
                else [Translation(part, 0.0, 1.0)]
                for index, part in enumerate(parts)
            ]
            distinct: dict[str, Translation] = {}
            for each in combined(options, "".join, count):
                distinct.setdefault(each.text, each)
            return list(distinct.values())

        return [beam(parts) for _, parts, _ in cut]

    @property
    def _width(self) -> int:
        return max(self.model.search.beam_size, _FEWEST_CANDIDATES)

    def _with_confidence(self, beam: list[Translation]) -> list[Translation]:
        best, *others = beam
        if not best.score and not others:  # there was nothing to spell
            return beam
        odds = sum(map(float.__mul__, self.calibration.weights, _features(beam[: self._width])))
        chance = (1 + math.tanh(odds / 2)) / 2
        shares = [math.exp(each.score - best.score) for each in others]
        scale = min(chance, (1 - chance) / (sum(shares) or 1))
        return [
            each._replace(confidence=c) for each, c in zip(beam, [chance, *(scale * s for s in shares)], strict=True)
        ]

    def translate(self, names: Numbered, oddities: Oddities, n_best: int = 1) -> list[list[Translation]]:
        beams = map(self._with_confidence, self._beams(names, oddities, max(n_best, self._width)))
        foreign = set(oddities.wrong_script)
        return [
            [each._replace(confidence=0.0) if number in foreign else each for each in beam[:n_best]]
            for (number, _), beam in zip(names, beams, strict=True)
        ]

    def calibrated(self, names: Sequence[str], spellings: Sequence[str]) -> Calibration:
        """From names that the model was not trained on. Few of them move the weights only a little."""
        import numpy as np

        scripts = Counter(filter(None, (_script(word) for name in names for word in _WORD.findall(name))))
        beams = self._beams(list(enumerate(names)), Oddities(), self._width)
        features = np.array(list(map(_features, beams))).reshape(-1, 3)
        right = np.array([beam[0].text.lower() == known.lower() for beam, known in zip(beams, spellings, strict=True)])
        prior, weights = np.array(Calibration().weights), np.zeros(3)
        for _ in range(25):  # Newton's method
            chances = (1 + np.tanh(features @ weights / 2)) / 2
            curvature = (features.T * chances * (1 - chances)) @ features + np.eye(3)
            weights -= np.linalg.solve(curvature, features.T @ (chances - right) + weights - prior)
        usual = [script for script, count in scripts.most_common() if count >= _RAREST_SCRIPT * scripts.total()]
        return Calibration.model_validate({"scripts": usual, "weights": weights.round(4).tolist()})
