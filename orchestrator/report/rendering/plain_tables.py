"""Tables as Markdown and CSV. Users' text stays text in both."""

import csv
import io
import re

from orchestrator.report.sections import Section
from orchestrator.report.tables import Cell, Figure, Table
from orchestrator.text.markdown import markdown_text
from orchestrator.text.spreadsheet import spreadsheet_text


def markdown_sentence(sentence: str) -> str:
    """The names between backticks become bold."""
    return re.sub(r"\\`(.+?)\\`", r"**\1**", markdown_text(sentence))


def _markdown_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return markdown_text(cell)
    return " ".join(f"**{text}**" if role == "best" else markdown_text(text) for role, text in cell.parts())


def markdown(table: Table) -> str:
    rule = ["--:" if table.is_numeric(column) else "---" for column in range(len(table.header))]
    rows = [list(map(markdown_text, table.header)), rule, *(list(map(_markdown_cell, row)) for row in table.rows)]
    lines = [f"### {markdown_text(table.title)}", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
    notes = [*table.terms(), *table.notes, *table.signatures()]
    return "\n".join([*lines, *(f"- {markdown_text(note)}" for note in notes), ""])


def _numbers(cell: Cell) -> dict[str, float | str | None]:
    if not isinstance(cell, Figure):
        return {"": spreadsheet_text(cell)}
    low, high = cell.interval or (None, None)
    values = {
        "": cell.measured,
        "low": low,
        "high": high,
        "sd": cell.sd,
        "BLEU": cell.bleu,
        "published": cell.published,
        "difference": cell.difference,
    }
    rounded = {name: value if value is None else round(value, 4) for name, value in values.items()}
    words = {"best": "yes" if cell.bold else "", "model": spreadsheet_text(cell.remark), "overlap": cell.overlap}
    return rounded | {name: text or None for name, text in words.items()}


def csv_text(table: Table, section: Section) -> str:
    """Each number gets a column of its own: 'NED', 'NED low', 'NED published' and so on.

    The caption and the notes are two more cells of the first row, so that the file stays one plain table.
    """
    rows = [[_numbers(cell) for cell in row] for row in table.rows]
    columns = [
        (column, name)
        for column in range(len(table.header))
        for name in _numbers(Figure())
        if not name or any(row[column].get(name) is not None for row in rows)
    ]
    writer = csv.writer(text := io.StringIO())
    header = [f"{table.header[column]} {name}".strip() for column, name in columns]
    writer.writerow(map(spreadsheet_text, [*header, "Caption", "Notes"]))
    about = [section.caption(table), " ".join([*table.terms(), *table.notes, *table.signatures()])]
    for row in rows:
        writer.writerow([*(row[column].get(name) for column, name in columns), *map(spreadsheet_text, about)])
        about = ["", ""]
    return text.getvalue()
