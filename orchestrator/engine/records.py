"""outputs.json: what a step read and what it wrote, by content."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.engine.store import WEIGHTS_PREFIX, StepFolder
from orchestrator.files import checksum, read_mapping, remove, write_json

_TRAINING_FACTS = "training.json"  # holds times and devices, which are no part of the model
_REMARKS = ("warnings", "deviations", "dropped")  # in a result, these are for users and not for later steps
_LARGEST_SPARE = 200_000


class FileState(NamedTuple):
    size: int
    modified: int
    changed: int
    checksum: str


def _hashed(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


@dataclass
class Record:
    """The driver writes `read` before a step starts, and the worker adds the rest when it has finished."""

    read: dict[str, str | None] | None = None  # each input's digest; None if the step began before records
    points_to_inputs: bool = False
    content: str | None = None  # None until the step has finished
    files: dict[str, FileState] = field(default_factory=dict)
    result: dict[str, Any] = field(default_factory=dict)

    @property
    def digest(self) -> str | None:
        """Equal for two finished steps if a later step could not tell them apart."""
        return _hashed([self.content, self.read]) if self.content and self.points_to_inputs else self.content

    def save(self, folder: StepFolder) -> None:
        write_json(folder.record, vars(self))


def load(folder: StepFolder) -> Record | None:
    stored = read_mapping(folder.record)
    try:
        files = {name: FileState(*state) for name, state in stored["files"].items()}
        return Record(stored["read"], stored["points_to_inputs"], stored["content"], files, stored["result"])
    except (KeyError, TypeError):
        return None


def is_weights(name: str) -> bool:
    return name.startswith(WEIGHTS_PREFIX)


def _outputs(folder: StepFolder) -> Iterator[str]:
    bookkeeping = folder.bookkeeping()
    for top, _, names in os.walk(folder.path):
        for path in (Path(top, name) for name in names):
            name = str(path.relative_to(folder.path))
            if name not in bookkeeping and path.suffix != ".tmp" and not path.is_symlink():
                yield name


def _state(path: Path) -> FileState:
    stat = path.stat()
    return FileState(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, checksum(path))


def seal(folder: StepFolder, result: dict[str, Any], is_training: bool) -> Record:
    """Record a finished step's outputs. A training also gets spare copies of its small files."""
    record = load(folder) or Record()
    record.files, record.result = {name: _state(folder.path / name) for name in sorted(_outputs(folder))}, result
    checksums = {name: state.checksum for name, state in record.files.items()}
    if is_training:
        checksums.pop(_TRAINING_FACTS, None)
        record.content = _hashed(checksums)
    else:
        facts = {key: value for key, value in result.items() if key not in _REMARKS and not key.endswith("seconds")}
        record.content = _hashed([checksums, facts])
    with suppress(PermissionError):  # somebody else's work folder can still be looked at
        if is_training:
            with zipfile.ZipFile(folder.spares, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as spares:
                for name, state in record.files.items():
                    if state.size <= _LARGEST_SPARE and not is_weights(name):
                        spares.write(folder.path / name, name)
        record.save(folder)
    return record


def damaged(folder: StepFolder, record: Record) -> list[str]:
    """The outputs that are missing or changed. A file is read only if it was touched or copied."""
    found, touched = [], False
    for name, known in record.files.items():
        try:
            stat = os.stat(f"{folder.path}/{name}")
            if (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) == known[:3]:
                continue
            if stat.st_size == known.size and (state := _state(folder.path / name)).checksum == known.checksum:
                record.files[name], touched = state, True
                continue
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            pass
        found.append(name)
    if touched:
        with suppress(OSError):
            record.save(folder)
    if json.dumps(read_mapping(folder.marker)) != json.dumps(record.result):  # as text, since NaN equals nothing
        found.append(folder.marker.name)
    return found


def mend(folder: StepFolder, record: Record) -> None:
    """Put back a training's damaged files from their spares. The others are removed, for its action to rebuild."""
    for name in set(damaged(folder, record)) & set(record.files):
        remove(folder.path / name)
        with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(folder.spares) as spares:
            spares.extract(name, folder.path)
    for name in set(damaged(folder, record)) & set(record.files):
        remove(folder.path / name)
        if name == _TRAINING_FACTS:
            write_json(folder.path / name, record.result)
        elif name.startswith("ctranslate2/"):  # a conversion is rebuilt whole
            remove(folder.path / "ctranslate2")
