"""Formats in which each entry names its own fields: JSON Lines, TMX and XLIFF."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from orchestrator.corpora.formats.xml_files import Unit, units
from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import clean, raw_lines
from orchestrator.text.packed import open_content

Record = tuple[int, dict[str, str]]  # the line that it starts on, and its fields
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


def _units(path: Path, root: str, tags: set[str]) -> Iterator[Unit]:
    with open_content(path) as content:
        yield from units(content, str(path), root, tags)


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
