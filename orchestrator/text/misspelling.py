"""Errors like those of a recognizer that writes letter by letter, and so makes words that do not exist."""

import random
from collections import defaultdict
from collections.abc import Iterable

from anyascii import anyascii


class Misspelling:
    """Swaps, loses and adds characters, and joins and splits words. Letters are drawn as often as `lines` has them."""

    def __init__(self, lines: Iterable[str], rate: float, draw: random.Random) -> None:
        self._rate, self._draw = rate, draw
        self._letters = [each for line in lines for each in line if not each.isspace()]
        self._alike: dict[str, list[str]] = defaultdict(list)  # such as one vowel with its tones
        for letter in self._letters:
            self._alike[anyascii(letter)].append(letter)

    def _wrong(self, character: str) -> str:
        kind, choice = self._draw.random(), self._draw.choice
        if kind < 0.25 or character == " ":
            return ""
        if kind < 0.4:
            return character + choice([" ", character, choice(self._letters)])
        alike = choice(self._alike.get(anyascii(character), [character]))
        return choice(self._letters) if alike == character and kind > 0.7 else alike

    def __call__(self, line: str) -> str:
        # Some lines are heard nearly right, and some badly.
        rate = self._draw.uniform(0, 2 * self._rate)
        heard = "".join(self._wrong(each) if self._draw.random() < rate else each for each in line)
        return " ".join(heard.split()) or line
