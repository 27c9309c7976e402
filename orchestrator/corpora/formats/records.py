"""Formats in which each entry names its own fields: JSON Lines, TMX and XLIFF."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import MAX_LINE_BYTES, clean, raw_lines
from orchestrator.text.packed import open_content

Record = tuple[int, dict[str, str]]  # the line that it starts on, and its fields
_MAX_DEPTH = 100
_BLOCK = 1 << 16
# These hold the formatting codes of the document that was translated, and none of its words.
_CODES = {"bpt", "ept", "it", "ph", "ut"}


def _add(fields: dict[str, str], name: str, text: str) -> None:
    """A second text of the same name is a further reference."""
    name = clean(name).lower()
    key, number = name, 0
    while key in fields:
        number += 1
        key = f"ref{number}.{name}"
    fields[key] = text


def _flatten(value: dict[str, Any], prefix: str, fields: dict[str, str]) -> None:
    for key, inner in value.items():
        if isinstance(inner, dict):
            _flatten(inner, f"{prefix}{key}.", fields)
        elif isinstance(inner, list) and len(inner) <= 100 and all(type(each) is str for each in inner):
            for each in inner:
                _add(fields, prefix + key, each)
        else:
            _add(fields, prefix + key, "" if inner is None else str(inner))


def json_records(path: Path) -> Iterator[Record]:
    """A nested field is named by its path, as in translation.fr."""
    for number, line in enumerate(raw_lines(path), 1):
        if not (line := line.removeprefix("\ufeff").strip()):
            continue
        fields: dict[str, str] = {}
        try:
            value = json.loads(line)
            if not isinstance(value, dict):
                raise ValueError("not an object")
            _flatten(value, "", fields)
            "".join([*fields, *fields.values()]).encode()  # half of a surrogate pair is valid JSON, but is no text
        except (ValueError, RecursionError) as error:
            if line.startswith("[") or line == "{":
                raise OrchestratorError(
                    f"{path}: this is one JSON document or array, not JSON Lines. Write one object on each line."
                ) from None
            cause = getattr(error, "msg", None) or getattr(error, "reason", error)
            raise OrchestratorError(f"{path}, line {number}: expected one JSON object ({cause}).") from None
        yield number, fields


def xml_parser(name: str) -> expat.XMLParserType:
    """A parser that refuses entities of the file's own, so that nothing expands and no other file is read."""

    def refuse_declared(*_: object) -> None:
        raise OrchestratorError(f"{name}: declares XML entities, and the limit is none. Write their text out.")

    def refuse_unknown(entity: str, _: object) -> None:
        raise OrchestratorError(f"{name}, line {parser.CurrentLineNumber}: &{entity}; is not defined. Write it out.")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.SkippedEntityHandler = refuse_declared, refuse_unknown
    return parser


def _units(path: Path, root: str, tags: set[str]) -> Iterator[tuple[int, Element, dict[str, str]]]:
    """Each element with one of the tags, as it is read, with its line and the attributes of the elements around it."""
    parser = xml_parser(str(path))
    around: list[dict[str, str]] = []
    done: list[tuple[int, Element, dict[str, str]]] = []
    unit: TreeBuilder | None = None
    unit_line = unit_depth = last_end = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal unit, unit_line, unit_depth
        tag = tag.rpartition(":")[2]
        if not around and tag != root:
            raise OrchestratorError(f"{path}: this XML starts with <{tag}>, where <{root}> is expected.")
        if len(around) > _MAX_DEPTH:
            raise OrchestratorError(f"{path}: its elements are nested deeper than the limit of {_MAX_DEPTH}.")
        if unit is None and tag in tags:
            unit, unit_line, unit_depth = TreeBuilder(), parser.CurrentLineNumber, len(around)
        if unit:
            unit.start(tag, attributes)
        around.append(attributes)

    def end(tag: str) -> None:
        nonlocal unit, last_end
        around.pop()
        if unit:
            unit.end(tag.rpartition(":")[2])
            if len(around) > unit_depth:
                return
            done.append((unit_line, unit.close(), {key: value for each in around for key, value in each.items()}))
        unit, last_end = None, size

    def text(data: str) -> None:
        nonlocal last_end
        if unit:
            unit.data(data)
        else:  # such as a whole document embedded in an XLIFF header
            last_end = size

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    size, block = 0, b"start"
    with open_content(path) as content:
        while block:
            block = content.read(_BLOCK)
            size += len(block)
            try:
                parser.Parse(block, not block)
            except (expat.ExpatError, LookupError, ValueError) as error:
                raise OrchestratorError(f"{path}: cut off, or not well-formed XML ({error}).") from None
            if size - last_end > MAX_LINE_BYTES:
                raise OrchestratorError(
                    f"{path}, line {parser.CurrentLineNumber}: an entry is longer than the limit of "
                    f"{MAX_LINE_BYTES:,} bytes."
                )
            yield from done
            done.clear()


def _words(element: Element | None) -> str:
    if element is None or element.tag in _CODES:
        return ""
    return (element.text or "") + "".join(_words(child) + (child.tail or "") for child in element)


def tmx_records(path: Path) -> Iterator[Record]:
    for line, unit, _ in _units(path, "tmx", {"tu"}):
        fields: dict[str, str] = {}
        for variant in unit.iter("tuv"):
            if not (language := variant.get("xml:lang") or variant.get("lang")):
                raise OrchestratorError(f"{path}, line {line}: a <tuv> has no xml:lang, so its language is unknown.")
            _add(fields, language, _words(variant.find("seg")))
        yield line, fields


def xliff_records(path: Path) -> Iterator[Record]:
    """XLIFF 1 has a pair in each <trans-unit>, and XLIFF 2 in each <segment>."""
    for line, unit, around in _units(path, "xliff", {"trans-unit", "segment"}):
        fields: dict[str, str] = {}
        _add(fields, around.get("source-language") or around.get("srcLang") or "source", _words(unit.find("source")))
        target = unit.find("target")
        # Until a unit is translated, tools fill its target with a copy of the source.
        translated = target is not None and target.get("state") not in ("new", "needs-translation")
        language = around.get("target-language") or around.get("trgLang") or "target"
        _add(fields, language, _words(target) if translated else "")
        yield line, fields
