"""Text in two languages: two files, a table, or markup."""

import glob
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar

from orchestrator.corpora.corpus import Entry, Pair
from orchestrator.corpora.formats import columns, markup
from orchestrator.corpora.formats.tables import TABLE_SUFFIXES, DataTable, open_table
from orchestrator.errors import OrchestratorError
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language
from orchestrator.text.lines import raw_lines, read_lines
from orchestrator.text.packed import PACKED_SUFFIXES, plain_suffix

T = TypeVar("T")
_SIDES = (".{}", ".{}.xml", ".{}.sgm", "-src.{}.sgm", "-ref.{}.sgm", ".{}.txt")
_PACKED = "|".join(map(re.escape, PACKED_SUFFIXES))
_ENDING = rf"(?:-src|-ref)?\.(?P<code>{{}})(?:\.xml|\.sgm|\.txt)?(?:{_PACKED})?$"
_ANY_CODE = r"(?!(?:gz|xz|[tc]sv|txt|xml|sgm|tmx|xlf|zip|tar|tgz|log|md|ids)\b)[a-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*"
_PART_NAMES = {"train": ["train"], "dev": ["dev", "val", "valid", "validation"], "test": ["test"]}
_ATTRIBUTION = re.compile(r"CC[- ]?(BY|0)|tatoeba\.org", re.I)


def _side(prefix: str, code: str) -> Path | None:
    names = (prefix + side.format(code) + packed for side in _SIDES for packed in ("", *PACKED_SUFFIXES))
    return next((Path(name) for name in names if Path(name).is_file()), None)


def _endings(prefix: str) -> list[str]:
    return [name[len(prefix) :] for name in sorted(glob.glob(f"{glob.escape(prefix)}[.-]*"))]


def _codes_beside(prefix: str) -> list[str]:
    matches = (re.match(_ENDING.format(_ANY_CODE), ending) for ending in _endings(prefix))
    return list(dict.fromkeys(match["code"] for match in matches if match))


def _references(prefix: str, code: str) -> list[Path]:
    """PREFIX.ref1.CODE and so on, by number."""
    numbers = {match[1] for ending in _endings(prefix) if (match := re.match(r"\.ref([0-9]+)\.", ending))}
    return list(filter(None, (_side(f"{prefix}.ref{number}", code) for number in sorted(numbers, key=int))))


def _sets_in(folder: Path, direction: Direction) -> list[str]:
    """The names of a folder's tables and prefixes. A folder that is a prefix too counts as the prefix."""
    if not folder.is_dir() or _side(str(folder), direction.source):
        return []
    ending = re.compile(_ENDING.format("|".join([_ANY_CODE, *map(re.escape, direction)])))
    files = [path for path in folder.glob("[!.]*") if not re.search(r"\.ref\d+\.", path.name)]
    tables = {path.name for path in files if plain_suffix(path) in TABLE_SUFFIXES}
    prefixes = {ending.sub("", path.name) for path in files if ending.search(path.name) and path.name not in tables}
    return sorted(tables | prefixes)


def part_path(folder: Path, part: str, direction: Direction) -> Path | None:
    """The table or prefix under which a folder keeps its train, dev or test part, such as val or test_2016."""
    usual = _PART_NAMES.get(part, [])
    found = [name for name in _sets_in(folder, direction) if re.split(r"[-_.\d]", name)[0] in usual]
    found = [name for name in found if name.partition(".")[0] in usual] or found
    if len(found) > 1:
        raise OrchestratorError(f"{folder} has several {part} sets: {', '.join(found)}. Name the one to use.")
    return folder / found[0] if found else None


def _prefix_of(path: Path, direction: Direction) -> str | None:
    """The prefix, if the path is one or is one side's file, and None if it is a table."""
    if not path.is_file():
        return str(path)
    if side := re.search(_ENDING.format("|".join(map(re.escape, direction))), str(path)):
        return str(path)[: side.start()]
    if side := re.search(_ENDING.format(_ANY_CODE), str(path)):
        prefix = str(path)[: side.start()]
        if len(_codes_beside(prefix)) > 1 and not any("\t" in line for line in islice(raw_lines(path), 20)):
            return prefix
    return None


def find_files(path: Path, direction: Direction, part: str) -> list[Path]:
    """One table, or the source's file, the target's and, except for training, those of further references.

    path may be the table, the files' prefix, either of the files, or a folder with train, dev and test in it.
    """
    path = part_path(path, part, direction) or path
    if sets := _sets_in(path, direction):
        if len(sets) > 1:
            raise OrchestratorError(f"{path} has no {part} set. Name one of those in it: {', '.join(sets[:20])}.")
        path /= sets[0]
    prefix = _prefix_of(path, direction)
    if prefix is None:
        return [path]
    source, target = (_side(prefix, code) for code in direction)
    if source and source == target:
        raise OrchestratorError(f"{source} would be both sides. Give source and target different codes.")
    references = _references(prefix, direction.target)
    if not target and references:
        target, *references = references
    if source and target:
        return [source, target] if part == "train" else [source, target, *references]
    codes = _codes_beside(prefix)
    hint = f" The languages found are {', '.join(codes)}: set source and target to match." if codes[1:] else ""
    if found := source or target:
        missing = direction.target if source else direction.source
        raise OrchestratorError(f"{found} has no other side: {prefix}.{missing} is missing.{hint}")
    if codes and not hint:
        hint = f" The only language found is {codes[0]}."
    raise OrchestratorError(
        f"Found neither a table {path} nor the files {prefix}.{direction.source} and {prefix}.{direction.target}.{hint}"
    )


def _aligned(sides: Sequence[Iterable[T]], files: list[Path]) -> Iterator[tuple[T, ...]]:
    rows = zip_longest(*sides)
    for count, row in enumerate(rows):
        if None in row:
            left = Counter(side for later in chain([row], rows) for side, line in enumerate(later) if line is not None)
            counts = [count + left[side] for side in range(len(row))]
            other = next(index for index, total in enumerate(counts) if total != counts[0])
            raise OrchestratorError(
                f"{files[0]} has {counts[0]:,} lines and {files[other]} has {counts[other]:,}. The two sides must "
                "match line for line: look for a lost or added line."
            )
        yield row


def _side_cells(header: list[str], direction: Direction) -> tuple[list[str], list[str]]:
    sources, targets = columns.source_cells(header, direction.source), columns.target_cells(header, direction.target)
    return (sources, targets) if sources != targets else (sources, [])


def _open_table(path: Path, direction: Direction) -> DataTable:
    """A header that lacks our languages is found too, so that it is refused and not trained on."""

    def is_other_header(cells: list[str]) -> bool:
        named = set(filter(None, cells))
        in_place = any(map(columns.names_language, cells, direction))
        short = all(re.fullmatch(r"[^.!?]{1,30}", cell) for cell in named)
        return len(named) > 1 and (all(map(columns.is_heading, named)) or (in_place and short))

    table = open_table(path, lambda cells: all(_side_cells(cells, direction)), direction)
    return table if table.header else open_table(path, is_other_header, direction, first_only=True)


def is_plain_text(path: Path, direction: Direction) -> bool:
    """Whether a file has one text on each line, and is no table."""
    table = open_table(path, lambda cells: all(_side_cells(cells, direction)), direction)
    separator = re.compile("[\t,;]" if table.separator == "," else "\t")
    return not (table.header or table.sheet or any(map(separator.search, raw_lines(path))))


def _unheaded_columns(table: DataTable) -> tuple[int, int, int]:
    """The source's column, the target's, and the width. Tatoeba adds an attribution, or each sentence's number."""
    start = [row for _, row in islice(table.body(), 20) if any(row)]
    if start and all(len(row) > 2 and _ATTRIBUTION.search(row[2]) for row in start):
        return 0, 1, 3
    if start and all(len(row) > 3 and row[0].isdecimal() and row[2].isdecimal() for row in start):
        return 1, 3, 4
    return 0, 1, 2


def _table_entries(path: Path, direction: Direction, backward: bool, warnings: list[str]) -> Iterator[Entry]:
    written = direction.reversed() if backward else direction
    layout = f"Expected two columns, '{written.source}' then '{written.target}', or a header that names them."
    table, references, width = _open_table(path, written), [], 0
    if header := table.header:
        advice = f" If this is an entry, put the header '{written.source}', '{written.target}' above it."
        first, second = map(table.language_column, _side_cells(header, written), written, [advice] * 2)
        numbered = map(header.index, columns.reference_cells(header, direction.target, unnamed=not backward))
        references = [index for index in numbered if index not in (first, second)]
        all_references = map(header.index, columns.reference_cells(header, written.target))
        warnings += table.unused_warnings([first, second, *all_references])
    else:
        first, second, width = _unheaded_columns(table)
    source, target = (second, first) if backward else (first, second)
    for _, row in table.rows(layout, [source, target, *references], width):
        yield Entry(Pair(row[source], row[target]), tuple(row[index] for index in references))


def _markup_entries(files: list[Path]) -> Iterator[Entry]:
    rows = list(_aligned([markup.segments(file) for file in files], files))
    for number, row in enumerate(rows, 1):
        talks, (source, target, *references) = zip(*row, strict=True)
        for file, talk in zip(files, talks, strict=True):
            if talk != talks[0]:
                raise OrchestratorError(
                    f"Segment {number} is in document '{talks[0]}' in {files[0]} and '{talk}' in {file}. "
                    "Both sides must hold the same documents in the same order."
                )
        yield Entry(Pair(source, target, talks[0]), tuple(references))


def read_entries(
    files: list[Path],
    direction: Direction,
    backward: bool,
    warnings: list[str],
    lines: Callable[[Path], Iterable[str]] = read_lines,
) -> Iterator[Entry]:
    """The entries of what find_files found. warnings grows as they are read.

    backward says that a table that does not name its languages has the direction's target first. lines reads
    each of two plain files.
    """
    if len(files) == 1:
        return _table_entries(files[0], direction, backward, warnings)
    if plain_suffix(files[0]) in (".xml", ".sgm"):
        return _markup_entries(files)
    read = markup.tagged_lines if ".tags." in files[0].name else lines
    return (Entry(Pair(row[0], row[1]), row[2:]) for row in _aligned(list(map(read, files)), files))


def looks_swapped(sample: list[Pair], direction: Direction) -> bool:
    """Whether each language's commonest words are mostly on the wrong side. With no such words known, it is not."""
    sides = [" ".join(pair[side] for pair in sample).lower().split() for side in (0, 1)]
    verdicts = []
    for code, (own, other) in zip(direction, (sides, sides[::-1]), strict=True):
        if common := {word for word in language(code).function_words.split() if len(word) > 1}:
            at_home, abroad = (sum(word in common for word in words) / max(len(words), 1) for words in (own, other))
            verdicts.append(abroad > max(0.03, 4 * at_home))
    return bool(verdicts) and all(verdicts)
