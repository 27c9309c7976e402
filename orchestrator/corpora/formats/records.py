"""Formats in which each entry names its own fields: JSON Lines, TMX and XLIFF."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from orchestrator.corpora.formats.cells import Unusable
from orchestrator.corpora.formats.xml_files import Unit, units
from orchestrator.errors import OrchestratorError
from orchestrator.text.languages import UNSPACED
from orchestrator.text.lines import clean, raw_lines
from orchestrator.text.packed import open_content

Record = tuple[int, dict[str, str]]  # the line that it starts on, and its fields
MAX_COLUMNS = 1000
_MAX_TEXTS = 32  # of one name in one entry
# These hold the formatting codes of the document that was translated, and none of its words.
_PAIRED_CODES = {"bpt", "ept", "it", "bx", "ex", "sc", "ec", "sm", "em"}
_LONE_CODES = {"ph", "ut", "x", "cp"}
_BREAK = re.compile(
    r"</?(br|hr|p|div|li|t[dhr]|h\d|(w|text):(br|tab|s|line-break))\b|&nbsp;|\\(n|r|t|par|line|tab)\b|^\s+$|"
    r"(^|[ :-])(lb|pb|cb|br|tab|line-?break|000[9ad])( |$)",
    re.I,
)
_STYLING = re.compile(r"</?(a|b|i|u|s|cf|em|font|g|span|strong|su[bp])\b|&shy;|[{}]|\bfmt\b", re.I)
_SPACE, _GAP = "\0", "\1"  # no XML holds these
_GAP_BETWEEN_WORDS = re.compile(rf"(?<=[\w.,;:!?])(?<!{_GAP}){_GAP}++(?=\w)")
_GAP_IN_UNSPACED_TEXT = re.compile(rf"(?:(?<={UNSPACED})|(?<=[。、，！？]))[{_SPACE}{_GAP}]++(?={UNSPACED})")


def _record(path: Path, line: int, texts: Iterable[tuple[str, str]]) -> Record:
    """A second text of the same name is a further reference."""
    fields, counts = dict[str, str](), dict[str, int]()
    for name, text in texts:
        name = clean(name).lower()
        earlier = counts[name] = counts.get(name, -1) + 1
        if earlier >= _MAX_TEXTS:
            raise OrchestratorError(f"{path}, line {line}: more texts in '{name}' than the limit of {_MAX_TEXTS}.")
        fields[f"ref{earlier}.{name}" if earlier else name] = text
    return line, fields


def _flattened(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, inner in value.items():
        if len(name := prefix + key) > 1000:
            raise ValueError("a key is longer than the limit of 1,000 characters")
        if isinstance(inner, dict):
            yield from _flattened(inner, f"{name}.")
        elif isinstance(inner, list):
            yield name, Unusable(f"'{name}' is a list, where one text is expected.")
        else:
            yield name, json.dumps(inner) if isinstance(inner, bool) else inner or ""


def json_records(path: Path) -> Iterator[Record]:
    """A nested field is named by its path, as in translation.fr. A number stays as it is written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    for number, line in enumerate(raw_lines(path), 1):
        if not (line := line.removeprefix("\ufeff").strip()):
            continue
        try:
            if not isinstance(value := decoder.decode(line), dict):
                raise ValueError("not an object")
            _, fields = _record(path, number, _flattened(value))
            "".join([*fields, *fields.values()]).encode()  # half of a surrogate pair is valid JSON, but is no text
        except (ValueError, RecursionError) as error:
            if line.startswith("[") or line == "{":
                raise OrchestratorError(
                    f"{path}: this is one JSON document or array, not JSON Lines. Write one object on each line."
                ) from None
            cause = getattr(error, "msg", None) or getattr(error, "reason", error)
            raise OrchestratorError(f"{path}, line {number}: expected one JSON object ({cause}).") from None
        yield number, fields


def _units(path: Path, root: str, *tags: str) -> Iterator[Unit]:
    with open_content(path) as content:
        yield from units(content, str(path), root, tags)


def _with_gaps(element: Element) -> str:
    if element.tag not in _PAIRED_CODES and element.tag not in _LONE_CODES:
        return (element.text or "") + "".join(_with_gaps(child) + (child.tail or "") for child in element)
    about = [element.text or "", *(value for key, value in element.items() if key not in ("id", "i", "x"))]
    if any(map(_BREAK.search, about)):
        return _SPACE
    is_styling = any(map(_STYLING.search, about)) and not re.search(r"\{\w*\}", about[0])
    return _GAP if element.tag in _LONE_CODES and not is_styling else ""


def _words(element: Element | None) -> str:
    """A code for a line break parts words, and so does one for a picture or a variable. One for bold type does not."""
    if element is None or not len(element):
        return "" if element is None else element.text or ""
    text = _GAP_BETWEEN_WORDS.sub(" ", _GAP_IN_UNSPACED_TEXT.sub("", _with_gaps(element)))
    return text.replace(_SPACE, " ").replace(_GAP, "")


def tmx_records(path: Path) -> Iterator[Record]:
    for line, unit, *_ in _units(path, "tmx", "tu"):
        texts = [
            (each.get("xml:lang") or each.get("lang", ""), _words(each.find("seg"))) for each in unit.findall("tuv")
        ]
        if not all(language for language, _ in texts):
            raise OrchestratorError(f"{path}, line {line}: a <tuv> has no xml:lang, so its language is unknown.")
        yield _record(path, line, texts)


def xliff_records(path: Path) -> Iterator[Record]:
    """XLIFF 1 has a pair in each <trans-unit>, and XLIFF 2 in each <segment>."""
    for line, unit, around, _ in _units(path, "xliff", "trans-unit", "segment"):
        source = around.get("source-language") or around.get("srcLang") or "source"
        language, target = around.get("target-language") or around.get("trgLang") or "target", unit.find("target")
        # Until a unit is translated, tools fill its target with a copy of the source.
        translated = target is not None and target.get("state") not in ("new", "needs-translation")
        texts = [(source[:100], _words(unit.find("source"))), (language[:100], _words(target) if translated else "")]
        yield _record(path, line, texts)
