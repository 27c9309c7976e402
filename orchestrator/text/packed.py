"""Compressed files, read within bounds, and the names of binary formats that are not read."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError

MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 16_000_000
_CODECS: dict[str, tuple[str, Any]] = {".gz": ("a gzip", gzip), ".xz": ("an xz", lzma), ".bz2": ("a bzip2", bz2)}
PACKED_SUFFIXES = tuple(_CODECS)

_UNPACK, _EXPORT = "Unpack it, and name the files inside.", "Save its text as UTF-8, or its table as .tsv or .xlsx."
_SIGNATURES = (  # the offset, the bytes there, the format, and what to do
    (257, b"ustar", "a tar archive", _UNPACK),
    (30, b"mimetypeapplication/vnd.oasis", "an OpenDocument file", _EXPORT),
    (30, b"[Content_Types].xml", "a Microsoft Office file", _EXPORT),
    (0, b"PK\x03\x04", "a zip archive", _UNPACK),
    (0, b"7z\xbc\xaf", "a 7z archive", _UNPACK),
    (0, b"Rar!\x1a", "a RAR archive", _UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "Zstandard data", "Unpack it first."),
    (0, b"\x1f\x8b", "gzip data", "Unpack it, or end its name in .gz."),
    (0, b"\xfd7zXZ", "xz data", "Unpack it, or end its name in .xz."),
    (4, b"1AY&SY", "bzip2 data", "Unpack it, or end its name in .bz2."),
    (0, b"\xd0\xcf\x11\xe0", "an old or encrypted Microsoft Office file (.xls or .doc)", _EXPORT),
    (0, b"%PDF-", "a PDF file", _EXPORT),
    (0, b"PAR1", "a Parquet file", _EXPORT),
    (0, b"ARROW1", "an Arrow file", _EXPORT),
    (0, b"SQLite format", "an SQLite database", _EXPORT),
)


def refuse_known_format(start: bytes, name: str) -> None:
    """For data that is not text: raise an error that names its format, if its first bytes tell."""
    for offset, signature, what, advice in _SIGNATURES:
        if start.startswith(signature, offset):
            raise OrchestratorError(f"{name}: this is {what}, not plain text. {advice}")


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _CODECS


def plain_suffix(path: Path) -> str:
    """The suffix in lower case, before any that says how the file is packed."""
    return (path.with_suffix("") if is_packed(path) else path).suffix.lower()


class Unpacker(io.BufferedIOBase):
    """A packed file's content. It refuses data that expands further than any real corpus does."""

    def __init__(self, file: io.BufferedReader, suffix: str) -> None:
        self._format, codec = _CODECS[suffix]
        self._packed, self._content, self._size = file, codec.open(file), 0

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)

    def read(self, size: int | None = -1) -> bytes:
        try:
            block: bytes = self._content.read(size)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):  # a fault of the disk, not of the data
                raise
            raise OrchestratorError(
                f"{self._packed.name}: cut off, or not {self._format} file ({error}). Get the file again."
            ) from None
        self._size += len(block)
        if self._size > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * self._packed.tell()):
            raise OrchestratorError(
                f"{self._packed.name}: expands to more than {MAX_EXPANSION} times its size, the limit. "
                "If that is right, unpack it yourself."
            )
        return block


@contextmanager
def open_content(path: Path) -> Iterator[io.BufferedIOBase]:
    """The file's bytes, unpacked if its suffix says that it is packed."""
    with path.open("rb") as file:
        if not is_packed(path):
            yield file
            return
        if file.seekable():  # refuse a bomb now, not after working through its first millions of lines
            Unpacker(file, path.suffix.lower()).read(FREE_EXPANSION_BYTES + 1)
            file.seek(0)
        yield Unpacker(file, path.suffix.lower())
