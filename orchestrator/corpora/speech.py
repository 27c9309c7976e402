"""Where a speech corpus's words and segments are: our table, Kaldi, TED-LIUM, LibriSpeech or IWSLT."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.corpora import parallel
from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.tables import open_table
from orchestrator.errors import OrchestratorError
from orchestrator.specs.yaml_files import parse_yaml
from orchestrator.text.lines import clean, raw_lines, read_lines

_LAYOUT = "Expected a header with the columns audio and en, and optionally start, end and de."
_STM_NOISE = re.compile(r"<[^> ]*>|\{[^} ]*\}|\(\d+\)")


@dataclass(frozen=True)
class Segment:
    recording: Path
    start: float | None
    end: float | None
    where: str
    talk: str = ""


@dataclass
class SpeechSet:
    segments: list[Segment] = field(default_factory=list)
    sentences: list[Pair] = field(default_factory=list)
    aligned: bool = True  # one sentence for each segment
    deviations: list[str] = field(default_factory=list)

    def add(self, segment: Segment, english: str, german: str = "") -> None:
        self.segments.append(segment)
        self.sentences.append(Pair(english, german, segment.talk))

    def recordings(self) -> list[Path]:
        return list(dict.fromkeys(segment.recording for segment in self.segments))


def _seconds(text: str, where: str) -> float | None:
    """Also 1,5 from a German spreadsheet, and 1:02.5."""
    if not text:
        return None
    try:
        parts = [float(part) for part in text.replace(",", ".").split(":")]
    except ValueError:
        parts = [math.nan]
    seconds = sum(part * 60**place for place, part in enumerate(reversed(parts)))
    if not 0 <= seconds < math.inf:
        raise OrchestratorError(f"{where}: '{text}' is not a time. Give seconds, such as 12.5.")
    return seconds


def _segment(recording: Path, start: str, end: str, where: str, talk: str = "") -> Segment:
    return Segment(recording, _seconds(start, where), _seconds(end, where), where, talk)


def _fields(path: Path, count: int, layout: str) -> Iterator[tuple[str, list[str]]]:
    """Lines split at spaces into count fields, of which the last may be empty."""
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split(" ", count - 1)
        if line and not line.startswith(";;"):
            if len(fields) < count - 1:
                raise OrchestratorError(f"{path}, line {number}: expected '{layout}'.")
            yield f"{path}, line {number}", [*fields, ""][:count]


def _audio_path(name: str, folders: list[Path]) -> Path:
    # We read names as NFC with forward slashes; macOS stores NFD, and Windows writes backslashes.
    names = [name, name.replace("\\", "/"), unicodedata.normalize("NFD", name)]
    candidates = [folder / each for folder in folders for each in names]
    return next((path for path in candidates if path.is_file()), candidates[0])


def _table(files: list[Path]) -> SpeechSet:
    path, found = files[0], SpeechSet()
    table = open_table(path, lambda cells: "audio" in cells and bool(set(parallel.ENGLISH) & set(cells)))
    if not table.header:
        raise OrchestratorError(f"{path}: no header found. {_LAYOUT}")
    columns = [table.column(*names) for names in (["audio"], ["start"], ["end"], parallel.ENGLISH, parallel.GERMAN)]
    if (columns[1] is None) != (columns[2] is None):
        raise OrchestratorError(f"{path}, line {table.header_line}: give both start and end, or neither. {_LAYOUT}")
    for number, row in table.rows(_LAYOUT):
        audio, start, end, english, german = ("" if column is None else row[column] for column in columns)
        if bool(start) != bool(end):
            raise OrchestratorError(f"{path}, line {number}: give both start and end, or neither for the whole file.")
        found.add(_segment(_audio_path(audio, [path.parent]), start, end, f"{path}, line {number}"), english, german)
    return found


def _by_id(path: Path, count: int, layout: str) -> dict[str, tuple[str, list[str]]]:
    entries: dict[str, tuple[str, list[str]]] = {}
    for where, (name, *rest) in _fields(path, count, layout):
        if name in entries:
            raise OrchestratorError(f"{where}: the id '{name}' is used twice.")
        entries[name] = where, rest
    return entries


def _kaldi(files: list[Path]) -> SpeechSet:
    folder, found = files[0].parent, SpeechSet()
    recordings = _by_id(folder / "wav.scp", 2, "id path")
    for where, (name,) in recordings.values():
        if name.endswith("|") or name.startswith("|"):
            raise OrchestratorError(f"{where}: this is a command, and commands are never run. Give the file's path.")
    spans = {name: (where, [name, "", ""]) for name, (where, _) in recordings.items()}
    if (folder / "segments").exists():
        spans = _by_id(folder / "segments", 4, "id recording start end")
    for name, (where, (words,)) in _by_id(folder / "text", 2, "id words").items():
        if name not in spans or spans[name][1][0] not in recordings:
            raise OrchestratorError(f"{where}: '{name}' has no recording in wav.scp or segments.")
        recording, start, end = spans[name][1]
        # Kaldi's relative paths start at the recipe's folder, somewhere above.
        path = _audio_path(recordings[recording][1][0], [folder, *folder.absolute().parents])
        found.add(_segment(path, start, "" if end == "-1" else end, spans[name][0]), words)
    return found


def _tedlium(files: list[Path]) -> SpeechSet:
    found = SpeechSet()
    if any(re.search("release.?3", part) for part in files[0].parts):
        found.deviations.append("TED-LIUM release 3 stands in for the thesis' release 2.")
    for path in files:
        for where, (talk, _, _, start, end, words) in _fields(path, 6, "talk channel speaker start end <labels> words"):
            if "ignore_time_segment_in_scoring" not in words:
                text = clean(_STM_NOISE.sub("", words)).replace(" '", "'")
                found.add(_segment(path.parent.parent / "sph" / f"{path.stem}.sph", start, end, where, talk), text)
    return found


def _librispeech(files: list[Path]) -> SpeechSet:
    found = SpeechSet(deviations=["LibriSpeech stands in for the thesis' TED-LIUM 2."])
    for path in files:
        for where, (name, words) in _fields(path, 2, "id words"):
            found.add(Segment(path.parent / f"{name}.flac", None, None, where), words.lower())
    return found


def _iwslt(files: list[Path]) -> SpeechSet:
    """The organisers' segments are not the reference's sentences; they meet only in their talks."""
    listing, order, *sides = files
    found = SpeechSet(sentences=list(parallel.read_pairs(sides)), aligned=False)
    talks = list(dict.fromkeys(sentence.talk for sentence in found.sentences))
    recordings = [Path(name).name.removesuffix(".wav") for name in read_lines(order) if name]
    if len(recordings) != len(talks):
        raise OrchestratorError(f"{order} lists {len(recordings)} recordings, but {sides[0]} has {len(talks)} talks.")
    named = [re.split(r"\D", name)[-1] for name in recordings]
    talk_of = dict(zip(recordings, named if sorted(named) == sorted(talks) else talks, strict=True))
    try:
        for number, item in enumerate(parse_yaml("\n".join(raw_lines(listing)), str(listing)), 1):
            name, start = Path(item["wav"]).name.removesuffix(".wav"), float(item["offset"])
            recording, end = listing.parent / "wavs" / f"{name}.wav", start + float(item["duration"])
            found.segments.append(Segment(recording, start, end, f"{listing}, item {number}", talk_of[name]))
    except (KeyError, TypeError, ValueError) as error:
        raise OrchestratorError(
            f"{listing}: each item needs offset, duration and a wav that {order.name} lists ({error})."
        ) from None
    found.segments.sort(key=lambda segment: (talks.index(segment.talk), segment.start))
    return found


READERS: dict[str, Callable[[list[Path]], SpeechSet]] = {
    "table": _table,
    "kaldi": _kaldi,
    "tedlium": _tedlium,
    "librispeech": _librispeech,
    "iwslt": _iwslt,
}


def part_paths(path: Path, part: str) -> list[Path]:
    """Where a corpus's top folder keeps its train, dev or test part."""
    patterns = [part, f"legacy/{part}", f"{part}.[tc]sv", "train-*" if part == "train" else f"{part}-clean"]
    return next((found for pattern in patterns if (found := sorted(path.glob(pattern)))), []) if path.is_dir() else []


def find_files(path: Path, part: str) -> tuple[str, list[Path]]:
    """The layout's name, and the files that hold its text."""
    paths = part_paths(path, part) or [path]
    first = paths[0]
    if first.is_file():
        return "table", [first]
    if (first / "wav.scp").is_file():
        return "kaldi", [first / "wav.scp", first / "text", *first.glob("segments")]
    if (first / "test-db.yaml").is_file():
        english = min(first.glob("*.en.xml"), default=first / "IWSLT.TED")
        return "iwslt", [first / "test-db.yaml", first / "FILE_ORDER", *parallel.find_files(english)]
    for layout, pattern in (("tedlium", "stm/[!.]*.stm"), ("librispeech", "*/*/[!.]*.trans.txt")):
        if files := sorted(file for folder in paths for file in folder.glob(pattern)):
            return layout, files
    raise OrchestratorError(
        f"{path}: no speech found. Expected a table (audio, start, end, en, de), a Kaldi data folder, or "
        "TED-LIUM's, LibriSpeech's or IWSLT's own layout."
    )


def read_set(layout: str, files: list[Path]) -> SpeechSet:
    found = READERS[layout](files)
    for segment in {segment.recording: segment for segment in reversed(found.segments)}.values():
        if not segment.recording.is_file():
            raise OrchestratorError(f"{segment.where}: there is no audio file {segment.recording}.")
    return found


def lm_files(path: Path) -> list[Path]:
    """TED-LIUM's text for language models."""
    return sorted(path.glob("LM/[!.]*.en*")) if path.is_dir() else []
