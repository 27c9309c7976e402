"""A speech corpus as its readers find it: stretches of recordings, and their words."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.corpora.corpus import Pair
from orchestrator.errors import OrchestratorError

_TIME = re.compile(r"((?:\d{1,9}:){0,2})(\d{1,12}\.?\d*|\.\d+)(e[-+]?0?\d)? ?(?:s|sec)?", re.I)
_TIMECODE = re.compile(r"\d+[:;]\d+[:;]\d+[:;]\d+")


@dataclass(frozen=True)
class Segment:
    recording: Path
    start: float | None
    end: float | None
    where: str
    talk: str = ""
    channel: int | None = None  # counted from 0; None for the mix of all
    speaker: str = ""


@dataclass
class SpeechSet:
    segments: list[Segment] = field(default_factory=list)
    sentences: list[Pair] = field(default_factory=list)
    aligned: bool = True  # one sentence for each segment
    deviations: list[str] = field(default_factory=list)
    references: list[tuple[str, ...]] = field(default_factory=list)  # further translations of each sentence
    warnings: list[str] = field(default_factory=list)

    def add(self, segment: Segment, transcript: str, translation: str = "", references: tuple[str, ...] = ()) -> None:
        self.segments.append(segment)
        self.sentences.append(Pair(transcript, translation, segment.talk, segment.speaker))
        self.references.append(references)

    def recordings(self) -> list[Path]:
        return list(dict.fromkeys(segment.recording for segment in self.segments))


def seconds(text: str, where: str) -> float | None:
    """12.5, 12,5 from a German spreadsheet, 1:02.5 or 0:01:02.5 as seconds. An empty text is None."""
    if not text:
        return None
    if _TIMECODE.fullmatch(text):
        raise OrchestratorError(
            f"{where}: '{text}' is an editor's timecode, which counts frames at a rate that it does not state. "
            "Give seconds, such as 12.5, or 00:00:12.5."
        )
    time = _TIME.fullmatch(text.replace(",", "."))
    parts = [*map(float, time[1].split(":")[:-1]), float(time[2] + (time[3] or ""))] if time else []
    if not parts or any(part > 60 for part in parts[1:]):
        raise OrchestratorError(f"{where}: '{text}' is not a time. Give seconds, such as 12.5.")
    return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))


def audio_path(name: str, folders: list[Path]) -> Path:
    """The file in the first of the folders that has it, or else where it would be in the very first."""
    # We read names as NFC with forward slashes; macOS stores NFD, and Windows writes backslashes.
    names = [name, name.replace("\\", "/"), unicodedata.normalize("NFD", name)]
    candidates = (folder / each for folder in folders for each in names)
    return next((path for path in candidates if path.is_file()), folders[0] / name)
