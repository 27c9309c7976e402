"""Copies of training pairs in forms that corpora seldom have: in capitals, and with a placeholder for a word."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

import regex

from orchestrator.corpora.corpus import Pair
from orchestrator.inference.safeguards.stand_ins import STAND_IN_NAMES, STAND_IN_NUMBERS
from orchestrator.specs.opennmt import TextSpec
from orchestrator.text.direction import Direction
from orchestrator.text.languages import UNSPACED, language

_WORD = regex.compile(rf"(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}])+")
_MOST_WORDS = 40  # of a side, since each is counted with every word of the other
_FEWEST_MEETINGS, _LEAST_DICE = 3, 0.5
_COMMON = 0.1  # a word in more of the lines than this is grammar, for which no placeholder stands
_MOST_PLACEHOLDERS = 3


def _translations(pairs: Iterable[Pair]) -> dict[str, str]:
    """The source words that mostly come with one target word, by Dice's coefficient."""
    sources, targets, together, lines = Counter[str](), Counter[str](), Counter[tuple[str, str]](), 0
    for pair in pairs:
        words, others = (dict.fromkeys(_WORD.findall(line)[:_MOST_WORDS]).keys() for line in pair[:2])
        sources.update(words)
        targets.update(others)
        together.update(product(words, others))
        lines += 1
    ranked = sorted(
        (2 * count / (sources[word] + targets[other]), word, other)
        for (word, other), count in together.items()
        if count >= _FEWEST_MEETINGS and sources[word] <= _COMMON * lines
    )
    return {word: other for dice, word, other in ranked if dice >= _LEAST_DICE}


def _upper(line: str, lang: str) -> str:
    return (line.replace("i", "İ") if language(lang).dotless_i else line).upper()


class Copies:
    """Of the pairs of one corpus. `sample` shows which of its words translate each other."""

    def __init__(self, spec: TextSpec, direction: Direction, sample: Iterable[Pair]) -> None:
        self._spec, self._direction, self._draw = spec, direction, random.Random(1)
        self._translations = _translations(sample) if spec.placeholder_copies else {}

    def _with_placeholders(self, pair: Pair) -> Pair:
        """They stand for words that each side has once: names, numbers, and words with a steady translation."""
        draw, (sources, targets) = self._draw, (Counter(_WORD.findall(line)) for line in pair[:2])
        others = {word: self._translations.get(word, word) for word, count in sources.items() if count == 1}
        words = list({other: word for word, other in others.items() if targets[other] == 1}.values())
        words = draw.sample(words, min(len(words), draw.randint(1, _MOST_PLACEHOLDERS)))
        names, numbers = (draw.sample(each, _MOST_PLACEHOLDERS) for each in (STAND_IN_NAMES, STAND_IN_NUMBERS))
        new = {word: (numbers if word.isdigit() or draw.random() < 0.2 else names).pop() for word in words}
        if not new:  # as in a script without spaces
            frame = draw.choice(["{0} {1}", "{1} {0}"])
            return Pair(frame.format(names[0], pair.source), frame.format(names[0], pair.target))

        def swapped(line: str, swaps: dict[str, str]) -> str:
            return str(_WORD.sub(lambda word: swaps.get(word[0], word[0]), line))

        return Pair(swapped(pair.source, new), swapped(pair.target, {others[word]: new[word] for word in new}))

    def of(self, pair: Pair) -> Iterator[Pair]:
        if not (pair.source and pair.target):
            return
        # A source without case could not tell the model to write capitals.
        if self._draw.random() < self._spec.capital_copies and pair.source.upper() != pair.source:
            yield Pair(_upper(pair.source, self._direction.source), _upper(pair.target, self._direction.target))
        if self._draw.random() < self._spec.placeholder_copies:
            yield self._with_placeholders(pair)
