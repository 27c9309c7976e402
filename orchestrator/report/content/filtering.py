"""What cleaning dropped from the training data, and why."""

from functools import partial
from typing import Any

from orchestrator.corpora.decisions import CUT
from orchestrator.report.sections import Part, Plot
from orchestrator.report.tables import Quoted, Table, number
from orchestrator.scoring.records import DataRecord
from orchestrator.text.direction import ANY_LANGUAGE


def _draw_scores(counts: list[int], axes: Any) -> None:
    starts = [place / len(counts) for place in range(len(counts))]
    colours = ["C3" if start < CUT else "C0" for start in starts]
    axes.bar(starts, counts, 1 / len(counts), align="edge", color=colours, edgecolor="white", log=True)
    axes.axvline(CUT, color="black", linestyle="--", linewidth=1, label="the cut")
    axes.set(xlabel="score", ylabel="pairs", xlim=(0, 1), ylim=(0.5, 4 * max(counts)))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()


def _dropped(key: str, entry: DataRecord) -> Table:
    table = Table(key, f"Dropped from {entry.name}", ["Reason", "Pairs", "Line", "Example"], prose=True, detail=True)
    blank = number(None)
    for reason, count in sorted(entry.dropped.items(), key=lambda item: -item[1]):
        for place, example in enumerate(entry.examples[reason]):
            start = ("", blank) if place else (reason, number(count, 0))
            table.add(*start, number(example.line, 0), Quoted(example.source, ANY_LANGUAGE))
            table.add("", blank, blank, Quoted(example.target, ANY_LANGUAGE))
    repairs = f"It also repaired {entry.repaired:,} pairs. " if entry.repaired else ""
    table.notes.append(
        f"Cleaning dropped {sum(entry.dropped.values()):,} pairs. {repairs}"
        f"{entry.decisions} in the work folder lists every pair."
    )
    return table


def filtering(data: list[DataRecord]) -> Part:
    cleaned = [entry for entry in data if entry.decisions and entry.dropped]
    tables = [_dropped(f"dropped-{place}", entry) for place, entry in enumerate(cleaned, 1)]
    part = Part("filtering", "What cleaning dropped", tables)
    counts = list(map(sum, zip(*(entry.histogram for entry in data if entry.histogram), strict=True)))
    if any(counts):
        part.plots.append(Plot("filter-scores", "The scores of the training pairs", partial(_draw_scores, counts), 2.6))
    return part
