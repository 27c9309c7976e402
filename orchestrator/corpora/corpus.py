"""The one layout that every reader produces and every later step reads: line-aligned text files."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import count, repeat, takewhile, zip_longest
from pathlib import Path
from typing import NamedTuple, Required, TextIO, TypedDict

from orchestrator.files import create_text, stored_lines, write_lines

SOURCE, TARGET, TALKS, CLIPS = "source.txt", "target.txt", "talks.txt", "clips.tsv"
SPEAKERS = "speakers.txt"  # only in a corpus that names any
CANDIDATES = "candidates.txt"  # in a model's output: each line's best few, split by tabs


class Pair(NamedTuple):
    source: str
    target: str = ""
    talk: str = ""
    speaker: str = ""

    def reversed(self) -> "Pair":
        return Pair(self.target, self.source, self.talk, self.speaker)


class Clip(NamedTuple):
    path: str  # valid from any step's folder; empty for a clip that could not be used
    seconds: float
    talk: str
    speaker: str = ""


class Entry(NamedTuple):
    """A pair with all that belongs to it."""

    pair: Pair
    references: tuple[str, ...] = ()  # beyond the pair's target
    clip: Clip | None = None


class CorpusResult(TypedDict, total=False):
    """What a step that leaves a corpus says about it. Later steps read it through facts_of."""

    lines: Required[int]
    dropped: dict[str, int]  # by reason
    notes: list[str]
    warnings: list[str]
    deviations: list[str]  # from the published corpus
    clips: int
    hours: float
    aligned: bool  # whether speech has one sentence for each clip


def write_pairs(pairs: Iterable[Pair], folder: Path = Path()) -> int:
    written = 0
    with ExitStack() as stack:
        sources, targets, talks = (stack.enter_context(create_text(folder / name)) for name in (SOURCE, TARGET, TALKS))
        speakers = None
        for source, target, talk, speaker in pairs:
            if speaker and not speakers:
                speakers = stack.enter_context(create_text(folder / SPEAKERS))
                speakers.write("\n" * written)
            if speakers:
                speakers.write(f"{speaker}\n")
            sources.write(f"{source}\n")
            targets.write(f"{target}\n")
            talks.write(f"{talk}\n")
            written += 1
    return written


def speakers_in(folder: Path | str) -> Iterator[str]:
    """Each line's speaker. Where the corpus names none, they are empty and never end."""
    return stored_lines(Path(folder, SPEAKERS)) if Path(folder, SPEAKERS).exists() else repeat("")


def pairs_in(folder: Path | str) -> Iterator[Pair]:
    return map(Pair, *(stored_lines(Path(folder, name)) for name in (SOURCE, TARGET, TALKS)), speakers_in(folder))


def write_clips(clips: Iterable[Clip]) -> None:
    write_lines(CLIPS, (f"{clip.path}\t{clip.seconds:.3f}\t{clip.talk}" for clip in clips))


def clips_in(folder: Path | str) -> list[Clip]:
    rows = (line.split("\t") for line in stored_lines(Path(folder, CLIPS)))
    return [
        Clip(path, float(seconds), talk, who)
        for (path, seconds, talk), who in zip(rows, speakers_in(folder), strict=False)
    ]


def _reference_file(folder: Path | str, number: int) -> Path:
    return Path(folder, f"target.ref{number}.txt")


def further_references(folder: Path | str) -> list[Path]:
    """The corpus's references beyond target.txt. Each file has a line for every line of it."""
    return list(takewhile(Path.exists, (_reference_file(folder, number) for number in count(1))))


def entries_in(folder: Path | str) -> Iterator[Entry]:
    files = further_references(folder)
    references = zip(*map(stored_lines, files), strict=True) if files else repeat(())
    clips = clips_in(folder) if Path(folder, CLIPS).exists() else repeat(None)
    return map(Entry, pairs_in(folder), references, clips)


def utterances_in(folder: Path | str) -> Iterator[tuple[Pair, Clip | None]]:
    """Each pair with its clip, if the corpus is speech."""
    return ((entry.pair, entry.clip) for entry in entries_in(folder))


def write_entries(entries: Iterable[Entry], reference_count: int = 0) -> int:
    """Store pairs, further references and clips. reference_count is needed if later entries have more than the first.

    A missing reference is stored as the first one, since an empty one would lower scores.
    """
    files, clips = list[TextIO](), list[Clip]()

    def pairs() -> Iterator[Pair]:
        for pair, references, clip in entries:
            while len(files) < (reference_count or len(references)):
                files.append(stack.enter_context(create_text(_reference_file(Path(), len(files) + 1))))
            for file, reference in zip_longest(files, references) if files else ():
                file.write(f"{reference or pair.target}\n")
            if clip:
                clips.append(clip)
            yield pair

    with ExitStack() as stack:
        lines = write_pairs(pairs())
    if clips:
        write_clips(clips)
    return lines
