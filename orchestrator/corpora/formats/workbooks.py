"""The sheets of an .xlsx file, as rows of text."""

import datetime
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any
from xml.parsers import expat

from orchestrator.corpora.formats.xml_files import _parser as xml_parser
from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import MAX_LINE_BYTES
from orchestrator.text.packed import FREE_EXPANSION_BYTES, MAX_EXPANSION, is_packed, refuse_known_format

_MAX_ROWS = 1_048_576  # Excel's own limit
_MAX_MEMBERS = 10_000


def _check_prologue(member: io.BufferedIOBase | Any, name: str) -> None:
    """Entities can be declared only before an XML file's first element."""
    parser, elements = xml_parser(name), []
    parser.StartElementHandler = lambda tag, _: elements.append(tag)
    with suppress(expat.ExpatError):  # a picture, say
        while not elements and (block := member.read(4096)):
            parser.Parse(block)
            if member.tell() > MAX_LINE_BYTES:
                raise OrchestratorError(f"{name}: holds XML with no element in its first {MAX_LINE_BYTES:,} bytes.")


def _check_bounds(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        room = max(FREE_EXPANSION_BYTES, MAX_EXPANSION * path.stat().st_size)
        # zipfile reads no more of a member than its declared size.
        if sum(member.file_size for member in members) > room or len(members) > _MAX_MEMBERS:
            raise OrchestratorError(
                f"{path}: passes the limit of {MAX_EXPANSION} times its size or {_MAX_MEMBERS:,} parts. "
                "Save the table as .tsv."
            )
        for member in members:
            with archive.open(member) as content:
                _check_prologue(content, str(path))


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    if is_packed(path):
        raise OrchestratorError(f"{path}: this is a packed workbook. Unpack it first.")
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no text
    with path.open("rb") as file:
        if not (start := file.read(512)).startswith(b"PK"):
            refuse_known_format(start, str(path))
        try:
            _check_bounds(path)
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
                yield book
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            LookupError,
            RuntimeError,
            SyntaxError,
            TypeError,
            ValueError,
        ) as error:
            raise OrchestratorError(f"{path}: damaged, or not an .xlsx workbook ({error}). Save it again.") from None


def _text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, str):
        return str(unescape(value)).encode(errors="replace").decode()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs declare too small a size, which would cut the table short
    for number, cells in enumerate(islice(sheet.iter_rows(), _MAX_ROWS), 1):
        # An error is what is left of a text that began with = or -, which a spreadsheet took for a formula.
        texts = [f"\0{cell.value}" if cell.data_type == "e" else _text(cell.value) for cell in cells]
        if any(text.strip() for text in texts):
            yield number, texts


def sheet_starts(path: Path, count: int) -> dict[str, list[tuple[int, list[str]]]]:
    """The first rows of each sheet that has any, numbered, by the sheet's name."""
    with _workbook(path) as book:
        starts = {sheet.title: list(islice(_rows(sheet), count)) for sheet in book.worksheets}
    return {name: rows for name, rows in starts.items() if rows}


def sheet_rows(path: Path, name: str) -> Iterator[tuple[int, list[str]]]:
    """The sheet's rows that are not empty, numbered. A formula gives its saved value."""
    with _workbook(path) as book:
        for number, texts in _rows(book[name]):
            if failed := [text[1:] for text in texts if text.startswith("\0")]:
                raise OrchestratorError(
                    f"{path}, row {number}: a cell shows the error {failed[0]}. Format it as text, and type it again."
                )
            yield number, texts
