"""Tables as spreadsheets and people save them."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import MAX_LINE_BYTES, clean, raw_lines

HEADER_LINES = 20  # how far down a header may be
_MAX_LINES_IN_A_CELL = 20
_SEPARATORS = "\t,;"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

csv.field_size_limit(MAX_LINE_BYTES)


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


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


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    header: list[str] | None  # in lower case
    header_line: int

    def column(self, *names: str) -> int | None:
        found = [index for index, name in enumerate(self.header or []) if name in names]
        if len(found) > 1:
            raise OrchestratorError(
                f"{self.path}, line {self.header_line}: two columns stand for '{names[0]}'. Keep one."
            )
        return found[0] if found else None

    def rows(self, layout: str) -> Iterator[tuple[int, list[str]]]:
        """Numbered rows below the header, as wide as it is, without the empty ones."""
        width = len(self.header) if self.header else 2
        literal = self.separator == "\t" and not _is_quoted(self.path)
        reader = csv.reader(
            (f"{line}\n" for line in islice(_lines(self.path), self.header_line, None)),
            delimiter=self.separator,
            quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            strict=True,
        )
        line = self.header_line + 1
        try:
            for row in reader:
                cells = [cell and clean(cell) for cell in row]
                if any(cells[width:]) or (any(cells) and len(cells) == 1 and not self.header):
                    raise OrchestratorError(
                        f"{self.path}, line {line}: {len(cells)} column(s) split by {self.separator!r}, where "
                        f"{width} are expected. {layout}"
                    )
                if any(cells):
                    yield line, cells[:width] + [""] * (width - len(cells))
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise OrchestratorError(
                f"{self.path}, line {line}: a quoted cell is not closed properly ({error}). "
                "Quote the whole cell, and double each quote inside it."
            ) from None


def open_table(path: Path, is_header: Callable[[list[str]], bool]) -> Table:
    """The header settles the separator. Without one, .csv means commas and anything else tabs."""
    for number, line in enumerate(islice(_lines(path), HEADER_LINES), 1):
        for separator in _SEPARATORS:
            cells = [clean(cell).strip('"').strip().lower() for cell in line.split(separator)]
            while cells and not cells[-1]:
                cells.pop()
            if is_header(cells):
                return Table(path, separator, cells, number)
    return Table(path, "," if table_suffix(path) == ".csv" else "\t", None, 0)
