"""A pair taken apart once, for all the checks."""

import re
import zlib
from collections import Counter
from typing import NamedTuple

from orchestrator.text.languages import UNSPACED
from orchestrator.text.matching import plain

FOLDS = 5  # a pair is judged by models that learned from the other folds, so that it cannot vouch for itself
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
_DIGITS = re.compile("[0-9]+")
_UNSPACED = re.compile(UNSPACED)
_THOUSANDS = re.compile(r"(?<=\d)[ ,.'’](?=\d{3}(?!\d))")
# The two numbers of one hour, on the 12-hour and the 24-hour clock.
_HOURS = {frozenset((str(hour).strip("0"), str(hour + 12).strip("0"))) for hour in range(1, 12)} - {frozenset("12")}


class Side(NamedTuple):
    text: str
    words: list[str]  # in lower case, without numbers and addresses. In an unspaced script, each letter is one
    letters: str
    numbers: list[str]

    @classmethod
    def of(cls, text: str) -> "Side":
        prose = _ADDRESS.sub(" ", text) if "://" in text or "www." in text else text
        bare, numbers = plain(prose), []
        if _DIGITS.search(bare):
            # Without their zeros, 05 is 5, and 1.5 million is 150万.
            numbers = [digits.strip("0") for digits in _DIGITS.findall(plain(_THOUSANDS.sub("", prose)))]
            bare = _DIGITS.sub(" ", bare)
        words = (bare if bare.isascii() else _UNSPACED.sub(lambda letter: f" {letter[0]} ", bare)).split()
        return cls(text, words, "".join(words), list(filter(None, numbers)))


class Sides(NamedTuple):
    source: Side
    target: Side
    fold: int

    @classmethod
    def of(cls, source: str, target: str) -> "Sides":
        first = Side.of(source)
        return cls(first, Side.of(target), zlib.crc32(first.letters.encode()) % FOLDS)

    def identity(self) -> int:
        """Equal for near-duplicates. Numbers that are merely copied across make no new pair."""
        source, target, _ = self
        numbers = () if source.numbers == target.numbers else (*source.numbers, "", *target.numbers)
        return hash((source.letters, target.letters, *numbers))

    def number_counts(self) -> tuple[int, int, int]:
        """How many numbers both sides have, how many the source alone, and how many the target alone."""
        if self.source.numbers == self.target.numbers:
            return len(self.source.numbers), 0, 0
        sources, targets = Counter(self.source.numbers), Counter(self.target.numbers)
        own, other = list((sources - targets).elements()), list((targets - sources).elements())
        if sorted("".join(own).replace("0", "")) == sorted("".join(other).replace("0", "")) and len(own) != len(other):
            return len(self.source.numbers), 0, 0  # the same digits in other groups
        for number in own[:]:
            if hour := next((each for each in other if frozenset((number, each)) in _HOURS), None):
                own.remove(number)
                other.remove(hour)
        return len(self.source.numbers) - len(own), len(own), len(other)
