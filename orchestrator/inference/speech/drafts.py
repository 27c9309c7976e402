"""A transcript as new tiers: in a copy of the ELAN or Praat file whose segments it has, or else in a new file.

The copy is edited in place, since pympi and praatio write anew what they have understood of a file.
"""

import mimetypes
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from orchestrator.corpora.speech.annotations import Annotation, Tier, textgrid_text
from orchestrator.inference.speech.transcript import Transcript
from orchestrator.text.packed import open_content

_NEW_ELAN_FILE = """<ANNOTATION_DOCUMENT AUTHOR="" FORMAT="3.0" VERSION="3.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
    <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds"/><TIME_ORDER/>
    <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="default-lt" TIME_ALIGNABLE="true"/>
</ANNOTATION_DOCUMENT>"""
_ELAN_ORDER = ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "LOCALE", "LANGUAGE", "CONSTRAINT"]  # its schema's
_ASSOCIATION = "Symbolic_Association"
_NEW_PRAAT_FILE = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = {}
tiers? <exists>
size = 0
item []:"""
_LABELS = r"(?:![^\n]*|[^\d!-])*+"  # what Praat passes over on its way to a number
_PRAAT_HEAD = re.compile(rf'"TextGrid"{_LABELS}(\S+){_LABELS}(\S+)({_LABELS})(\d+)')


class _Draft(NamedTuple):
    name: str
    parent: Tier | None  # None in a new file
    annotations: list[Annotation]  # with the ids of the parent's


def _drafts(transcript: Transcript) -> Iterator[_Draft]:
    """Their names hold no language and no usual word, so that a draft is never taken for a person's work as data."""
    cues = transcript.cues()
    segments: list[tuple[Tier | None, Annotation]] = [(None, Annotation(cue.start, cue.end, "")) for cue in cues]
    if transcript.segments:
        segments = list(transcript.segments.found)
    sides = {} if transcript.is_direct else {"draft": [cue.text for cue in cues]}
    if transcript.target:
        sides["draft-mt"] = [cue.translation or "" for cue in cues]
    parents = list(dict.fromkeys(tier for tier, _ in segments)) or [None]
    for parent in parents:
        for name, texts in sides.items():
            own = [
                each._replace(text=text) for (tier, each), text in zip(segments, texts, strict=False) if tier is parent
            ]
            yield _Draft(f"{name}@{parent.speaker or parent.name}" if parent and parents[1:] else name, parent, own)


def _unused(name: str, taken: set[str]) -> str:
    """Which is then taken too."""
    start, at, speaker = name.partition("@")
    names = (f"{start}{f'-{number}' if number > 1 else ''}{at}{speaker}" for number in count(1))
    taken.add(name := next(each for each in names if each not in taken))
    return name


def _add(root: Any, tag: str, **attributes: str) -> Any:
    """A new child, where ELAN's schema has it."""
    earlier = _ELAN_ORDER[: _ELAN_ORDER.index(tag) + 1]
    element = root.makeelement(tag, attributes)
    [each for each in root if each.tag in earlier][-1].addnext(element)
    return element


def _link_media(root: Any, audio: Path, folder: Path, is_new: bool) -> None:
    """The copy may lie in another folder, from which ELAN must still find the recording."""
    header = root.find("HEADER")
    if is_new:
        kind = mimetypes.guess_type(audio)[0] or "audio/*"
        header.append(root.makeelement("MEDIA_DESCRIPTOR", MEDIA_URL=audio.absolute().as_uri(), MIME_TYPE=kind))
    links = header.findall("MEDIA_DESCRIPTOR")
    alike = [each for each in links if each.get("MEDIA_URL", "").lower().endswith(audio.suffix.lower())]
    named = [each for each in alike if unquote(each.get("MEDIA_URL")).endswith(audio.name)]
    if (is_new or folder.resolve() != audio.parent.resolve()) and alike:
        relative = Path(os.path.relpath(audio.parent.resolve(), folder.resolve()), audio.name).as_posix()
        (named or alike)[0].set("RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}")


def elan_text(transcript: Transcript, folder: Path) -> str:
    """A draft depends on the tier of its segments, and so follows when a boundary is moved."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, remove_blank_text=True)
    if transcript.segments:
        with open_content(transcript.segments.file.path) as content:
            root = etree.fromstring(content.read(), parser)
    else:
        root = etree.fromstring(_NEW_ELAN_FILE, parser)
        root.set("DATE", datetime.fromtimestamp(transcript.audio.stat().st_mtime, UTC).isoformat(timespec="seconds"))
    _link_media(root, transcript.audio, folder, not transcript.segments)
    counters = root.xpath("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']")
    used = " ".join([*root.xpath("//@ANNOTATION_ID"), *(each.text or "" for each in counters)])
    last, slots = max(map(int, re.findall(r"\d{1,18}", used)), default=0), count(1)
    kind, names = _unused("draft", set(root.xpath("//@LINGUISTIC_TYPE_ID"))), set(root.xpath("//@TIER_ID"))
    _add(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=kind, CONSTRAINTS=_ASSOCIATION, TIME_ALIGNABLE="false")
    if _ASSOCIATION not in root.xpath("CONSTRAINT/@STEREOTYPE"):
        _add(root, "CONSTRAINT", STEREOTYPE=_ASSOCIATION, DESCRIPTION="1-1 association with a parent annotation")
    first = None  # in a new file, the tier that has the times
    for draft in _drafts(transcript):
        tier = _add(root, "TIER", TIER_ID=_unused(draft.name, names), LINGUISTIC_TYPE_REF="default-lt")
        if parent := draft.parent.name if draft.parent else first:
            tier.attrib.update({"LINGUISTIC_TYPE_REF": kind, "PARENT_REF": parent})
        if draft.parent and draft.parent.speaker:
            tier.set("PARTICIPANT", draft.parent.speaker)
        first = first or tier.get("TIER_ID")
        for number, each in enumerate(draft.annotations, 1):
            if parent and not each.text:
                continue
            last += 1
            tag, links = "REF_ANNOTATION", {"ANNOTATION_REF": each.id or f"a{number}"}
            if not parent:
                tag, links = "ALIGNABLE_ANNOTATION", {f"TIME_SLOT_REF{side}": f"ts{next(slots)}" for side in (1, 2)}
                for slot, time in zip(links.values(), each[:2], strict=True):
                    value = str(round(1000 * time))
                    etree.SubElement(root.find("TIME_ORDER"), "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=value)
            annotation = etree.SubElement(etree.SubElement(tier, "ANNOTATION"), tag, ANNOTATION_ID=f"a{last}", **links)
            etree.SubElement(annotation, "ANNOTATION_VALUE").text = each.text
    for counter in counters:  # ELAN numbers further annotations from here
        counter.text = str(last)
    etree.indent(root, "    ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{etree.tostring(root.getroottree(), encoding="unicode")}'


def _intervals(annotations: list[Annotation], start: float, end: float) -> Iterator[Annotation]:
    """Praat's tiers have no holes."""
    for each in annotations:
        if each.start > start:
            yield Annotation(start, each.start, "")
        yield each
        start = each.end
    if end > start:
        yield Annotation(start, end, "")


def praat_text(transcript: Transcript) -> str:
    """The new tiers follow the file's own, in its long or short form."""
    file = transcript.segments.file if transcript.segments else None
    end = max([transcript.seconds, *(sentence.end for sentence in transcript.sentences[-1:])])
    text = textgrid_text(file.path).replace("\r\n", "\n").rstrip() if file else _NEW_PRAAT_FILE.format(end)
    head = _PRAAT_HEAD.search(text)
    assert head  # the file has been read
    start, end, is_long, size = float(head[1]), float(head[2]), "=" in head[3], int(head[4])
    names, lines = {tier.name for tier in file.tiers} if file else set[str](), []

    def block(depth: int, title: str, values: dict[str, Any]) -> None:
        lines.extend([f"{'    ' * depth}{title}:"] if is_long else [])
        for key, value in values.items():
            shown = '"{}"'.format(value.replace('"', '""')) if isinstance(value, str) else repr(value)
            lines.append(f"{'    ' * (depth + 1)}{key} = {shown}" if is_long else shown)

    for draft in _drafts(transcript):
        size, intervals = size + 1, list(_intervals(draft.annotations, start, end))
        about = {"class": "IntervalTier", "name": _unused(draft.name, names), "xmin": start, "xmax": end}
        block(1, f"item [{size}]", about | {"intervals: size": len(intervals)})
        for number, each in enumerate(intervals, 1):
            block(2, f"intervals [{number}]", {"xmin": float(each.start), "xmax": float(each.end), "text": each.text})
    return "\n".join([f"{text[: head.start(4)]}{size}{text[head.end(4) :]}", *lines])
