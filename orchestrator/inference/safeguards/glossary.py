"""A glossary: which of its terms a sentence has, and whether a translation has them too, inflected or not."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from orchestrator.corpora.formats.columns import language_cells, side_cells
from orchestrator.corpora.formats.tables import open_table
from orchestrator.errors import OrchestratorError
from orchestrator.inference.safeguards.spans import HIDDEN
from orchestrator.messages import some
from orchestrator.text.direction import Direction
from orchestrator.text.languages import UNSPACED, language_name

_WORD = re.compile(
    rf"{UNSPACED}|(?:(?!{UNSPACED}|{HIDDEN})[^\s!-/:-@\[-`{{-~¡-¿\u2010-\u205e\u3000-\u303f\uff01-\uff0f])+"
)
_LONGEST_ENDING = 3
_SHORTEST_STEM = 4  # a shorter one is found inside too many other words


@cache
def _stemmer(lang: str) -> Callable[[str], str]:
    """Without a stemmer for the language, a long word's last letter is taken for its ending."""
    from nltk.stem.snowball import SnowballStemmer

    if (name := language_name(lang).lower()) in SnowballStemmer.languages:
        return lru_cache(1 << 16)(SnowballStemmer(name).stem)
    return lambda word: word[:-1] if len(word) > _SHORTEST_STEM else word


def _folded(text: str) -> str:
    """Without case and without the accents that inflection changes."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))


@lru_cache(maxsize=4096)
def _inflected(term: str, lang: str) -> re.Pattern[str]:
    """A pattern for folded text. A long stem may have a prefix, or be part of a compound."""
    patterns = []
    for word in _WORD.findall(term):
        stem, whole = _folded(_stemmer(lang)(word.lower())), _folded(word)
        stem = re.sub(rf"(?<=.{{{_SHORTEST_STEM + 1}}})[aeiou]$", "", stem)  # an ending often takes its place
        if re.match(UNSPACED, word):
            patterns.append(re.escape(whole))
        elif len(whole) < _SHORTEST_STEM:
            patterns.append(rf"(?<![a-z]){re.escape(whole)}[a-z]{{0,2}}(?![a-z])")
        else:
            start = "" if len(stem) >= _SHORTEST_STEM else r"\b"
            patterns.append(rf"(?:{re.escape(whole)}\w*|{start}{re.escape(stem)}\w{{0,{_LONGEST_ENDING}}}\b)")
    return re.compile(r"\W*".join(patterns))


class Term(NamedTuple):
    """A term where it stands in a sentence."""

    start: int
    end: int
    targets: list[str]  # any of them will do
    lang: str

    @property
    def written(self) -> str:
        return self.targets[0]

    def is_in(self, output: str) -> bool:
        return any(_inflected(target, self.lang).search(_folded(output)) for target in self.targets)


class Glossary:
    def __init__(self, entries: Iterable[tuple[str, str]], direction: Direction) -> None:
        self._direction, self._stem = direction, _stemmer(direction.source)
        self._targets: dict[str, list[str]] = defaultdict(list)
        for source, target in entries:
            if _WORD.search(source) and _WORD.search(target):
                self._targets[source].append(target)
        self._by_first_word: dict[str, list[str]] = defaultdict(list)
        for source in sorted(self._targets, key=len, reverse=True):
            self._by_first_word[self._stem(_WORD.findall(source)[0].lower())].append(source)

    def _fits(self, word: str, own: str) -> bool:
        """A term with a capital needs it in the text. A word may have a short ending, such as a plural's."""
        if not own.islower() and word[: len(own)] not in (own, own.upper()):
            return False
        word, own = word.lower(), own.lower()
        has_ending = len(own) >= _SHORTEST_STEM and 0 < len(word) - len(own) <= 2 and word.startswith(own[:-1])
        return word == own or (has_ending and self._stem(word) == self._stem(own))

    def terms_in(self, sentence: str) -> list[Term]:
        """From left to right. Of two that overlap, the longer counts."""
        words, terms = list(_WORD.finditer(sentence)), list[Term]()
        for index, first in enumerate(words):
            if terms and first.start() < terms[-1].end:
                continue
            for source in self._by_first_word.get(self._stem(first[0].lower()), ()):
                own = _WORD.findall(source)
                there = words[index : index + len(own)]
                if len(there) == len(own) and all(map(self._fits, (word[0] for word in there), own)):
                    end = there[-1].end()
                    is_unbroken = set(_WORD.sub("", sentence[first.start() : end])) <= {*source, " ", "-", "'"}
                    if is_unbroken and sentence.startswith(tail := source.rpartition(own[-1])[2], end):  # as in C++
                        terms.append(
                            Term(first.start(), end + len(tail), self._targets[source], self._direction.target)
                        )
                        break
        return terms


def read_glossaries(path: Path, directions: Collection[Direction]) -> dict[Direction, Glossary]:
    """From a table with a column for each language: one for each of the directions that it covers."""
    codes = sorted({code for direction in directions for code in direction})

    def covered(header: list[str]) -> dict[Direction, list[list[str]]]:
        named = {code: language_cells(header, code) for code in codes}
        sides = [side_cells(header, side) if len(directions) == 1 else [] for side in ("source", "target")]
        cells = {each: [named[each.source] or sides[0], named[each.target] or sides[1]] for each in directions}
        return {direction: both for direction, both in cells.items() if all(both)}

    table = open_table(path, lambda header: bool(covered(header)), codes)
    if not (found := covered(table.header or [])):
        raise OrchestratorError(f"{path}: a glossary needs a header that names its languages: {some(codes)}.")

    def entries(cells: list[list[str]]) -> Iterator[tuple[str, str]]:
        source, target = (table.column(*names) or 0 for names in cells)
        return ((row[source], row[target]) for _, row in table.rows("Quote such a cell.", [source, target]))

    return {direction: Glossary(entries(cells), direction) for direction, cells in found.items()}
