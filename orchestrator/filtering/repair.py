"""Undoes what the web does to text: mojibake, entities and tags."""

import html
import html.entities
import re
from collections.abc import Sequence

import ftfy

from orchestrator.text.lines import clean

_ENTITY = re.compile(r"&(?:amp;)*(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_MOSES_ESCAPES = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#91;", "&#93;", "&#124;"}
# Only HTML's own names, so that <unk> and placeholders such as <file> stay.
_TAG = r"""</?(?:{})(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
_INLINE_TAG = re.compile(_TAG.format("a|abbr|b|big|em|font|i|mark|small|span|strong|sub|sup|u|wbr"), re.I)
_BLOCK_TAG = re.compile(
    _TAG.format("blockquote|body|br|center|dd|div|dl|dt|h[1-6]|hr|html|img|li|ol|p|table|tbody|td|th|tr|ul"), re.I
)
# UTF-8 that was read in a code page has two characters in a row beyond ASCII, unless the second became a space.
_MAYBE_MOJIBAKE = re.compile("[^\0-\x7f][\x80-\u052f\u2013-\u25a0]|[ÃÂ] ")


def is_tokenized(lines: Sequence[str]) -> bool:
    """Whether most final stops have a space before them."""
    ends = [line[-2:] for line in map(str.rstrip, lines) if line.endswith((".", "。"))]
    return 2 * sum(end[0] == " " for end in ends) > len(ends)


def _unescaped(entity: re.Match[str]) -> str:
    name = entity[0][1:].replace("amp;", "") or "amp;"
    return html.unescape(f"&{name}") if name[0] == "#" or name in html.entities.html5 else entity[0]


def repaired(line: str, tokenized: bool) -> str:
    """Tokenized text keeps Moses' escapes, since its test sets have them too."""
    if "&" in line:
        line = _ENTITY.sub(
            lambda found: found[0] if tokenized and found[0] in _MOSES_ESCAPES else _unescaped(found), line
        )
    if not line.isascii() and _MAYBE_MOJIBAKE.search(line):
        line = ftfy.fix_encoding(line)
    if "<" in line:
        line = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", line))
    return clean(line)
