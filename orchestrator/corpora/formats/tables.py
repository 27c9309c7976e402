"""Tables as spreadsheets, programs and people save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from orchestrator.corpora.formats import columns, records, workbooks
from orchestrator.corpora.formats.cells import Shown, Unusable
from orchestrator.errors import OrchestratorError
from orchestrator.messages import some
from orchestrator.text.lines import MAX_LINE_BYTES, clean, raw_lines
from orchestrator.text.packed import plain_suffix

Row = tuple[int, list[str]]  # with its line's number
IsHeader = Callable[[list[str]], bool]  # judges a row's cells, in lower case
HEADER_LINES = 20  # how far down a header may be
_MAX_LINES_IN_A_CELL = 20
_SEPARATORS = "\t,;"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
WORKBOOKS = (".xlsx", ".xlsm")
_RECORDS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], records.json_records),
    **dict.fromkeys([".xliff", ".xlf", ".sdlxliff"], records.xliff_records),
    ".tmx": records.tmx_records,
}
TABLE_SUFFIXES = (".tsv", ".csv", *WORKBOOKS, *_RECORDS)
# Text formats that are no tables. Binary ones are known by their first bytes.
_OTHER_FORMATS = {
    **dict.fromkeys([".srt", ".vtt", ".ass"], "a subtitle file"),
    **dict.fromkeys([".html", ".htm"], "a web page"),
    **dict.fromkeys([".xml", ".sgm"], "XML or SGML"),
    **dict.fromkeys([".yaml", ".yml"], "YAML"),
    **dict.fromkeys([".po", ".pot"], "a gettext catalog"),
    ".rtf": "a rich text document",
    ".textgrid": "a Praat TextGrid",
    ".eaf": "an ELAN file",
}

csv.field_size_limit(MAX_LINE_BYTES)


def has_own_structure(path: Path) -> bool:
    """Whether the file is in a format that makes no sense as lines of text."""
    return plain_suffix(path) in (*WORKBOOKS, *_RECORDS, ".eaf", ".textgrid")


def _lines(path: Path) -> Iterator[str]:
    for line in raw_lines(path):
        yield line.removeprefix("\ufeff").rstrip("\r").replace("\r", " ")


def _is_quoted(path: Path) -> bool:
    """Whether a spreadsheet quoted this tab-separated file. In a plain one, quotes belong to the text."""
    lines = _lines(path)
    for line in lines:
        continued = islice(lines, _MAX_LINES_IN_A_CELL)
        while line.count('"') % 2 and (following := next(continued, None)) is not None:
            line += following
        if '"' in line and not all(_QUOTED.fullmatch(cell) for cell in line.split("\t") if '"' in cell):
            return False
    return True


def _separated_rows(path: Path, separator: str, skipped: int) -> Iterator[Row]:
    literal = separator == "\t" and not _is_quoted(path)
    reader = csv.reader(
        (f"{line}\n" for line in islice(_lines(path), skipped, None)),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = skipped + 1
    try:
        for row in reader:
            yield line, row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise OrchestratorError(
            f"{path}, line {line}: a quoted cell is not closed properly ({error}). "
            "Quote the whole cell, and double each quote inside it."
        ) from None


@dataclass(frozen=True)
class DataTable:
    path: Path
    header: list[str]  # in lower case; empty if there is none
    header_line: int
    body: Callable[[], Iterator[Row]]  # the rows below the header, as they are
    separator: str | None = None  # of a text file
    warnings: list[str] = field(default_factory=list)  # on what was passed over
    sheet: str | None = None  # of a workbook

    def place(self, number: int) -> str:
        return f"{self.path}, {'row' if plain_suffix(self.path) in WORKBOOKS else 'line'} {number}"

    def error(self, problem: str, number: int | None = None) -> OrchestratorError:
        """A fault of the row with this number, or else of the header."""
        return OrchestratorError(f"{self.place(number or self.header_line)}: {problem}")

    def column(self, *names: str) -> int | None:
        """The index of the one column that has any of the names."""
        found = [index for index, name in enumerate(self.header) if name in names]
        if len(found) > 1:
            both = " and ".join(f"'{self.header[index]}'" for index in found[:2])
            raise self.error(f"two columns stand for '{names[0]}': {both}. Keep one.")
        return found[0] if found else None

    def language_column(self, names: list[str], code: str, advice: str = "") -> int:
        """Like column, for the text in a language that the table must have."""
        if (index := self.column(*names)) is None:
            raise self.error(f"the header has no column for '{code}'. {columns.found_languages(self.header)}{advice}")
        return index

    def rows(self, layout: str, used: Iterable[int | None], width: int = 2) -> Iterator[Row]:
        """The rows that are not empty, as wide as the header, or as `width` if there is none.

        Only the cells of the used columns are checked and cleaned.
        """
        width, indices = len(self.header) or width, {index for index in used if index is not None}
        for line, row in self.body():
            if not any(map(clean, filter(None, row))) or row == ["```"]:  # the end of a code fence, copied along
                continue
            beyond = (cell for cell in filter(None, row[width:]) if not isinstance(cell, Unusable))
            if any(map(clean, beyond)) or (len(row) == 1 and not self.header and self.separator):
                split = f" split by {self.separator!r}" if self.separator else ""
                raise self.error(f"{len(row)} column(s){split}, where {width} are expected. {layout}", line)
            cells = row[:width] + [""] * (width - len(row))
            for index in indices:
                if isinstance(cell := cells[index], Unusable):
                    raise self.error(cell, line)
                cells[index] = cell if isinstance(cell, Shown) else clean(cell)
            yield line, cells

    def unused_warnings(self, used: Sequence[int | None]) -> list[str]:
        """Warnings for all that is passed over and not understood."""
        unknown = [
            f"'{cell}'" if cell else f"number {index + 1}"
            for index, cell in enumerate(self.header)
            if index not in used and (cell or index) and not columns.is_understood(cell, self.header)
        ]
        warning = f"{self.path}: these columns are not understood, and are not used: {some(unknown, 10)}."
        return [*self.warnings, warning] if unknown else self.warnings


def _headings(row: Iterable[str]) -> list[str]:
    cells = [clean(cell).strip('"').strip().lower() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_full(row: list[str]) -> bool:
    """A title has one cell, and a header or an entry has more."""
    return sum(map(bool, _headings(row))) > 1


def _passed_over(path: Path, rows_above: Iterable[list[str]]) -> list[str]:
    if count := sum(map(_is_full, rows_above)):
        return [f"{path}: {count} row(s) above its header are not used. If they are entries, put a header first."]
    return []


def _open_text(path: Path, is_header: IsHeader, first_only: bool) -> DataTable:
    usual = "," if plain_suffix(path) == ".csv" else "\t"
    lines = list(islice(_lines(path), HEADER_LINES))
    if (what := _OTHER_FORMATS.get(plain_suffix(path))) and not all("\t" in line.strip() for line in lines if line):
        raise OrchestratorError(
            f"{path}: this is {what}, not a table. Tables end in .tsv, .csv, .xlsx, .jsonl, .tmx or .xliff."
        )
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            cells = _headings(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
            if is_header(cells):
                warnings = _passed_over(path, (above.split(separator) for above in lines[: number - 1]))
                body = partial(_separated_rows, path, separator, number)
                return DataTable(path, cells, number, body, separator, warnings)
        if first_only and _is_full(line.split(usual)):
            break
    if lines and lines[0].startswith(("<?xml", '{"')) and usual not in lines[0]:
        raise OrchestratorError(f"{path}: this looks like XML or JSON. End its name in .tmx, .xliff or .jsonl.")
    return DataTable(path, [], 0, partial(_separated_rows, path, usual, 0), usual)


def _sheet_table(path: Path, sheet: str, start: list[Row], is_header: IsHeader, first_only: bool) -> DataTable:
    def below(header_row: int) -> Iterator[Row]:
        with workbooks.open_workbook(path) as book:
            yield from (row for row in book.rows(sheet) if row[0] > header_row)

    for index, (number, row) in enumerate(start):
        if is_header(cells := _headings(row)):
            warnings = _passed_over(path, (above for _, above in start[:index]))
            return DataTable(path, cells, number, partial(below, number), warnings=warnings, sheet=sheet)
        if first_only and _is_full(row):
            break
    return DataTable(path, [], 0, partial(below, 0), sheet=sheet)


def _open_workbook(path: Path, is_header: IsHeader, first_only: bool) -> DataTable:
    """The only sheet, or the only one with a fitting header."""
    with workbooks.open_workbook(path) as book:
        starts = {sheet: rows for sheet in book.sheets if (rows := list(islice(book.rows(sheet), HEADER_LINES)))}
    tables = {sheet: _sheet_table(path, sheet, start, is_header, first_only) for sheet, start in starts.items()}
    fitting = [sheet for sheet, table in tables.items() if table.header] or list(tables)
    if not fitting:
        raise OrchestratorError(f"{path}: holds no text.")
    if len(fitting) > 1:
        raise OrchestratorError(
            f"{path}: the table could be on any of the sheets {', '.join(fitting)}. Save each as a file of its own."
        )
    if others := [sheet for sheet in tables if sheet not in fitting]:
        tables[fitting[0]].warnings.append(f"{path}: only the sheet {fitting[0]} is read, and not {', '.join(others)}.")
    return tables[fitting[0]]


def _in_one_column(found: Iterable[records.Record], codes: Sequence[str]) -> Iterator[records.Record]:
    """Gives each language one name, where entries spell it in several ways, as en and en-US in a merged memory."""
    chosen: dict[str, str] = {}

    @lru_cache(maxsize=1000)
    def spellings(keys: tuple[str, ...]) -> list[tuple[str, list[str], list[str]]]:
        """For each language that is there: its one name, the keys that fit it best, and all that fit it."""
        best = {code: columns.language_cells(list(keys), code) for code in codes}
        result = []
        for code, own in best.items():
            # With pt and pt-BR as the two languages, neither stands in for the other.
            taken = {key for other in codes if other != code for key in best[other] if columns.spells(key, other)}
            plain = (key for key in keys if columns.heading(key).number is None and not columns.is_bookkeeping(key))
            fitting = [key for key in plain if key not in taken and columns.names_language(key, code)]
            if own := [key for key in own if key in fitting] or fitting:
                result.append((chosen.setdefault(code, own[0]), own, fitting))
        return result

    for line, fields in found:
        merged = dict(fields)
        for name, best, fitting in spellings(tuple(fields)):
            for key in fitting:
                merged.pop(key, None)
            rivals = " and ".join(f"'{key}'" for key in best[:2])
            merged[name] = Unusable(f"both {rivals} fit. Set source or target to one.") if best[1:] else fields[best[0]]
        if merged:
            yield line, merged


def _open_records(path: Path, read: Callable[[Path], Iterator[records.Record]], codes: Sequence[str]) -> DataTable:
    """The header is every field that any entry has."""
    seen: dict[str, str] = {}
    for _, fields in _in_one_column(read(path), codes):
        seen |= fields
        if len(seen) > records.MAX_COLUMNS:
            raise OrchestratorError(f"{path}: has more different fields than the limit of {records.MAX_COLUMNS:,}.")
    if not seen:
        raise OrchestratorError(f"{path}: holds no text.")
    places = {name: index for index, name in enumerate(seen)}
    outer = {name: other for name in seen for other in seen if name.startswith(f"{other}.")}

    def body() -> Iterator[Row]:
        for line, fields in _in_one_column(read(path), codes):
            row = [""] * len(places)
            for name, text in fields.items():
                row[places[name]] = text
                if name in outer and outer[name] not in fields:
                    row[places[outer[name]]] = Unusable(f"'{outer[name]}' is an object, where one text is expected.")
            yield line, row

    return DataTable(path, list(seen), 1, body)


def open_table(path: Path, is_header: IsHeader, codes: Sequence[str], first_only: bool = False) -> DataTable:
    """The table, with the first row that is_header accepts as its header. With first_only, no entry may precede it.

    The suffix gives the format. In text the header settles the separator; without one, .csv means commas and
    anything else tabs. A format whose entries name their fields always has a header. codes are the languages
    that will be looked for.
    """
    suffix = plain_suffix(path)
    if suffix in _RECORDS:
        return _open_records(path, _RECORDS[suffix], codes)
    return (_open_workbook if suffix in WORKBOOKS else _open_text)(path, is_header, first_only)
