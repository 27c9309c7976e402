"""Words as the report counts them, and how often training saw each."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import regex

from orchestrator.files import stored_lines, write_lines

_UNSPACED = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"(?:{_LETTER}[\p{{M}}\u200c\u200d]*(?:['’](?={_LETTER}))?)+|\p{{L}}\p{{M}}*", regex.VERSION1)


def words(line: str) -> list[str]:
    """The line's words without punctuation. In a script without spaces, each character counts as a word."""
    if line.isascii() and line.replace(" ", "").isalnum():
        return line.split()
    return _WORD.findall(line)


def write_frequencies(path: Path, training: Iterable[str], scored: Iterable[str]) -> None:
    """Count, in the training data's target side, the words of the scored hypotheses and references."""
    wanted = {word for line in scored for word in words(line)}
    counts = Counter(word for line in training for word in words(line) if word in wanted)
    write_lines(path, (f"{word}\t{count}" for word, count in sorted(counts.items())))


def read_frequencies(path: Path) -> dict[str, int]:
    """A word that is not listed was never seen."""
    return {word: int(count) for word, _, count in (line.rpartition("\t") for line in stored_lines(path))}
