"""ELAN and Praat files as tiers of timed text, and the recordings that they belong to.

praatio reads a cut-off TextGrid as a shorter one, and pympi expands entities and gives dependent tiers no times.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from orchestrator.corpora.formats.xml_files import units
from orchestrator.corpora.speech.segments import audio_path
from orchestrator.errors import OrchestratorError
from orchestrator.text.languages import language_code
from orchestrator.text.lines import clean
from orchestrator.text.packed import is_packed, open_content, plain_suffix

MAX_BYTES = 100_000_000
_MEDIA = (".wav", ".flac", ".aiff", ".aif", ".mp3", ".m4a", ".ogg", ".opus", ".mp4", ".mov", ".mpg", ".mkv", ".webm")
# Praat itself reads only the free-standing strings and numbers, so its long and short forms are one format.
_PRAAT_VALUE = re.compile(r'"((?:[^"]|"")*+)"|![^\n]*|(?<![^\s=])(-?[\d.]++(?:[eE][-+]?\d+)?)(?!\S)')
_ELAN_PARTS = {"MEDIA_DESCRIPTOR", "TIME_SLOT", "ANNOTATION", "LINGUISTIC_TYPE"}


class Annotation(NamedTuple):
    start: float  # in seconds, on the file's own clock
    end: float
    text: str  # may be empty
    id: str = ""  # ELAN's


@dataclass(eq=False)
class Tier:
    name: str
    annotations: list[Annotation] = field(default_factory=list)  # in order. A dependent one has its parent's times
    speaker: str = ""
    language: str | None = None
    parent: "Tier | None" = None
    subdivides: bool = False  # its parent's annotations, as words do a sentence
    untimed: int = 0  # the annotations that have no place in the recording, and are left out

    def lineage(self) -> list["Tier"]:
        """Itself and its ancestors, ending in a tier that depends on none."""
        found = [self]
        while (parent := found[-1].parent) and parent not in found:
            found.append(parent)
        return found


class Media(NamedTuple):
    path: Path
    offset: float = 0.0  # the time in it at which the annotations' clock starts


class AnnotatedFile(NamedTuple):
    path: Path
    tiers: list[Tier]  # without Praat's tiers of points, and without those that have no annotation in ELAN
    linked: list[tuple[str, float]]  # the media's stored paths and offsets, sound before video

    def media(self) -> Media:
        """The linked recording where it is said to be or beside the file, or else the one of the file's own name."""
        folder = self.path.parent
        for stored, offset in self.linked:
            for name in (stored, re.split(r"[/\\]", stored)[-1]):
                if (path := audio_path(name, [folder])).is_file():
                    return Media(path, offset)
        stem = (self.path.with_suffix("") if is_packed(self.path) else self.path).stem
        for suffix in _MEDIA:
            for path in filter(Path.is_file, (folder / (stem + each) for each in (suffix, suffix.upper()))):
                offsets = (offset for stored, offset in self.linked if stored.lower().endswith(suffix))
                return Media(path, next(offsets, self.linked[0][1] if self.linked else 0.0))
        named = f" It names {self.linked[0][0]}." if self.linked else ""
        raise OrchestratorError(f"{self.path}: its recording was not found.{named} Put it beside it, as {stem}.wav.")


def is_annotated(path: Path) -> bool:
    return plain_suffix(path) in (".eaf", ".textgrid")


def annotated_files(path: Path) -> list[Path]:
    """The file itself, or those in the folder and in its subfolders."""
    return sorted(filter(is_annotated, path.rglob("[!.]*") if path.is_dir() else filter(Path.is_file, [path])))


def _content(path: Path) -> bytes:
    with open_content(path) as content:
        if len(data := content.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise OrchestratorError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes.")
    return data


def textgrid_text(path: Path) -> str:
    """Praat saves UTF-16 as soon as a text is not ASCII."""
    data = _content(path)
    try:
        return data.decode("utf-16" if data[:2] in (b"\xfe\xff", b"\xff\xfe") else "utf-8-sig")
    except UnicodeDecodeError:
        raise OrchestratorError(f"{path}: neither UTF-8 nor UTF-16. In Praat, save it as a text file.") from None


def _speaker_in(name: str) -> str:
    return name.partition("@")[2].strip()


def _read_textgrid(path: Path) -> AnnotatedFile:
    values = (match for match in _PRAAT_VALUE.finditer(textgrid_text(path)) if match.lastindex)

    def text() -> str:
        return clean(next(values)[1].replace('""', '"'))

    def number() -> float:
        return float(next(values)[2])

    if not text().startswith("ooTextFile") or text() != "TextGrid":
        raise ValueError
    tiers, _, _ = [], number(), number()
    for _ in range(int(number())):
        kind, name, _, _, count = text(), text(), number(), number(), range(int(number()))
        if kind == "IntervalTier":
            tiers.append(Tier(name, [Annotation(number(), number(), text()) for _ in count], _speaker_in(name)))
        else:
            _ = [(number(), text()) for _ in count]
    return AnnotatedFile(path, tiers, [])


def _spans(elements: list[Element], times: dict[str, float]) -> dict[str, tuple[float, float]]:
    """Each annotation's times. One without times of its own gets those of the nearest timed stretch around it."""
    aligned = [each for each in elements if each.tag == "ALIGNABLE_ANNOTATION"]
    slots = [(each.attrib["TIME_SLOT_REF1"], each.attrib["TIME_SLOT_REF2"]) for each in aligned]
    earliest, latest = dict(times), dict(times)
    for known, links in ((earliest, slots), (latest, [slot[::-1] for slot in reversed(slots)])):
        for one, other in links:
            if one in known:
                known.setdefault(other, known[one])
    return {
        each.attrib["ANNOTATION_ID"]: (earliest[start], latest[end])
        for each, (start, end) in zip(aligned, slots, strict=True)
        if start in earliest and end in latest
    }


def _in_order(elements: list[Element]) -> Iterator[Element]:
    """The parts of one annotation each name the one before them."""
    ids = {each.get("ANNOTATION_ID") for each in elements}
    following = {each.get("PREVIOUS_ANNOTATION"): each for each in elements}
    for first in (each for each in elements if each.get("PREVIOUS_ANNOTATION") not in ids):
        element: Element | None = first
        while element is not None:
            yield element
            element = following.pop(element.attrib["ANNOTATION_ID"], None)


def _read_elan(path: Path) -> AnnotatedFile:
    times, constraints, linked = dict[str, float](), dict[str, str](), list[tuple[bool, str, float]]()
    described, elements = dict[str, Mapping[str, str]](), dict[str, list[Element]]()
    for _, part, around, _ in units(BytesIO(_content(path)), str(path), "ANNOTATION_DOCUMENT", _ELAN_PARTS):
        if part.tag == "ANNOTATION":
            described.setdefault(around["TIER_ID"], around)
            elements.setdefault(around["TIER_ID"], []).extend(part)
        elif part.tag == "LINGUISTIC_TYPE":
            constraints[part.attrib["LINGUISTIC_TYPE_ID"]] = part.get("CONSTRAINTS", "")
        elif part.tag == "MEDIA_DESCRIPTOR":
            is_video, offset = "audio" not in part.get("MIME_TYPE", ""), int(part.get("TIME_ORIGIN", 0)) / 1000
            for url in filter(None, map(part.get, ("RELATIVE_MEDIA_URL", "MEDIA_URL"))):
                stored = re.sub(r"^file:(//|/(?=\.))?", "", url)
                linked += [(is_video, name, offset) for name in dict.fromkeys([stored, unquote(stored)])]
        elif value := part.get("TIME_VALUE"):
            times[part.attrib["TIME_SLOT_ID"]] = int(value) / 1000
    tiers = {name: Tier(name) for name in described}
    for name, tier in tiers.items():
        about = described[name]
        tier.speaker = clean(about.get("PARTICIPANT", "")) or _speaker_in(name)
        tier.language = None if about.get("LANG_REF", "und") == "und" else language_code(about["LANG_REF"])
        tier.parent = tiers.get(about.get("PARENT_REF", ""))
        tier.subdivides = constraints.get(about.get("LINGUISTIC_TYPE_REF", ""), "") not in ("", "Symbolic_Association")
    spans = _spans([each for group in elements.values() for each in group], times)
    for tier in sorted(tiers.values(), key=lambda tier: len(tier.lineage())):
        for each in _in_order(elements[tier.name]):
            name = each.attrib["ANNOTATION_ID"]
            if span := spans.get(each.get("ANNOTATION_REF", name)):
                spans[name] = span
                tier.annotations.append(Annotation(*span, clean(each.findtext("ANNOTATION_VALUE", "")), name))
        tier.annotations.sort(key=lambda annotation: annotation.start)
        tier.untimed = len(elements[tier.name]) - len(tier.annotations)
    return AnnotatedFile(path, list(tiers.values()), [each[1:] for each in sorted(linked, key=lambda each: each[0])])


def read_annotated(path: Path) -> AnnotatedFile:
    is_elan = plain_suffix(path) == ".eaf"
    try:
        return _read_elan(path) if is_elan else _read_textgrid(path)
    except (StopIteration, AttributeError, KeyError, OverflowError, TypeError, ValueError):
        advice = "an ELAN file. Save it again in ELAN" if is_elan else "a TextGrid. In Praat, save it as a text file"
        raise OrchestratorError(f"{path}: cut off, damaged, or not {advice}.") from None
