"""A table as LaTeX floats that fit a default article's page and need booktabs alone.

Without other packages, LaTeX can neither shrink a table nor break one. So sizes are estimated here, generously and in
points: text wraps, further columns go into a tabular below, and further rows into another float.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii

from orchestrator.report.rendering.latex import BREAK, FALLBACK, text
from orchestrator.report.sections import Section
from orchestrator.report.tables import Cell, Figure, Table

_WIDTH, _HEIGHT = 345, 490  # of the page's text, less room for a caption
_LINE, _GAP, _RULES = 9.5, 8, 20  # in \footnotesize: a line's height, the gap between columns, and booktabs' rules
_SIZES = {2.6: "iljf.,:;'![]|", 3.4: "rst()- ", 4.3: "0123456789aceoz–/", 6.7: "+=<>_wΔ±≥", 8.8: "mMW%@&#"}
_LETTERS = {letter: size for size, letters in _SIZES.items() for letter in letters}
_NARROWEST_TEXT, _NARROWEST_PROSE, _LABELS = 70, 140, 200
_LONGEST_CELL = 1000  # characters, beyond which one row could outgrow the page
_FLOATS_IN_WAITING = 12  # LaTeX stops if too many wait for a page
_STYLES = {"best": r"\textbf{%s}", "spread": r"{\scriptsize %s}", "published": r"\textit{%s}"}


class _Block(NamedTuple):
    latex: str
    height: float


@lru_cache(maxsize=4096)
def _width(plain: str) -> float:
    """Other scripts are shown romanized or as they are, whichever is wider."""
    if foreign := [each for each in plain if not each.isascii() and each not in _LETTERS]:
        return max(_width(anyascii(plain)), 8.0 * len(foreign) + 4.8 * (len(plain) - len(foreign)))
    return sum(_LETTERS.get(each, 6.7 if each.isupper() else 4.8) for each in plain)


def _lines(cell: Figure) -> list[list[tuple[str, str]]]:
    """What follows a score and its interval goes beneath them."""
    parts = cell.parts()
    return [parts[start : start + 2] for start in range(0, len(parts), 2)] or [[]]


def _cell_width(cell: Cell) -> float:
    if isinstance(cell, str):
        return _width(cell[:_LONGEST_CELL])
    scales = {"best": 1.16, "spread": 0.95, "published": 1.1}
    return max(sum(_width(words) * scales.get(role, 1) + 3 for role, words in line) - 3 for line in _lines(cell))


def _words(plain: str) -> list[str]:
    """The pieces between which a line may break."""
    return regex.split(r"(?<=[ |/+_-])", plain)


def _wrapped(plain: str, width: float) -> _Block:
    pieces, lines, used = [], 1, 0.0
    for word in _words(plain if len(plain) <= _LONGEST_CELL else f"{plain[:_LONGEST_CELL]}..."):
        for piece in regex.findall(r"\X{1,4}", word) if _width(word) > width else [word]:
            lines, used = (lines + 1, _width(piece)) if used + _width(piece) > width else (lines, used + _width(piece))
            pieces.append(piece if piece.endswith(" ") else piece + BREAK)
    return _Block(text("".join(pieces).rstrip(BREAK)), lines * _LINE)


def _cell(cell: Cell, width: float, box: str = r"\parbox[t]{%dpt}{\raggedright %s\strut}") -> _Block:
    if not isinstance(cell, str):
        lines = [" ".join(_STYLES.get(role, "%s") % text(words) for role, words in line) for line in _lines(cell)]
        stacked = r"\begin{tabular}[t]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"
        return _Block(stacked if lines[1:] else lines[0], len(lines) * _LINE)
    if _cell_width(cell) <= width:
        return _Block(text(cell), _LINE)
    latex, height = _wrapped(cell, width)
    return _Block(box % (math.ceil(width), latex), height + 2)


def _layouts(table: Table) -> list[dict[int, float]]:
    """For each tabular, its columns with their widths. All begin with the columns that name the rows."""
    columns = range(table.grouped, len(table.header))
    natural = {
        at: max(*map(_width, _words(table.header[at])), *(_cell_width(row[at]) for row in table.rows), 0) + 1
        for at in columns
    }
    for most in range(_WIDTH, _NARROWEST_TEXT - 1, -5):
        limits = {at: max(most, _NARROWEST_PROSE) if table.prose and at == columns[-1] else most for at in columns}
        widths = {at: natural[at] if table.is_numeric(at) else min(natural[at], limits[at]) for at in columns}
        if sum(widths.values()) + _GAP * len(widths) <= _WIDTH:
            return [widths]
    labels = range(columns[0], next((at for at in columns[1:] if table.is_numeric(at)), columns[0] + 1))
    first = {at: min(natural[at], _LABELS / max(2, len(labels)) - _GAP) for at in labels}
    layouts, room = [dict(first)], _WIDTH - sum(first.values()) - _GAP * (len(first) + 1)
    for at in columns[len(labels) :]:
        width = min(natural[at], room)
        if sum(layouts[-1].values()) + _GAP * (len(layouts[-1]) + 1) + width > _WIDTH + 0.1:
            layouts.append(dict(first))
        layouts[-1][at] = width
    return layouts


def _row(cells: list[_Block]) -> _Block:
    return _Block(" & ".join(each.latex for each in cells) + r" \\", max(each.height for each in cells))


def _rows(table: Table, widths: dict[int, float]) -> Iterator[_Block]:
    group = None
    for row in table.rows:
        block = _row([_cell(row[at], width) for at, width in widths.items()])
        if table.grouped and group != row[0]:
            group, name = row[0], _cell(row[0], _WIDTH - _GAP)
            heading = rf"\multicolumn{{{len(widths)}}}{{l}}{{\itshape {name.latex}}} \\"
            block = _Block(f"{heading}\n{block.latex}", name.height + block.height)
        yield block


def _pages(blocks: Iterator[_Block], room: float) -> list[_Block]:
    """The blocks, joined for as long as they fit."""
    pages: list[_Block] = []
    for block in blocks:
        if pages and pages[-1].height + block.height <= room:
            pages[-1] = _Block(f"{pages[-1].latex}\n{block.latex}", pages[-1].height + block.height)
        else:
            pages.append(block)
    return pages


def _blocks(table: Table) -> Iterator[_Block]:
    for widths in _layouts(table):
        sides = {at: "r" if table.is_numeric(at) else "l" for at in widths}
        boxes = {"r": r"\parbox[b]{%dpt}{\raggedleft %s}", "l": r"\parbox[b]{%dpt}{\raggedright %s}"}
        header = _row([_cell(table.header[at], width, boxes[sides[at]]) for at, width in widths.items()])
        for body in _pages(_rows(table, widths), _HEIGHT - header.height - _RULES):
            lines = [rf"\begin{{tabular}}{{{''.join(sides.values())}}}", r"\toprule", header.latex, r"\midrule"]
            lines += [body.latex, r"\bottomrule", r"\end{tabular}\par\medskip"]
            yield _Block("\n".join(lines), header.height + body.height + _RULES)
    for note in table.all_notes():
        latex, height = _wrapped(note, _WIDTH)
        yield _Block(rf"{{\raggedright {latex}\par}}", height)


def exported(table: Table, section: Section) -> str:
    """To \\input into a paper."""
    caption, label = section.caption(table), regex.sub(r"[^\w.-]", "", anyascii(section.file_stem(table.key)))
    floats = [FALLBACK]
    for place, page in enumerate(_pages(_blocks(table), _HEIGHT)):
        title = rf"\caption{{{text(caption)}}}\label{{tab:{label}}}"
        if place:
            title = r"\addtocounter{table}{-1}\caption[]{Continued.}"
        if place and not place % _FLOATS_IN_WAITING:
            floats.append(r"\clearpage")
        style = r"\medskip\centering\footnotesize\setlength{\tabcolsep}{4pt}"
        floats += [r"\begin{table}", title, style, page.latex, r"\end{table}"]
    return "\n".join([*floats, ""])
