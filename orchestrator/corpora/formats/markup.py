"""WMT's SGML and IWSLT's XML and tagged text. WMT's files are not well-formed, so no XML parser is used."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import clean, raw_lines, read_lines

_TAG = re.compile(r"<(/?)(doc|seg)\b([^<>]*)>", re.I)
_DOC_ID = re.compile(r"""docid\s*=\s*["']([^"']*)""", re.I)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_TALK_METADATA = re.compile(r"</?(?:doc|url|keywords|speaker|talkid|title|description|reviewer|translator)\b")


def _unescaped(text: str) -> str:
    return clean(_ENTITY.sub(lambda match: html.unescape(match[0]), text))


def segments(path: Path) -> list[tuple[str, str]]:
    """Each segment's document id and text."""
    text = "\n".join(raw_lines(path))
    if "<!ENTITY" in text:
        raise OrchestratorError(f"{path}: declares XML entities, and the limit is none. Write their text out.")
    found, document, opened = [], "", None
    for tag in _TAG.finditer(text):
        is_segment, closes = tag[2].lower() == "seg", bool(tag[1])
        if opened and not (is_segment and closes):
            break
        if opened:
            found.append((document, _unescaped(text[opened.end() : tag.start()])))
            opened = None
        elif is_segment and tag[3].endswith("/"):
            found.append((document, ""))
        elif is_segment and not closes:
            opened = tag
        elif named := _DOC_ID.search(tag[3]):
            document = clean(named[1])
    if opened:
        line = text.count("\n", 0, opened.start()) + 1
        raise OrchestratorError(f"{path}, line {line}: this <seg> is never closed. The file may be cut off.")
    if not found:
        raise OrchestratorError(f"{path}: holds no <seg> elements, so it is not WMT or IWSLT markup.")
    return found


def tagged_lines(path: Path) -> Iterator[str]:
    return (_unescaped(line) for line in read_lines(path) if not _TALK_METADATA.match(line))
