"""Reads an SRT, WebVTT or ASS file so that it can be written back with other text, and all else as it was.

pysubs2 is not used for this: it drops cue numbers, notes, cue settings and the styling that it does not know.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import clean
from orchestrator.text.packed import plain_suffix

Form = Literal["srt", "vtt", "ass"]
MAX_CUE = 2000  # characters

_TIME = r"(-?\d{1,9}(?: ?: ?\d{1,9}){1,2})(?:[,.](\d{1,9}))?"
_TIMING = re.compile(rf"{_TIME} ?--> ?{_TIME}( .*)?")
# A time of day in a cue's text has no fraction of a second, or else no arrow beside it.
_EXACT = r"\d[\d:]{2,12}[,.]\d{1,9}"
_LIKE_TIMING = re.compile(
    rf"^(?:{_EXACT}|\d+:\d+:[\d:]+) ?[-–—]* ?[>→]|^{_EXACT} ?[-–—]+ ?{_EXACT}$|--> ?(?:{_EXACT}|\d+:\d+:\d)"
)
_VTT_BLOCK = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")
_ASS_SECTION = re.compile(r"\[(script info|v4\+? styles|events)\]", re.I)
_ASS_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
_ASS_DRAWING = re.compile(r"\\p[1-9]")


@dataclass
class Subtitle:
    before: list[str]  # every line since the last cue's text
    head: str  # its line of times, or in ASS the fields before the text
    start: int  # in milliseconds
    end: int
    lines: list[str]
    line_number: int  # of its first line of text
    voice: tuple[str, ...] = ()  # in ASS, its style and its speaker
    time_fields: tuple[int, int] = (1, 2)  # in ASS

    def move(self, start: int, end: int, form: Form) -> None:
        if (start, end) == (self.start, self.end):
            return
        self.start, self.end = start, end
        if form == "ass":
            fields = self.head.split(",")
            for place, time in zip(self.time_fields, (start, end), strict=True):
                fields[place] = re.sub(_TIME, _timestamp(time, form), fields[place])
            self.head = ",".join(fields)
        else:
            self.head = _TIMING.sub(rf"{times_line(start, end, form)}\5", clean(self.head))


@dataclass
class SubtitleFile:
    form: Form
    cues: list[Subtitle]
    after: list[str]

    def text(self) -> str:
        lines = []
        for cue in self.cues:
            own = [cue.head + r"\N".join(cue.lines)] if self.form == "ass" else [cue.head, *cue.lines]
            lines += cue.before + own
        return "".join(f"{line}\n" for line in [*lines, *self.after])


def escaped(text: str, form: Form) -> str:
    """Text that a reader of that format will not take for markup or for times."""
    if form == "ass":
        return text.replace("{", "(").replace("}", ")").replace("\\", "\\\N{WORD JOINER}")
    return html.escape(text, quote=False) if form == "vtt" else text.replace("-->", "→")


def _timestamp(time: int, form: Form) -> str:
    hours, rest = time // 3_600_000, f"{time // 60_000 % 60:02}:{time // 1000 % 60:02}"
    if form == "ass":
        return f"{hours}:{rest}.{time % 1000 // 10:02}"
    return f"{hours:02}:{rest}{'.' if form == 'vtt' else ','}{time % 1000:03}"


def times_line(start: int, end: int, form: Form) -> str:
    return f"{_timestamp(start, form)} --> {_timestamp(end, form)}"


def _milliseconds(clock: str, fraction: str | None) -> int:
    whole = sum(int(part) * 60**place for place, part in enumerate(reversed(clock.split(":"))))
    return round(1000 * (whole + float(f"0.{fraction or 0}")))


def _text_length(lines: list[str], form: Form, is_last: bool) -> int:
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


def _timings(cleaned: list[str], form: Form, name: str) -> Iterator[tuple[int, re.Match[str]]]:
    in_note = False
    for index, line in enumerate(cleaned):
        starts_block = index == 0 or not cleaned[index - 1]
        in_note = form == "vtt" and bool(_VTT_BLOCK.match(line) if starts_block else in_note)
        if timing := _TIMING.fullmatch(line):
            yield index, timing
            in_note = False
        elif _LIKE_TIMING.search(line[:100]) and not in_note:
            advice = f"Write them as {times_line(62_500, 64_000, form)}."
            raise OrchestratorError(f"{name}, line {index + 1}: '{line[:100]}' is not a cue's times. {advice}")


def _read_blocks(lines: list[str], form: Form, name: str) -> SubtitleFile:
    cleaned = list(map(clean, lines))
    timings, cues, used = list(_timings(cleaned, form, name)), [], 0
    for (index, timing), following in zip(timings, [*(index for index, _ in timings[1:]), len(lines)], strict=False):
        end = index + 1 + _text_length(cleaned[index + 1 : following], form, following == len(lines))
        times = _milliseconds(timing[1], timing[2]), _milliseconds(timing[3], timing[4])
        text = [lines[at] for at in range(index + 1, end) if cleaned[at]]
        cues.append(Subtitle(lines[used:index], lines[index], *times, text, index + 2))
        used = end
    return SubtitleFile(form, cues, lines[used:])


def _read_events(lines: list[str], name: str) -> SubtitleFile:
    """A drawing is no text, so it stays in its cue's head."""
    names, cues, used = _ASS_FIELDS, [], 0
    for index, line in enumerate(lines):
        kind, _, rest = line.strip().lower().partition(":")
        if kind == "format" and {"start", "end", "text"} <= set(listed := re.findall(r"\w+", rest)):
            names = listed
        elif kind == "dialogue":
            fields = dict(zip(names, line.partition(":")[2].split(",", len(names) - 1), strict=False))
            start, end = (re.fullmatch(_TIME, fields.get(key, "").strip()) for key in ("start", "end"))
            if not (start and end and "text" in fields and names[-1] == "text"):
                raise OrchestratorError(f"{name}, line {index + 1}: an event needs the fields {', '.join(names)}.")
            text = "" if _ASS_DRAWING.search(fields["text"]) else fields["text"]
            times = _milliseconds(*start.groups()), _milliseconds(*end.groups())
            voice = fields.get("style", ""), fields.get("name", "")
            places = names.index("start"), names.index("end")
            head = line.removesuffix(text)
            cues.append(Subtitle(lines[used:index], head, *times, [text] if text else [], index + 1, voice, places))
            used = index + 1
    return SubtitleFile("ass", cues, lines[used:])


def _form_of(lines: Iterable[str]) -> Form | None:
    first, second, *_ = *filter(None, (clean(line) for line, _ in zip(lines, range(20), strict=False))), "", ""
    if first.startswith("WEBVTT"):
        return "vtt"
    if _ASS_SECTION.fullmatch(first):
        return "ass"
    timing = second if first.isdigit() else first
    return "srt" if _TIMING.fullmatch(timing) or _LIKE_TIMING.search(timing[:100]) else None


def are_subtitles(first_lines: Iterable[str], name: str) -> bool:
    return plain_suffix(Path(name)) in (".srt", ".vtt", ".ass", ".ssa") or _form_of(first_lines) is not None


def read_subtitles(raw_lines: Iterable[str], name: str) -> SubtitleFile:
    """The content tells the format, and where it does not, the ending of the name."""
    lines = [line.rstrip("\r").replace("\ufeff", "") for line in raw_lines]
    form, suffix = _form_of(lines), plain_suffix(Path(name))
    if form == "ass" or (form is None and suffix in (".ass", ".ssa")):
        file = _read_events(lines, name)
    else:
        file = _read_blocks(lines, "vtt" if form == "vtt" or suffix == ".vtt" else "srt", name)
    if not (file.cues or form) and any(map(clean, lines)):
        raise OrchestratorError(
            f"{name}: has no line with a cue's times, so it is neither SRT, WebVTT nor ASS. If it is plain text, "
            "give it another ending, such as .txt."
        )
    for cue in file.cues:
        if len(re.sub(r"\{[^{}]*\}", "{}", "".join(cue.lines))) > MAX_CUE:
            raise OrchestratorError(
                f"{name}, line {cue.line_number}: the cue is longer than the limit of {MAX_CUE:,} characters. Split it."
            )
    return file
