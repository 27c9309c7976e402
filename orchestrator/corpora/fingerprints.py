"""Remembers what was learnt from files until they change, so that a rerun reads no corpus."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.files import checksum, read_json, write_json
from orchestrator.messages import log, size


def stamp(files: Sequence[Path]) -> str:
    """Changes whenever one of the files is written to."""
    state = hashlib.sha256()
    for file in files:
        with suppress(FileNotFoundError):
            stat = file.stat()
            state.update(repr((str(file), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())
    return state.hexdigest()


def check_unchanged(files: Sequence[Path], planned: str | None) -> None:
    """A step is filed under the checksums of its plan, which can be hours old when a queued job starts."""
    if planned not in (None, stamp(files)):
        raise OrchestratorError(f"The data at {files[0]} changed after the run began. Run the same command again.")


class Fingerprints:
    def __init__(self, path: Path) -> None:
        self._path, self._changed = path, False
        self._known: dict[str, list[Any]] = read_json(path) or {}

    def remembered(self, what: str, files: Sequence[Path], compute: Callable[[], Any]) -> Any:
        key, state = f"{what} {len(files)} {files[0]} {files[-1]}", stamp(files)
        if self._known.get(key, [None])[0] != state:
            self._known[key], self._changed = [state, compute()], True
        return self._known[key][1]

    def checksum(self, files: Sequence[Path], algorithm: str = "sha256") -> str:
        """One file's usual checksum, or the checksum of several files' checksums."""

        def compute() -> str:
            if (total := sum(file.stat().st_size for file in files)) > 1e9:
                log.info(f"Taking the checksum of {files[0]} ({size(total)}), once.")
            digests = [checksum(file, algorithm) for file in files]
            return digests[0] if len(files) == 1 else hashlib.new(algorithm, " ".join(digests).encode()).hexdigest()

        return f"{algorithm}:{self.remembered(algorithm, files, compute)}"

    def has_seen(self, file_name: str) -> bool:
        return any(key.endswith(f"/{file_name}") for key in self._known)

    def save(self) -> None:
        if self._changed:
            write_json(self._path, self._known)
            self._changed = False
