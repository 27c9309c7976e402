"""Tables as terminal text."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace

from orchestrator.collecting import grouped
from orchestrator.report.tables import Cell, Figure, Table
from orchestrator.text.lines import batched

_STYLES = {"best": "bold", "spread": "dim", "published": "cyan", "missing": "dim"}
_NARROWEST = 8  # a column, when its heading is folded


def width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 200


def cut(line: str, most: int) -> str:
    """To so many of the terminal's cells, of which a Chinese character takes two."""
    from rich.text import Text

    text = Text(line)
    text.truncate(most, overflow="ellipsis")
    return text.plain


def _pieces(cell: Cell) -> list[tuple[str, str]]:
    """Text and style. Piped output has no bold, so the best also get a star."""
    if isinstance(cell, str):
        return [(cell, "")]
    pieces = [(f"{text}*" if role == "best" else text, _STYLES.get(role, "")) for role, text in cell.parts()]
    return [piece for each in pieces for piece in ((" ", ""), each)][1:]


def _column_width(table: Table, column: int) -> int:
    from rich.cells import cell_len

    return max((sum(cell_len(text) for text, _ in _pieces(row[column])) for row in table.rows), default=0)


def drawn(table: Table, columns: list[int] | None = None, fitted: bool = False) -> list[str]:
    """The heading's lines, a rule, and the rows. If fitted, only headings fold, so each row is one line."""
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text  # so that nothing in a cell is read as markup

    columns = columns or list(range(len(table.header)))
    needed = [_column_width(table, column) for column in columns]
    spare = width() - 3 * (len(columns) - 1) - sum(max(_NARROWEST, each) for each in needed)
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, least in zip(columns, needed, strict=True):
        heading, fixed = table.header[column], None
        if fitted:
            more = max(0, min(spare, len(heading) - max(_NARROWEST, least)))
            fixed, spare = max(least, min(len(heading), max(_NARROWEST, least) + more)), spare - more
        grid.add_column(
            Text(heading), justify="right" if table.is_numeric(column) else "left", overflow="fold", width=fixed
        )
    for row in table.rows:
        grid.add_row(*(Text.assemble(*_pieces(row[column])) for column in columns))
    console = Console(width=width())
    with console.capture() as captured:
        console.print(grid)
    return [line.rstrip() for line in captured.get().splitlines()]


def in_full(table: Table) -> Iterator[str]:
    """A table too wide for the terminal is drawn in parts, each with its first column."""
    for columns in batched(range(1, len(table.header)), max(5, width() // 14)):
        yield from drawn(table, [0, *columns])


def _fitting_columns(table: Table) -> list[int]:
    columns, used = [], -3
    for column in range(len(table.header)):
        used += 3 + max(min(_NARROWEST, len(table.header[column])), _column_width(table, column))
        if used <= width() or column < 2:
            columns.append(column)
    return columns


def _without_spread(table: Table) -> Table:
    def plain(cell: Cell) -> Cell:
        return replace(cell, interval=None, sd=None) if isinstance(cell, Figure) else cell

    return replace(table, rows=[list(map(plain, row)) for row in table.rows])


def _shortened(table: Table, most: int) -> Table:
    """At most so many rows, with a row for each group's name. The longest groups lose their last rows first."""
    if not table.grouped:
        return replace(table, rows=table.rows[:most])
    groups = grouped((name, [f"  {first}", *rest]) for name, first, *rest in table.rows)
    while sum(1 + len(rows) for rows in groups.values()) > most:
        longest = max(reversed(groups), key=lambda name: len(groups[name]))
        groups[longest].pop()
        groups = {name: rows for name, rows in groups.items() if rows}
    blanks: list[Cell] = [""] * (len(table.header) - 2)
    rows = [row for name, members in groups.items() for row in [[name, *blanks], *members]]
    return replace(table, header=table.header[1:], rows=rows, grouped=False)


def in_brief(table: Table, most: int) -> list[str]:
    """At most so many lines, no wider than the terminal. The last says what did not fit."""
    whole = len(table.rows) + (len({row[0] for row in table.rows}) if table.grouped else 0)
    for rows in range(min(whole, most), 0, -1):
        short = _shortened(table, max(2, rows))
        if len(_fitting_columns(short)) < len(short.header):
            short = _without_spread(short)
        columns = _fitting_columns(short)
        lines = drawn(short, columns, fitted=True)
        if len(short.rows) < whole or len(columns) < len(short.header):
            lines.append("The rest of this table is on the page, and --all prints it.")
        if len(lines) <= most:
            break
    return lines[:most]
