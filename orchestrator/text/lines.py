"""The one way in for users' text: UTF-8, lines that end at LF alone, and nothing invisible."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from orchestrator.errors import OrchestratorError
from orchestrator.text.packed import open_content, refuse_known_format

T = TypeVar("T")
MAX_LINE_BYTES = 1_000_000
_BLOCK = 1 << 18

# Controls that are not white space, soft hyphens, zero-width spaces, BOMs and direction marks.
# U+200C and U+200D stay: they are spelling in Persian and in Indic scripts.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)


def clean(line: str) -> str:
    """NFC, with single plain spaces and no invisible marks."""
    if not line.isprintable():
        line = " ".join(_INVISIBLE.sub("", line).split())
    elif "  " in line:
        line = " ".join(line.split())
    return unicodedata.normalize("NFC", line.strip())


def _decode(block: bytes, name: str, lines_before: int) -> str:
    # UTF-16 without a BOM is valid UTF-8, but full of NULs. A stray one deep in a corpus is just dirt.
    position = -1 if lines_before else block.find(b"\0", 0, 4096)
    if position < 0:
        try:
            return block.decode("utf-8")
        except UnicodeDecodeError as error:
            position = error.start
    if not lines_before:
        refuse_known_format(block, name)
    line = lines_before + block.count(b"\n", 0, position) + 1
    raise OrchestratorError(
        f"{name}, line {line}: not UTF-8 text (byte 0x{block[position]:02x}). Save the file as UTF-8."
    )


def raw_batches(stream: Any, name: str) -> Iterator[list[str]]:
    """The stream's lines, untouched, as they arrive: a pipe gets answers without being closed."""
    rest, count = b"", 0
    while True:
        block = stream.read1(_BLOCK)
        rest += block
        first_end = rest.find(b"\n")
        too_long = (len(rest) if first_end < 0 else first_end) > MAX_LINE_BYTES
        if too_long or (not block and not count):
            start = _decode(rest[:MAX_LINE_BYTES].rpartition(b"\r")[0], name, count)
            if not count and start and b"\r" in rest.rstrip(b"\r"):
                raise OrchestratorError(
                    f"{name}: its lines end in CR alone (old Mac style). Save it with LF or CRLF line ends."
                )
        if too_long:
            raise OrchestratorError(
                f"{name}, line {count + 1}: longer than the limit of {MAX_LINE_BYTES:,} bytes. "
                "Put one sentence or name on each line."
            )
        if not block:
            if rest.removeprefix(b"\xef\xbb\xbf"):
                yield [_decode(rest, name, count)]
            return
        if first_end >= 0:
            whole, _, rest = rest.rpartition(b"\n")
            lines = _decode(whole, name, count).split("\n")
            count += len(lines)
            yield lines


def file_batches(path: Path) -> Iterator[list[str]]:
    with open_content(path) as content:
        yield from raw_batches(content, str(path))


def raw_lines(path: Path) -> Iterator[str]:
    return chain.from_iterable(file_batches(path))


def read_lines(path: Path) -> Iterator[str]:
    return map(clean, raw_lines(path))


def batched(lines: Iterable[T], size: int) -> Iterator[list[T]]:
    """Python has this only from 3.12."""
    remaining = iter(lines)
    while batch := list(islice(remaining, size)):
        yield batch
