"""Gets a registered corpus's files into the data folder."""

from pathlib import Path

from orchestrator.corpora.registered.partial_download import PartialDownload, begins_a_web_page
from orchestrator.corpora.registered.registry import Corpus, CorpusFile
from orchestrator.errors import OrchestratorError
from orchestrator.files import free_space, locked, remove
from orchestrator.messages import log, size

_PARTIAL = ".partial"


def find_file(name: str, file: CorpusFile, data_dir: Path) -> Path | None:
    places = (folder / file_name for folder in (data_dir / name, data_dir) for file_name in file.names())
    found = next((path for path in places if path.is_file()), None)
    if found:
        with found.open("rb") as content:
            if begins_a_web_page(content.read(1024)):
                raise OrchestratorError(
                    f"{found} is a web page, probably an error message, and not the corpus. Delete it, or get it again."
                )
    return found


def _fetch_file(name: str, corpus: Corpus, file: CorpusFile, data_dir: Path) -> None:
    """Try each address in turn. The caller holds the corpus's lock."""
    folder, reasons = data_dir / name, []
    partial = PartialDownload(folder / _PARTIAL / file.names()[0], file.checksum)
    begun = partial.origin()
    # Without a checksum, only the address that the first bytes came from can go on with them.
    sources = sorted(zip(file.urls, file.names(), strict=True), key=lambda each: not begun or each[0] != begun.url)
    for url, file_name in sources:
        try:
            if file.size and (free := free_space(folder)) < file.size - partial.kept():
                raise OSError(f"{folder} has only {size(free)} free")
            log.info(f"Downloading {url}" + (f" ({size(file.size)})" if file.size else ""))
            partial.complete(url)
            partial.path.replace(folder / file_name)
        except (OSError, ValueError) as error:
            reasons.append(f"  {url}: {str(error)[:200]}")
        else:
            remove(folder / _PARTIAL)
            return
    if partial.kept():
        remedy = f"The first {size(partial.kept())} are kept, and the same command goes on from there. Or get"
    else:
        remove(folder / _PARTIAL)
        remedy = "Get"
    lines = [f"Could not download {name}:", *reasons, f"{remedy} {file.names()[0]} another way, and put it here:"]
    raise OrchestratorError("\n".join([*lines, f"  {folder / file.names()[0]}", *filter(None, [corpus.advice])]))


def fetch(name: str, corpus: Corpus, data_dir: Path) -> None:
    """Download the corpus's files that are not in data_dir yet. An interrupted download goes on where it stopped."""
    for file in corpus.files:
        if not find_file(name, file, data_dir):
            with locked(data_dir / name / ".lock"):
                if not find_file(name, file, data_dir):  # another run may have held the lock to get it
                    _fetch_file(name, corpus, file, data_dir)
