"""The one layout that every reader produces and every later step reads: line-aligned text files."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from orchestrator.files import create_text, stored_lines, write_lines

SOURCE, TARGET, TALKS, CLIPS = "source.txt", "target.txt", "talks.txt", "clips.tsv"


class Pair(NamedTuple):
    source: str
    target: str = ""
    talk: str = ""


class Clip(NamedTuple):
    path: str  # valid from any step's folder; empty for a clip that could not be used
    seconds: float
    talk: str


def write_pairs(pairs: Iterable[Pair], folder: Path = Path()) -> int:
    count = 0
    with ExitStack() as stack:
        sources, targets, talks = (stack.enter_context(create_text(folder / name)) for name in (SOURCE, TARGET, TALKS))
        for count, (source, target, talk) in enumerate(pairs, 1):  # noqa: B007
            sources.write(f"{source}\n")
            targets.write(f"{target}\n")
            talks.write(f"{talk}\n")
    return count


def pairs_in(folder: Path | str) -> Iterator[Pair]:
    return map(Pair, *(stored_lines(Path(folder, name)) for name in (SOURCE, TARGET, TALKS)))


def write_clips(clips: Iterable[Clip]) -> None:
    write_lines(CLIPS, (f"{clip.path}\t{clip.seconds:.3f}\t{clip.talk}" for clip in clips))


def clips_in(folder: Path | str) -> list[Clip]:
    rows = (line.split("\t") for line in stored_lines(Path(folder, CLIPS)))
    return [Clip(path, float(seconds), talk) for path, seconds, talk in rows]


def utterances_in(folder: Path | str) -> Iterator[tuple[Pair, Clip | None]]:
    """Each pair with its clip, if the corpus is speech."""
    clips = clips_in(folder) if Path(folder, CLIPS).exists() else repeat(None)
    return zip(pairs_in(folder), clips, strict=False)
