"""Adds columns to a copy of a table. All that was in the file stays as it was."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from orchestrator.corpora.formats import workbooks
from orchestrator.corpora.formats.cells import Unusable
from orchestrator.corpora.formats.tables import WORKBOOKS, DataTable, has_own_structure, open_table
from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import clean, raw_lines
from orchestrator.text.packed import plain_suffix
from orchestrator.text.spreadsheet import spreadsheet_text
from orchestrator.toolkits.decoding.line_translator import Translation

Cells = list[str | float]
_SIGNED_NUMBER = re.compile(r"[-+]?[\d.,]*")


def _text_copy(table: DataTable, rows: dict[int, list[str]], added: dict[int, Cells]) -> bytes:
    """Each row's own text, and then the new cells."""
    lines = list(raw_lines(table.path))
    header = next(csv.reader([lines[table.header_line - 1]], delimiter=table.separator or ","))
    widths = {number: len(row) for number, row in [(table.header_line, header), *rows.items()]}
    width = max(widths.values())
    usual = "," if plain_suffix(table.path) == ".csv" else "\t"
    separator = table.separator if width > 1 and table.separator else usual
    has_quotes = separator != "\t" or any(re.search(r'(?:^|\t)"[^\t]*(?:"\t|"\r?$|""|$)', line) for line in lines)

    def shown(cell: str | float) -> str:
        if isinstance(cell, float):  # a spreadsheet that writes semicolons has a decimal comma
            return f"{cell:.3f}".replace(".", "," if separator == ";" else ".")
        text = cell if _SIGNED_NUMBER.fullmatch(cell) else spreadsheet_text(cell)
        if not (has_quotes and text):
            return text
        csv.writer(quoted := io.StringIO(), delimiter=separator).writerow([text])
        return quoted.getvalue().removesuffix("\r\n")

    for start, following in zip(widths, [*list(widths)[1:], len(lines) + 1], strict=True):
        if start in added:
            line = lines[following - 2]
            cells = [line.removesuffix("\r"), *[""] * (width - widths[start]), *map(shown, added[start])]
            lines[following - 2] = separator.join(cells) + "\r" * line.endswith("\r")
    return "".join(f"{line}\n" for line in lines).encode()


def _add_to_sheet(sheet: Any, added: dict[int, Cells]) -> None:
    from lxml import etree
    from openpyxl.utils.cell import column_index_from_string, get_column_letter

    def child(parent: Any, tag: str, **attributes: str) -> Any:
        return etree.SubElement(parent, f"{{{etree.QName(sheet).namespace}}}{tag}", attributes)

    def column(cell: Any) -> int:
        letters = cell.get("r", "").rstrip("0123456789")
        return int(column_index_from_string(letters) if letters else cell.getparent().index(cell) + 1)

    rows = sheet.findall("{*}sheetData/{*}row")
    width, number = max(column(cell) for row in rows for cell in row.findall("{*}c") if len(cell)), 0
    for row in rows:
        number = int(float(row.get("r", number + 1)))
        if number not in added:
            continue
        row.attrib.pop("spans", None)
        for empty in [cell for cell in row.findall("{*}c") if column(cell) > width]:
            row.remove(empty)
        for index, value in enumerate(added[number], width + 1):
            place = f"{get_column_letter(index)}{number}"
            if isinstance(value, float):
                child(child(row, "c", r=place), "v").text = f"{value:.3f}"
            elif value:  # a string is never run as a formula
                text = child(child(child(row, "c", r=place, t="inlineStr"), "is"), "t")
                text.text = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", value)
                text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    for dimension in sheet.findall("{*}dimension"):
        dimension.set("ref", f"A1:{get_column_letter(width + max(map(len, added.values())))}{number}")


def _workbook_copy(path: Path, name: str, added: dict[int, Cells]) -> bytes:
    """Only the one sheet is rewritten. openpyxl would drop charts, pictures and the values of formulas."""
    from lxml import etree

    member, copy = workbooks.sheet_member(path, name), io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as new:
        sheet = etree.fromstring(old.read(member), etree.XMLParser(resolve_entities=False))
        _add_to_sheet(sheet, added)
        changed = etree.tostring(sheet, xml_declaration=True, encoding="UTF-8", standalone=True)
        for each in old.namelist():
            new.writestr(each, changed if each == member else old.read(each))
    return copy.getvalue()


def _opened(path: Path, names: list[str]) -> DataTable:
    if has_own_structure(path) and plain_suffix(path) not in WORKBOOKS:
        raise OrchestratorError(f"{path}: --column takes CSV, TSV and .xlsx files. Save the table as one of them.")
    table = open_table(path, lambda header: set(names) <= set(header), ())
    if not table.header:
        first = next((row for _, row in table.body() if any(row)), [])
        wanted = " and ".join(f"'{name}'" for name in names)
        raise OrchestratorError(f"{path}: no header has {wanted}. Its first row is: {', '.join(first)[:200]}")
    return table


class TableCopy:
    """A table that gets columns for the candidates of each cell in `column`, for their confidence, and for a note.

    `texts` has those cells by the number of their line or row, grouped by the language in `lang_column`.
    """

    def __init__(self, path: Path, column: str, suffix: str, n_best: int, lang_column: str | None = None) -> None:
        names = [clean(name).lower() for name in filter(None, (column, lang_column))]
        table = _opened(path, names)
        stems = [f"{column}_{suffix}", *(f"{column}_{suffix}_{rank}" for rank in range(2, n_best + 1))]
        if table.column(stems[0].lower()) is not None:
            raise OrchestratorError(f"{path}: already has the column '{stems[0]}'. Rename or remove it.")
        headings: Cells = [*(name for stem in stems for name in (stem, f"{stem}_confidence")), f"{stems[0]}_note"]
        self._table, self._rows, self._added = table, dict(table.body()), {table.header_line: headings}
        self.n_best, self.texts = n_best, defaultdict[str, list[tuple[int, str]]](list)
        places = [table.column(name) or 0 for name in names]
        for number, row in self._rows.items():
            text, lang, *_ = [*(row[place] if place < len(row) else "" for place in places), ""]
            if isinstance(text, Unusable):
                raise OrchestratorError(f"{table.place(number)}: {text}")
            if any(map(str.strip, row)):
                self.texts[clean(lang)].append((number, text))

    def add(self, number: int, candidates: list[Translation], note: str) -> None:
        cells: Cells = [cell for each in candidates for cell in (each.text, each.confidence)]
        self._added[number] = [*cells, *[""] * (2 * self.n_best - len(cells)), note]

    def content(self) -> bytes:
        if self._table.sheet:
            return _workbook_copy(self._table.path, self._table.sheet, self._added)
        return _text_copy(self._table, self._rows, self._added)
