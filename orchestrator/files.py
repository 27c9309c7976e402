"""Where things are kept, and how they are written so that a crash leaves no half."""

import fcntl
import hashlib
import itertools
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from orchestrator.errors import OrchestratorError
from orchestrator.messages import log, size

_PACKAGE = Path(__file__).resolve().parent
_PLAIN_NAME = re.compile(r"\w[\w .+@=-]{0,99}")


def shipped(relative: str) -> Path:
    """A path under configs/ or recipes/: inside the package in a wheel, beside it in a checkout."""
    return (_PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent) / relative


def cache_folder() -> Path:
    import platformdirs

    chosen = os.environ.get("ORCHESTRATOR_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("mt-orchestrator")


def plain_name(name: str, what: str) -> str:
    """Refuse a name that would not stay one folder."""
    if not _PLAIN_NAME.fullmatch(name) or ".." in name:
        raise OrchestratorError(
            f"{what} {name!r} becomes a folder name: use letters, digits, '-' and '_', without '/' or '..'."
        )
    return name


def create_text(path: Path | str) -> TextIO:
    return open(path, "w", encoding="utf-8", newline="\n")


def write_lines(path: Path | str, lines: Iterable[str]) -> None:
    with create_text(path) as file:
        file.writelines(f"{line}\n" for line in lines)


def stored_lines(path: Path | str) -> Iterator[str]:
    """Lines of a file that we wrote ourselves, and so need not check or clean."""
    with open(path, encoding="utf-8", newline="\n") as file:
        for line in file:
            yield line[:-1]


@contextmanager
def _replacing(path: Path, suffix: str = "") -> Iterator[Path]:
    """Yield a draft, which takes path's place if all goes well."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp{suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, text: str) -> None:
    with _replacing(path) as draft, create_text(draft) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, value: Any) -> None:
    # Escaped to ASCII, so that a path in no valid encoding is stored too.
    write_atomically(path, json.dumps(value, indent=1) + "\n")


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _receipt(path: Path) -> Path:
    """Holds the checksum of what we last wrote to path. It is in the cache, to keep users' folders tidy."""
    return cache_folder() / "written" / hashlib.sha256(bytes(path.parent.resolve() / path.name)).hexdigest()[:32]


def is_own_output(path: Path) -> bool:
    """Whether output_file wrote this file, and nobody has changed it since."""
    with suppress(OSError):
        return not path.is_symlink() and _receipt(path).read_text() == checksum(path)
    return False


def _move_aside(path: Path) -> None:
    """Rename talk.txt to talk.txt.bak, or talk.txt.bak2 if that is taken, and say so."""
    names = (path.with_name(f"{path.name}.bak{count if count > 1 else ''}") for count in itertools.count(1))
    aside = path.rename(next(name for name in names if not os.path.lexists(name)))
    log.warning(f"{path} was in the way, and is now {aside.name}.")


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which then becomes path. For every file that we put in a user's folder.

    What is at path is moved aside first, unless it is our own earlier output or equal to the new.
    """
    with _replacing(path, path.suffix) as draft:
        yield draft
        written = checksum(draft)
        if os.path.lexists(path) and not (is_own_output(path) or (path.is_file() and checksum(path) == written)):
            _move_aside(path)
    with suppress(OSError):  # without a receipt, the file is only moved aside once too often
        _receipt(path).parent.mkdir(parents=True, exist_ok=True)
        _receipt(path).write_text(written)


def write_output(path: Path, text: str) -> None:
    with output_file(path) as draft, create_text(draft) as file:
        file.write(text)


def remove_outputs(folder: Path) -> None:
    """Remove our own unchanged output under folder, and the folders that this empties."""
    for top, _, names in os.walk(folder, topdown=False):
        for path in filter(is_own_output, (Path(top, name) for name in names)):
            path.unlink()
            with suppress(OSError):
                _receipt(path).unlink()
        with suppress(OSError):
            os.rmdir(top)


def read_json(path: Path) -> Any:
    """The file's value, or None if there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError as error:
        raise OrchestratorError(f"{path} is damaged ({error}). Delete it and run again.") from None


def read_mapping(path: Path) -> dict[str, Any]:
    """A JSON object that we can do without: empty if the file is missing or damaged."""
    with suppress(OrchestratorError):
        if isinstance(stored := read_json(path), dict):
            return stored
    return {}


def read_versioned(path: Path, newest: int) -> Any:
    """Like read_json, for a stored format that carries a version."""
    stored = read_json(path)
    if stored is not None:
        version = stored.get("format") if isinstance(stored, dict) else None
        if not isinstance(version, int):
            raise OrchestratorError(f"{path} has no format version, so this program did not write it.")
        if version > newest:
            raise OrchestratorError(
                f"{path} has format {version}, and this release reads up to {newest}. Upgrade the package."
            )
    return stored


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def link(path: Path, target: Path) -> None:
    """Point path at target, relatively, so that the work folder can move."""
    relative = os.path.relpath(target, path.parent)
    if not (path.is_symlink() and os.readlink(path) == relative):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.is_symlink():
            remove(path)
        with _replacing(path) as draft:
            draft.symlink_to(relative)


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Hold a lock, waiting for it if need be.

    Yields the descriptor, which filelock keeps private: a child process that inherits it holds the lock
    until it is dead too, even if this process is killed first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


@contextmanager
def locked_if_free(path: Path) -> Iterator[bool]:
    """Hold a lock unless somebody else does. Yields whether we hold it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        yield free


def is_locked(path: Path) -> bool:
    try:
        with open(path) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def folder_size(folder: Path) -> int:
    total = 0
    for path in (Path(top, name) for top, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):  # a running step may just have removed it
            total += path.lstat().st_size
    return total


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path.absolute(), *path.absolute().parents) if folder.exists())


def free_space(path: Path) -> int:
    return shutil.disk_usage(_nearest_existing(path)).free


def disk_shortages(needs: Iterable[tuple[Path, float]]) -> Iterator[str]:
    """A sentence for each disk that cannot hold all the bytes that its folders need."""
    disks: dict[int, dict[Path, float]] = {}
    for folder, count in filter(lambda need: need[1], needs):
        on_disk = disks.setdefault(_nearest_existing(folder).stat().st_dev, {})
        on_disk[folder] = on_disk.get(folder, 0) + count
    for on_disk in disks.values():
        if (needed := sum(on_disk.values())) > (free := free_space(next(iter(on_disk)))):
            folders = " and ".join(map(str, on_disk))
            yield f"The disk may fill up: about {size(needed)} are needed in {folders}, and {size(free)} are free."
