"""Texts of several lines, as a table's cell or a request holds them, to lines for a model and back."""

import html
import re
from collections.abc import Callable

import regex

from orchestrator.inference.safeguards.spans import BLOCK_TAG, TAG, VERBATIM_ELEMENT
from orchestrator.text.lines import clean
from orchestrator.toolkits.decoding.line_translator import Numbered, Translation, combined

_AROUND_LINES = regex.compile(r"((?<!\s)\s*[\n\r\t]\s*|^\s+|(?<!\s)\s+$)")
_CODE_BLOCK = r"(?is:<(?:script|style|pre|textarea)\b.*?(?:</(?:script|style|pre|textarea)>|$)|<!--.*?(?:-->|$))"
_AROUND_BLOCKS = regex.compile(rf"((?<!\s)(?:\s*+(?:{_CODE_BLOCK}|{BLOCK_TAG}))++\s*|^\s+|(?<!\s)\s+$)")
_MARKUP = regex.compile(f"{VERBATIM_ELEMENT}|{TAG}")
# Private characters pass through a translation, and these two cannot be taken for the ends of a tag.
_AS_PRIVATE, _AS_ENTITY = str.maketrans("<>", "\ue03c\ue03e"), {0xE03C: "&lt;", 0xE03E: "&gt;"}
Translate = Callable[[Numbered], list[list[Translation]]]


def _between_tags(change: Callable[[str], str], markup: str) -> str:
    changed, done = "", 0
    for tag in _MARKUP.finditer(markup):
        changed, done = changed + change(markup[done : tag.start()]) + tag[0], tag.end()
    return changed + change(markup[done:])


def _unescaped(markup: str) -> str:
    return _between_tags(lambda text: html.unescape(text).translate(_AS_PRIVATE), re.sub(r"\s+", " ", markup))


def _escaped(markup: str) -> str:
    return _between_tags(lambda text: html.escape(text, quote=False).translate(_AS_ENTITY), markup)


def translated_texts(
    texts: Numbered, translate: Translate, n_best: int, is_html: bool = False
) -> list[list[Translation]]:
    """Each text's candidates. Its line breaks, tabs and outer spaces stay, and so do the blocks of HTML."""
    cut = [(_AROUND_BLOCKS if is_html else _AROUND_LINES).split(text) for _, text in texts]
    lines = [(number, part) for (number, _), parts in zip(texts, cut, strict=True) for part in parts[::2]]
    found = iter(translate([(number, clean(_unescaped(line) if is_html else line)) for number, line in lines]))

    def candidates(parts: list[str]) -> list[Translation]:
        def joined(outputs: list[str]) -> str:
            parts[::2] = map(_escaped, outputs) if is_html else outputs
            return "".join(parts)

        return combined([next(found) for _ in parts[::2]], joined, n_best)

    return list(map(candidates, cut))
