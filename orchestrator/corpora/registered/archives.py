"""Unpacks the members that are needed, and nothing outside the step's folder."""

import posixpath
import shutil
import tarfile
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypedDict

from orchestrator.corpora.fingerprints import check_unchanged
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.text.packed import FREE_EXPANSION_BYTES, MAX_EXPANSION, Unpacker

MAX_MEMBERS = 1_000_000


def _leads_out(member: tarfile.TarInfo) -> bool:
    paths = [member.name]
    if member.issym() or member.islnk():
        start = posixpath.dirname(member.name) if member.issym() else ""
        paths.append(posixpath.normpath(posixpath.join(start, member.linkname)))
    return any(path.startswith("/") or ".." in path.split("/") for path in paths)


def extract(archive: Path, patterns: list[str], folder: Path) -> None:
    room = max(FREE_EXPANSION_BYTES, MAX_EXPANSION * archive.stat().st_size)
    with archive.open("rb") as packed, Unpacker(packed, ".gz") as stream:
        try:
            with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 20) as members:
                for count, member in enumerate(members):
                    if _leads_out(member):
                        raise OrchestratorError(f"{archive}: refused, as '{member.name}' leads out of the archive.")
                    room -= member.size
                    if room < 0 or count >= MAX_MEMBERS:
                        raise OrchestratorError(
                            f"{archive}: passes the limit of {MAX_EXPANSION} times its size or {MAX_MEMBERS:,} files."
                        )
                    name = posixpath.normpath(member.name)
                    if member.isfile() and any(fnmatchcase(name, pattern) for pattern in patterns):
                        (folder / name).parent.mkdir(parents=True, exist_ok=True)
                        with (folder / name).open("wb") as file:
                            shutil.copyfileobj(members.extractfile(member), file, 1 << 20)  # type: ignore[arg-type]
        except tarfile.TarError as error:
            raise OrchestratorError(f"{archive}: cut off, or not a tar archive ({error}). Get it again.") from None
        while stream.read(1 << 20):  # gzip's own checksum comes last
            pass


def unpacked_members(folder: Path, parts: Iterable[str], patterns: list[str]) -> list[Path]:
    """The needed members of an archive that somebody has unpacked into folder. Empty unless each pattern has some."""
    paths = set()
    for part in parts:  # a folder, or what the names of its files begin with
        paths |= set(filter(Path.is_file, [*folder.glob(f"{part}/**/*"), *folder.glob(f"{part.rstrip('*')}*")]))
    found = [{path for path in paths if fnmatchcase(str(path.relative_to(folder)), each)} for each in patterns]
    return sorted(set().union(*found)) if all(found) else []


class UnpackResult(TypedDict):
    deviations: list[str]
    warnings: list[str]


def unpack(job: Job) -> UnpackResult:
    folder = Path("files")
    folder.mkdir()
    files = list(map(Path, job.context["files"]))
    for path in files:
        if top := job.context.get("unpacked_in"):
            (folder / path.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / path.relative_to(top))
        elif path.name.endswith((".tgz", ".tar.gz")):
            extract(path, job.settings["members"], folder)
        else:
            shutil.copyfile(path, folder / path.name)
    check_unchanged(files, job.context.get("stamp"))
    deviations = [f"{name} is not the published file: its checksum differs." for name in job.context["altered"]]
    return {"deviations": deviations, "warnings": deviations}
