"""Errors like a recognizer's, for a translation model to learn to read past."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable

from orchestrator.text.names import consonants


class Mishearing:
    """Swaps a word for one with the same consonants, loses a short word, or hears a common one too many."""

    def __init__(self, words: Iterable[str], rate: float, draw: random.Random) -> None:
        self._rate, self._draw = rate, draw
        ranked = [word for word, _ in Counter(words).most_common(20_000)]
        self._common = ranked[:10]
        self._alike: dict[str, list[str]] = defaultdict(list)
        for word in ranked:
            self._alike[consonants(word)].append(word)

    def _misheard(self, word: str) -> list[str]:
        kind = self._draw.random()
        if kind < 0.15:
            return [word, self._draw.choice(self._common)]
        if kind < 0.5 and len(word) <= 3:
            return []
        return [self._draw.choice(self._alike[consonants(word)][:8] or [word])]

    def __call__(self, line: str) -> str:
        heard = (self._misheard(word) if self._draw.random() < self._rate else [word] for word in line.split())
        return " ".join(word for words in heard for word in words)
