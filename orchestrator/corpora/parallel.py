"""English-German text: two files, a table, or markup."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from orchestrator.corpora import markup
from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.tables import open_table, table_suffix
from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import read_lines

T = TypeVar("T")
ENGLISH, GERMAN = ("en", "english", "englisch"), ("de", "german", "deutsch")
_LAYOUT = "Expected two columns, English then German, or a header that names 'en' and 'de'."
_SIDES = (".{}", ".{}.xml", ".{}.sgm", "-src.{}.sgm", "-ref.{}.sgm", ".{}.txt")
_ONE_SIDE = re.compile(r"(-src|-ref)?\.(en|de)(\.xml|\.sgm|\.txt)?(\.gz)?$")


def _side(prefix: str, language: str) -> Path | None:
    names = (prefix + side.format(language) + packed for side in _SIDES for packed in ("", ".gz"))
    return next((Path(name) for name in names if Path(name).is_file()), None)


def find_files(path: Path) -> list[Path]:
    """One table, or the English and the German file. path may be their prefix, or either of them."""
    if path.is_file() and not _ONE_SIDE.search(path.name):
        return [path]
    prefix = _ONE_SIDE.sub("", str(path)) if path.is_file() else str(path)
    english, german = _side(prefix, "en"), _side(prefix, "de")
    if english and german:
        return [english, german]
    if found := english or german:
        raise OrchestratorError(f"{found} has no other side: {prefix}.{'de' if english else 'en'} is missing.")
    raise OrchestratorError(f"Found neither a table {path} nor the files {path}.en and {path}.de.")


def _aligned(english: Iterable[T], german: Iterable[T], files: list[Path]) -> Iterator[tuple[T, T]]:
    both = zip_longest(english, german)
    for count, (ours, theirs) in enumerate(both):
        if ours is None or theirs is None:
            longer = count + 1 + sum(1 for _ in both)
            counts = (count, longer) if ours is None else (longer, count)
            raise OrchestratorError(
                f"{files[0]} has {counts[0]:,} lines and {files[1]} has {counts[1]:,}. The two sides must "
                "match line for line: look for a lost or added line."
            )
        yield ours, theirs


def _table_pairs(path: Path) -> Iterator[Pair]:
    sources, targets = (*ENGLISH, "source", "src"), (*GERMAN, "target", "tgt")
    table = open_table(path, lambda cells: bool(set(sources) & set(cells) and set(targets) & set(cells)))
    english, german = (table.column(*sources), table.column(*targets)) if table.header else (0, 1)
    assert english is not None and german is not None
    return (Pair(row[english], row[german]) for _, row in table.rows(_LAYOUT))


def _markup_pairs(files: list[Path]) -> Iterator[Pair]:
    both = list(_aligned(markup.segments(files[0]), markup.segments(files[1]), files))
    for number, ((talk, source), (other_talk, target)) in enumerate(both, 1):
        if talk != other_talk:
            raise OrchestratorError(
                f"Segment {number} is in document '{talk}' in {files[0]} and '{other_talk}' in {files[1]}. "
                "Both sides must hold the same documents in the same order."
            )
        yield Pair(source, target, talk)


def read_pairs(files: list[Path]) -> Iterator[Pair]:
    if len(files) == 1:
        return _table_pairs(files[0])
    if table_suffix(files[0]) in (".xml", ".sgm"):
        return _markup_pairs(files)
    read = markup.tagged_lines if ".tags." in files[0].name else read_lines
    return (Pair(source, target) for source, target in _aligned(read(files[0]), read(files[1]), files))


def looks_swapped(sample: list[Pair]) -> bool:
    def germanness(lines: Iterable[str]) -> int:
        words = " ".join(lines).lower().split()
        german = sum(words.count(word) for word in ("der", "und", "ist", "ein", "eine", "nicht", "ich", "das"))
        return german - sum(words.count(word) for word in ("the", "and", "is", "a", "not", "of", "i", "you"))

    return germanness(pair.source for pair in sample) > 0 > germanness(pair.target for pair in sample)
