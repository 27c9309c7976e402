"""A download that can stop at any byte and go on from there, in this run or a later one."""

import itertools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from orchestrator.errors import OrchestratorError
from orchestrator.files import checksum, read_versioned, remove, write_json
from orchestrator.messages import log, size

FORMAT = 1
_CHUNK_BYTES = 1 << 16
_TIMEOUT_SECONDS = 60


def begins_a_web_page(start: bytes) -> bool:
    """Or the XML in which a storage service reports an error."""
    start = start[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")
    return bool(re.match(rb"(?is)(<[?!][^>]*>\s*)*<(!doctype html|html|head>|error>)", start))


@dataclass(frozen=True)
class Origin:
    """Where the bytes on disk came from, and how to tell that a server still has the same file."""

    url: str
    checksum: str | None
    version: str | None  # the server's ETag or Last-Modified
    total: int | None


def _version(response: Any) -> str | None:
    tag = response.headers.get("ETag")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified")  # W/ is not exact


def _span(response: Any) -> tuple[int | None, int | None]:
    """The offset of the response's first byte, and the size of the whole file, as far as it tells them."""
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdigit() and "Content-Encoding" not in response.headers else None
    if span := re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", "")):
        return int(span[1]), int(span[2])
    return None, None


def _with_progress(chunks: Iterator[bytes], done: int, total: int | None) -> Iterator[bytes]:
    """A bar on a terminal, and a line for each tenth in a log file."""
    from tqdm import tqdm

    shown = done
    with tqdm(initial=done, total=total, unit="B", unit_scale=True, disable=not sys.stderr.isatty()) as bar:
        for chunk in chunks:
            yield chunk
            done += len(chunk)
            bar.update(len(chunk))
            if bar.disable and done - shown >= max((total or 0) / 10, 1e7):
                shown = done
                log.info(f"  {size(done)}" + (f" of {size(total)}" if total else ""))


class PartialDownload:
    """The bytes of one file that have arrived so far. The caller holds a lock on the folder.

    Bytes are joined only if the result can be trusted: a checksum will prove it, whichever address they came
    from, or the same address still reports the same version.
    """

    def __init__(self, path: Path, checksum: str | None) -> None:
        self.path, self._checksum = path, checksum
        self._record = path.with_name(f"{path.name}.origin.json")
        self._is_joined = False

    def origin(self) -> Origin | None:
        """None unless there are bytes to go on from."""
        try:
            record = read_versioned(self._record, FORMAT)
            origin = Origin(**record["origin"]) if record and self.path.exists() else None
        except OrchestratorError:  # damaged, which costs no more than the bytes
            return None
        return origin if origin and origin.checksum == self._checksum else None

    def kept(self) -> int:
        return self.path.stat().st_size if self.origin() else 0

    def discard(self) -> None:
        remove(self._record)
        remove(self.path)

    def complete(self, url: str) -> None:
        """Get the rest from url, and check the whole. Raises an OSError or a ValueError with the reason."""
        algorithm, _, expected = (self._checksum or "").partition(":")
        for is_second_try in (False, True):
            self._transfer_while_it_advances(url)
            if not expected or checksum(self.path, algorithm) == expected:
                return
            self.discard()
            if is_second_try or not self._is_joined:
                raise ValueError("the checksum is wrong")
            log.info("  The parts do not make up the right file, so the download starts again.")

    def _transfer_while_it_advances(self, url: str) -> None:
        while True:
            before = self.kept()
            try:
                self._transfer(url)
                return
            except OSError:  # requests' errors are OSErrors too
                if self.kept() <= before:
                    raise

    def _transfer(self, url: str) -> None:
        import requests

        origin, offset, headers = self.origin(), 0, {"Accept-Encoding": "identity"}
        if origin and (self._checksum or origin.url == url):
            offset = max(0, self.kept() - 1)  # one byte again, so that the range exists even if we have them all
        if origin and offset:
            headers["Range"] = f"bytes={offset}-"
            if origin.version and not self._checksum:
                headers["If-Range"] = origin.version
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if urlsplit(url).path.endswith((".gz", ".tgz")):
                # Some servers call a packed file's own packing an encoding, which requests would undo.
                for received in (response.headers, response.raw.headers):
                    received.pop("Content-Encoding", None)
            if not (origin and offset and response.status_code in (206, 416)):
                response.raise_for_status()
                self._write_from_the_start(url, response)
            elif self._continues(origin, offset, response):
                log.info(f"  Going on from {size(offset + 1)}.")
                self._is_joined = True
                self._write(response.iter_content(_CHUNK_BYTES), offset, _span(response)[1])
            else:
                log.info("  The file on the server has changed, so the download starts again.")
                self.discard()
                self._transfer(url)

    def _continues(self, origin: Origin, offset: int, response: Any) -> bool:
        """Not every server heeds If-Range."""
        start, total = _span(response)
        same_file = origin.total in (None, total) and (bool(self._checksum) or _version(response) == origin.version)
        return start == offset and same_file

    def _write_from_the_start(self, url: str, response: Any) -> None:
        if response.status_code != 200:
            raise ValueError(f"the server answered with status {response.status_code}, not with the file")
        chunks, total = response.iter_content(_CHUNK_BYTES), _span(response)[1]
        first = next(chunks, b"")
        if begins_a_web_page(first):
            raise ValueError("the server sent a web page, not the file")
        origin = Origin(url, self._checksum, _version(response), total)
        # The same file is written over in place, so that a server without ranges costs no bytes that we have.
        if not (self._checksum and (earlier := self.origin()) and earlier.total == total):
            self.discard()
        self.path.parent.mkdir(exist_ok=True)
        self.path.touch()
        if (origin.checksum or origin.version) and "Content-Encoding" not in response.headers:
            write_json(self._record, {"format": FORMAT, "origin": asdict(origin)})
        self._is_joined = False
        self._write(itertools.chain([first], chunks), 0, total)

    def _write(self, chunks: Iterator[bytes], offset: int, total: int | None) -> None:
        with self.path.open("r+b") as file:
            file.seek(offset)
            for chunk in _with_progress(chunks, offset, total):
                file.write(chunk)
            if total is not None and file.tell() < total:
                raise OSError(f"the server sent {size(file.tell())} of {size(total)}")
            file.truncate()
            file.flush()
            os.fsync(file.fileno())
