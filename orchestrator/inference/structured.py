"""Tells a structured file from lines of text, by its name or else by its first lines."""

import csv
import re
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.text.packed import plain_suffix

_TABLE, _PO, _XLIFF, _JSON = "a table", "a gettext PO file", "an XLIFF file", "JSON"
_MARKDOWN, _HTML, _XML = "Markdown", "a web page", "XML"
_THROUGH_A_TOOL = "Open it in a translation tool such as Weblate, and connect that to `orchestrator serve`."
_ADVICE = {
    _TABLE: "Name the column to work on with --column.",
    _HTML: "Send it to `orchestrator serve` with the format html.",
    _MARKDOWN: "Convert it to HTML and send that to `orchestrator serve`, or copy its paragraphs into a text file.",
}
_BY_SUFFIX = {
    **dict.fromkeys([".csv", ".tsv", ".xlsx", ".xlsm"], _TABLE),
    **dict.fromkeys([".po", ".pot"], _PO),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff"], _XLIFF),
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".arb", ".ipynb"], _JSON),
    **dict.fromkeys([".md", ".markdown", ".mdx"], _MARKDOWN),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _HTML),
    **dict.fromkeys([".xml", ".tmx", ".tbx", ".resx", ".sgm", ".ttml"], _XML),
    **dict.fromkeys([".yaml", ".yml"], "YAML"),
    **dict.fromkeys([".properties", ".strings", ".ini", ".toml", ".ftl"], "a file of keys and values"),
    ".tex": "LaTeX",
    ".rst": "reStructuredText",
    ".rtf": "a rich text document",
}
_BY_CONTENT = {
    _PO: r'(?m)^msgid "',
    _XLIFF: r"\A(?:<[?!][^>]*>\s*)*<xliff\b",
    _HTML: r"(?i)\A(?:<\?[^>]*>\s*)?<(?:!doctype html|html\b)",
    _XML: r"\A<(?:\?xml|!DOCTYPE|tmx|resources)\b",
    _JSON: r'\A(?:\[\s*)?\{\s*(?:"[^"\n]*"\s*:|\Z)|\A\[\s*"[^"\n]*"\s*[,\]]',
    "LaTeX": r"(?m)^\\documentclass\b",
    "a rich text document": r"\A\{\\rtf",
    _MARKDOWN: r"(?m)^```|^\|? *:?-{3,}:? *\||^#{1,6} \S.*\n(?:\n|[-*] )|\A---\n\w+:|\[[^\]\n]+\]\(\S*[/.#]\S*\)",
}
_LINES_SEEN = 200


def _is_table(lines: list[str]) -> bool:
    """Rows of equal width: with tabs, or under a header whose separators are not written as in prose."""
    for separator in "\t,;" if len(lines) > 1 else "":
        quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        header, *rows = csv.reader((line.strip(" \t") for line in lines), delimiter=separator, quoting=quoting)
        has_headings = all(re.fullmatch(r"[^\W\d][\w ()-]{0,30}(?<! )", cell) for cell in header)
        if len(header) > 1 and {len(row) for row in rows[:10]} == {len(header)} and (has_headings or separator == "\t"):
            return True
    return False


def _refusal(name: object, what: str) -> OrchestratorError:
    advice = _ADVICE.get(what, _THROUGH_A_TOOL)
    return OrchestratorError(f"{name}: this is {what}, not plain text. {advice} If it is plain text, add --plain.")


def refuse_by_name(path: Path) -> None:
    if what := _BY_SUFFIX.get(plain_suffix(path)):
        raise _refusal(path, what)


def refuse_by_content(name: str, first_lines: list[str]) -> None:
    lines = [line[:1000].replace("\r", "").replace("\ufeff", "") for line in first_lines[:_LINES_SEEN]]
    start = "\n".join(lines).strip()
    what = next((what for what, pattern in _BY_CONTENT.items() if re.search(pattern, start)), None)
    if what or _is_table(list(filter(str.strip, lines))):
        raise _refusal(name, what or _TABLE)
