"""Gets a registered corpus's files into the data folder."""

import sys
from pathlib import Path

from orchestrator.corpora.registry import Corpus, CorpusFile
from orchestrator.errors import OrchestratorError
from orchestrator.files import free_space, locked, remove
from orchestrator.messages import log, size


def find_file(name: str, file: CorpusFile, data_dir: Path) -> Path | None:
    places = (folder / file_name for folder in (data_dir / name, data_dir) for file_name in file.names())
    return next((path for path in places if path.is_file()), None)


def is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith((b"<!doctype html", b"<html"))


class _Progress:
    """The part of tqdm that pooch drives, as plain lines for a log file."""

    def __init__(self) -> None:
        self.total, self._done, self._shown = 0, 0, 0

    def update(self, count: int) -> None:
        self._done += count
        if self._done - self._shown >= max(self.total / 10, 1e7):
            self._shown = self._done
            log.info(f"  {size(self._done)}" + (f" of {size(self.total)}" if self.total else ""))

    def reset(self) -> None:
        self._shown = sys.maxsize

    def close(self) -> None:
        pass


def _download(url: str, file_name: str, file: CorpusFile, folder: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    partial = folder / ".partial"
    remove(partial)  # what a killed download left
    if file.size and free_space(folder) < file.size:
        raise OSError(f"{folder} has only {size(free_space(folder))} free")
    log.info(f"Downloading {url}" + (f" ({size(file.size)})" if file.size else ""))
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty() or _Progress(), chunk_size=1 << 20, timeout=60)
    try:
        fetched = Path(pooch.retrieve(url, file.checksum, file_name, partial, downloader=downloader))
        if is_web_page(fetched):
            raise ValueError("the server sent a web page, not the file")
        fetched.replace(folder / file_name)
    finally:
        remove(partial)


def _fetch_file(name: str, corpus: Corpus, file: CorpusFile, data_dir: Path) -> None:
    reasons = []
    for url, file_name in zip(file.urls, file.names(), strict=True):
        try:
            with locked(data_dir / name / ".lock"):
                if not find_file(name, file, data_dir):
                    _download(url, file_name, file, data_dir / name)
            return
        except (
            OSError,
            ValueError,
        ) as error:  # requests' errors are OSErrors; a wrong checksum is a ValueError
            wrong_checksum = "does not match the known hash" in str(error)
            reasons.append(f"  {url}: {'the checksum is wrong' if wrong_checksum else str(error)[:200]}")
    lines = [f"Could not download {name}:", *reasons, f"Get {file.names()[0]} another way, and put it here:"]
    raise OrchestratorError(
        "\n".join([*lines, f"  {data_dir / name / file.names()[0]}", *filter(None, [corpus.advice])])
    )


def fetch(name: str, corpus: Corpus, data_dir: Path) -> None:
    for file in corpus.files:
        if not find_file(name, file, data_dir):
            _fetch_file(name, corpus, file, data_dir)
