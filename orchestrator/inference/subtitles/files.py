"""Reads an SRT or WebVTT file so that it can be written back with other text, and all else as it was.

Subtitle libraries are not used for this: they drop notes, cue settings and styling that they do not know.
"""

import html
import re
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import clean, raw_lines

_TIME = r"(-?\d+(?: ?: ?\d+){1,2})(?:[,.](\d+))?"
_TIMING = re.compile(rf"{_TIME} ?--> ?{_TIME}(?: .*)?")
_LIKE_TIMING = re.compile(r"\d+:\d+\S*\s*[-–—]*[>→]|-->\s*\d+:\d+|\d+:\d+:\d+[,.]\d+\s*[-–—]+\s*\d+:\d+")
_VTT_BLOCK = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")


@dataclass
class Subtitle:
    before: list[str]  # every line since the last cue's text, up to and with this one's times
    start: float
    end: float
    lines: list[str]
    line_number: int  # of its first line of text


@dataclass
class SubtitleFile:
    form: str  # srt or vtt
    cues: list[Subtitle]
    after: list[str]

    def text(self) -> str:
        lines = [line for cue in self.cues for line in (*cue.before, *cue.lines)]
        return "".join(f"{line}\n" for line in [*lines, *self.after])


def escaped(text: str, form: str) -> str:
    """Text that a reader of that format will not take for markup or for times."""
    return html.escape(text, quote=False) if form == "vtt" else text.replace("-->", "→")


def _seconds(clock: str, fraction: str | None) -> float:
    whole = sum(int(part) * 60**place for place, part in enumerate(reversed(clock.split(":"))))
    return whole + float(f"0.{fraction or 0}")


def _text_length(lines: list[str], form: str, is_last: bool) -> int:
    """How many of the lines between two cues' times are the first one's text. The lines are cleaned."""
    end = len(lines)
    if not is_last and end:
        # The next cue's number or name. People leave out the empty line before a number, or add one after it.
        last = max((index for index, line in enumerate(lines) if line), default=0)
        is_set_off = last > 0 and not lines[last - 1]
        is_number = lines[last].isdigit() and (is_set_off or (form == "srt" and last == end - 1))
        if is_number or (form == "vtt" and is_set_off and last == end - 1):
            end = last
    if form == "vtt":
        end = next((at for at in range(1, end) if not lines[at - 1] and _VTT_BLOCK.match(lines[at])), end)
    while end and not lines[end - 1]:
        end -= 1
    return end


def read_subtitles(path: Path) -> SubtitleFile:
    lines = [line.rstrip("\r").replace("\ufeff", "") for line in raw_lines(path)]
    cleaned = list(map(clean, lines))
    form = "vtt" if next(filter(None, cleaned), "").startswith("WEBVTT") or path.suffix.lower() == ".vtt" else "srt"
    timings, in_note = [], False
    for index, line in enumerate(cleaned):
        starts_block = index == 0 or not cleaned[index - 1]
        in_note = form == "vtt" and bool(_VTT_BLOCK.match(line) if starts_block else in_note)
        if timing := _TIMING.fullmatch(line):
            timings.append((index, timing))
            in_note = False
        elif _LIKE_TIMING.search(line) and not in_note:
            example = "00:01:02,500 --> 00:01:04,000".replace(",", "." if form == "vtt" else ",")
            raise OrchestratorError(
                f"{path}, line {index + 1}: '{line}' is not a cue's times. Write them as {example}."
            )
    if not timings and any(cleaned) and not cleaned[0].startswith("WEBVTT"):
        raise OrchestratorError(
            f"{path}: has no line with a cue's times, so it is neither SRT nor WebVTT. If it is plain text, "
            "give it another ending, such as .txt."
        )
    cues, used = [], 0
    for (index, timing), following in zip(timings, [*(index for index, _ in timings[1:]), len(lines)], strict=False):
        end = index + 1 + _text_length(cleaned[index + 1 : following], form, following == len(lines))
        times = _seconds(timing[1], timing[2]), _seconds(timing[3], timing[4])
        text = [lines[at] for at in range(index + 1, end) if cleaned[at]]
        cues.append(Subtitle(lines[used : index + 1], *times, text, index + 2))
        used = end
    return SubtitleFile(form, cues, lines[used:])
