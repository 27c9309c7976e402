"""The visible sheets of an .xlsx file, as rows of the text that they show.

openpyxl's reader builds a row, a string or a list of styles whole, whatever its size, so only its tables are used.
"""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element

from orchestrator.corpora.formats.cells import Unusable, shown
from orchestrator.corpora.formats.records import MAX_COLUMNS
from orchestrator.corpora.formats.xml_files import Unit, units
from orchestrator.errors import OrchestratorError
from orchestrator.text.packed import FREE_EXPANSION_BYTES, MAX_EXPANSION, is_packed, refuse_known_format

_MAX_ROWS, _MAX_FORMAT_LENGTH = 1_048_576, 255  # Excel's own limits
_MAX_MEMBERS = 10_000
# The two formats of a date that follow the reader's country.
_ISO_DATES = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}


def _text(element: Element) -> str:
    """Of a string with or without runs of formatting, less its reading aids."""
    from openpyxl.utils.escape import unescape

    parts = (child.text if child.tag in ("t", "v") else child.findtext("t") for child in element if child.tag != "rPh")
    return str(unescape("".join(filter(None, parts)))).encode(errors="replace").decode()


class Workbook:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        from openpyxl.styles.numbers import BUILTIN_FORMATS
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

        self._path, self._archive = path, archive
        self._room = max(FREE_EXPANSION_BYTES, MAX_EXPANSION * path.stat().st_size)
        members = archive.infolist()  # zipfile reads no more of one than its declared size
        if sum(member.file_size for member in members) > self._room or len(members) > _MAX_MEMBERS:
            raise self._past(f"{MAX_EXPANSION} times its size or {_MAX_MEMBERS:,} parts")
        main = dict(self._related("").values())["officeDocument"]
        related = self._related(main)
        self.sheets: dict[str, str] = {}  # each one's member, by its name
        self._epoch, self._strings, self._formats = WINDOWS_EPOCH, list[str](), list[str]()
        for _, each, *_ in self._units(main, "workbook", "sheet", "workbookPr"):
            if each.get("date1904") in ("1", "true"):
                self._epoch = MAC_EPOCH
            elif each.tag == "sheet" and each.get("state", "visible") == "visible":
                kind, member = related[{key.rpartition(":")[2]: value for key, value in each.items()}["id"]]
                if kind == "worksheet" and member not in self.sheets.values():
                    self.sheets[each.attrib["name"]] = member
        parts, codes = dict(related.values()), BUILTIN_FORMATS | _ISO_DATES
        if (strings := parts.get("sharedStrings", "xl/sharedStrings.xml")) in archive.namelist():
            self._strings = [_text(unit.element) for unit in self._units(strings, "sst", "si")]
        styles = self._units(parts["styles"], "styleSheet", "numFmt", "xf") if "styles" in parts else ()
        for _, each, _, parent in styles:
            if parent == "numFmts":
                codes[int(each.attrib["numFmtId"])] = each.attrib["formatCode"][:_MAX_FORMAT_LENGTH]
            elif parent == "cellXfs":
                self._formats.append(codes.get(int(each.get("numFmtId", 0)), "General"))

    def _past(self, limit: str) -> OrchestratorError:
        return OrchestratorError(f"{self._path}: passes the limit of {limit}. Save the table as .tsv.")

    def _units(self, member: str, root: str, *tags: str) -> Iterator[Unit]:
        with self._archive.open(member) as content:
            yield from units(content, str(self._path), root, tags)

    def _related(self, member: str) -> dict[str, tuple[str, str]]:
        """The kind and the member of each part that this one refers to, by the reference's id."""
        folder, name = posixpath.split(member)
        links = self._units(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationships", "Relationship")
        return {
            link["Id"]: (
                posixpath.basename(link["Type"]),
                posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/"),
            )
            for link in islice((unit.element.attrib for unit in links), _MAX_MEMBERS)
        }

    def _cell(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v", "")
        if kind == "inlineStr":
            return "".join(map(_text, cell.findall("is")))
        if not value or kind == "d":
            return value.removesuffix("T00:00:00").replace("T", " ")
        if kind == "e":  # often what is left of a text that began with = or -, which was taken for a formula
            return Unusable(f"a cell shows the error {value}. Format it as text, and type it again.")
        if kind == "n":
            code = self._formats[int(cell.get("s", 0))] if self._formats else ""
            self._room -= len(code)
            return shown(float(value), code, self._epoch)
        return self._strings[int(value)] if kind == "s" else str(value == "1").upper() if kind == "b" else _text(cell)

    def rows(self, sheet: str) -> Iterator[tuple[int, list[str]]]:
        """The sheet's rows that are not empty, numbered. A formula gives its saved value."""
        from openpyxl.utils.cell import column_index_from_string

        number = 0
        for count, unit in enumerate(self._units(self.sheets[sheet], "worksheet", "row"), 1):
            number, column, texts = int(float(unit.element.get("r", number + 1))), 0, dict[int, str]()
            for cell in unit.element.findall("c"):
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) if letters else column + 1
                if len(cell) and (text := self._cell(cell)).strip():
                    texts[column] = text
                    self._room -= len(text)
                if self._room < 0:  # any number of cells can share one string or format
                    raise self._past(f"{MAX_EXPANSION} times its size")
            if count > _MAX_ROWS or max(texts, default=0) > MAX_COLUMNS:
                raise self._past(f"{_MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns")
            if texts:
                yield number, [texts.get(column, "") for column in range(1, max(texts) + 1)]


@contextmanager
def open_workbook(path: Path) -> Iterator[Workbook]:
    if is_packed(path):
        raise OrchestratorError(f"{path}: this is a packed workbook. Unpack it first.")
    with path.open("rb") as file:
        if not (start := file.read(512)).startswith(b"PK"):
            refuse_known_format(start, str(path))
        try:
            with zipfile.ZipFile(file) as archive:
                yield Workbook(path, archive)
        except (
            zipfile.BadZipFile, zlib.error, ArithmeticError, EOFError, OSError, LookupError, RuntimeError, ValueError
        ) as error:  # fmt: skip
            raise OrchestratorError(f"{path}: damaged, or not an .xlsx workbook ({error}). Save it again.") from None


def sheet_member(path: Path, name: str) -> str:
    """The sheet's file inside the workbook."""
    with open_workbook(path) as book:
        return book.sheets[name]
