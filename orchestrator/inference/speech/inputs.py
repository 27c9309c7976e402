"""The files that `speech` is to work on, and what their outputs are called."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from orchestrator.corpora.speech.annotations import is_annotated, read_annotated
from orchestrator.errors import OrchestratorError
from orchestrator.files import is_own_output
from orchestrator.text.packed import is_packed, plain_suffix

_SOUND = "aac ac3 aif aifc aiff amr au caf flac m4a m4b mka mp2 mp3 oga ogg opus sph w64 wav wma"
_VIDEO = "3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv"
_MEDIA = frozenset(f"{_SOUND} {_VIDEO}".split())


def _in_folder(folder: Path, forms: Collection[str], out: Path | None) -> list[Path]:
    """Its recordings. Where ELAN or Praat files are asked for, one that is there takes the place of its recording."""

    def is_draft(path: Path) -> bool:
        is_in_out = out and path.resolve().is_relative_to(out.resolve()) and folder.resolve() in out.resolve().parents
        return bool(is_in_out) or Path(path.stem).suffix.startswith(".draft") or is_own_output(path)

    visible = (path for path in folder.rglob("*") if not any(part[0] == "." for part in path.relative_to(folder).parts))
    files = sorted(filter(Path.is_file, visible))
    annotated = [
        path for path in files if is_annotated(path) and plain_suffix(path)[1:] in forms and not is_draft(path)
    ]
    covered = set()
    for path in annotated:
        with suppress(OrchestratorError):  # it is reported when its turn comes
            covered.add(read_annotated(path).media().path.resolve())
    recordings = [path for path in files if path.suffix[1:].lower() in _MEDIA and path.resolve() not in covered]
    if not (annotated or recordings):
        raise OrchestratorError(
            f"{folder}: holds no audio or video file. Name a file to have it read whatever its ending."
        )
    return sorted([*annotated, *recordings])


def named_inputs(paths: Sequence[Path], forms: Collection[str], out: Path | None) -> Iterator[tuple[Path, str]]:
    """Each file with the stem of its outputs. Subfolders are kept, and two inputs of one name are numbered."""
    taken = set[str]()
    for given in paths:
        for path in _in_folder(given, forms, out) if given.is_dir() else [given]:
            name = path.relative_to(given) if given.is_dir() else Path(path.name)
            stem = name.with_name(Path(name.stem).stem if is_packed(name) else name.stem)
            stems = (f"{stem}{f'-{number}' if number > 1 else ''}" for number in count(1))
            free = next(each for each in stems if each.casefold() not in taken)
            taken.add(free.casefold())
            yield path, free
