"""Tables as terminal text."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from orchestrator.scoring.results import Results

if TYPE_CHECKING:
    from orchestrator.report.tables import Table

_SUMMARY_METRICS = ("ned", "ned_lc", "accuracy", "wer", "bleu", "bleu_tok", "chrf")


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 200


def _drawn(header: list[str], rows: list[list[Any]], numeric: list[bool]) -> list[str]:
    """Cells are rich Text, so that nothing in them is read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, right in zip(header, numeric, strict=True):
        table.add_column(Text(name), justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell) if isinstance(cell, str) else Text.assemble(*cell) for cell in row))
    console = Console(width=_width())
    with console.capture() as captured:
        console.print(table)
    return [line.rstrip() for line in captured.get().splitlines()]


def _column_groups(table: "Table") -> Iterator[list[int]]:
    """A table too wide for the terminal is drawn in parts, each with its first column."""
    columns, at_once = range(1, len(table.header)), max(5, _width() // 14)
    for start in range(0, len(columns), at_once):
        yield [0, *columns[start : start + at_once]]


def table_lines(table: "Table", said: set[str]) -> Iterator[str]:
    """said holds the notes that are already on the screen."""
    styles = {"best": "bold", "spread": "dim", "published": "cyan", "missing": "dim"}

    def text(cell: Any) -> Any:
        if isinstance(cell, str):
            return cell
        # Piped output has no bold, so the best also get a star.
        pieces = [(words + "*" * (role == "best"), styles.get(role, "")) for role, words in cell.parts()]
        return [piece for each in pieces for piece in (" ", each)][1:]

    yield from ("", table.title)
    for group in _column_groups(table):
        rows = [[text(row[column]) for column in group] for row in table.rows]
        yield from _drawn(
            [table.header[column] for column in group], rows, [table.is_numeric(column) for column in group]
        )
    yield from (f"  {note}" for note in table.notes if note not in said)
    said.update(table.notes)


def _data_facts(results: Results) -> Iterator[str]:
    dropped: Counter[str] = Counter()
    seen: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    for entry in results.details["data"]:
        dropped.update(entry.get("dropped", {}))
        for name, counts in entry.get("overlap", {}).items():
            seen[name] += counts["seen"]
            lines[name] += counts["lines"]
    yield f"Dropped by filtering: {', '.join(f'{count:,} {why}' for why, count in (+dropped).items()) or 'nothing'}."
    if lines:
        shares = (f"{seen[name]:,} of {count:,} {name} lines" for name, count in lines.items())
        yield f"Also in training data: {', '.join(shares)}."
    for row in results.rows:
        if row.unknown_words and row.metric == "bleu" and "+" in row.system and row.seed == results.details["seeds"][0]:
            unknown, words = row.unknown_words["unknown"], row.unknown_words["words"]
            yield (
                f"{row.system} on {row.split}: "
                f"the translation model has never seen {unknown:,} of the {words:,} words it was given."
            )


def run_summary(results: Results) -> Iterator[str]:
    """What `run` prints: its scores as stored, without the report's resampling."""
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for entry in results.details["summary"]:
        spread = f" sd {entry['sd']:.2f}" if entry["sd"] is not None else ""
        cells.setdefault((entry["system"], entry["split"]), {})[entry["metric"]] = f"{entry['mean']:.2f}{spread}"
    metrics = [metric for metric in _SUMMARY_METRICS if any(metric in row for row in cells.values())]
    if not cells:
        return
    specs = {name: system["spec"] or {} for name, system in results.details["systems"].items()}
    yield from ("", f"{results.name} ({results.profile} profile)")
    rows = [[system, split, *(row.get(metric, "") for metric in metrics)] for (system, split), row in cells.items()]
    yield from _drawn(["system", "split", *metrics], rows, [False, False, *[True] * len(metrics)])
    notes = [
        f"{name} is {spec['hub_id']}."
        for name, spec in specs.items()
        if "hub_id" in spec and name in {row[0] for row in rows}
    ]
    for note in [*notes, *_data_facts(results), *results.details["notes"]]:
        yield from textwrap.wrap(note, _width(), subsequent_indent="  ")
