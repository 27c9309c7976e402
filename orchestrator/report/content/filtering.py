"""What cleaning dropped from the training data, and why."""

from functools import partial
from typing import Any

from orchestrator.corpora.decisions import CUT
from orchestrator.report.sections import Part, Plot
from orchestrator.report.tables import Cell, Quoted, Table, number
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


def _dropped(cleaned: list[DataRecord]) -> Table:
    header = ["Data", "Reason", "Pairs", "Line", "Source", "Target"]
    table = Table("dropped", "Dropped pairs, with examples", header, prose=True, detail=True, grouped=True)
    for entry in cleaned:
        for reason, count in sorted(entry.dropped.items(), key=lambda item: -item[1]):
            for place, example in enumerate(entry.examples[reason]):
                start: list[Cell] = ["", number(None)] if place else [reason, number(count, 0)]
                sides = (Quoted(side, ANY_LANGUAGE) for side in (example.source, example.target))
                table.rows.append([entry.name, *start, number(example.line, 0), *sides])
        repairs = f", and repaired {entry.repaired:,}" if entry.repaired else ""
        table.notes.append(
            f"{entry.name}: cleaning dropped {sum(entry.dropped.values()):,} pairs{repairs}. "
            f"{entry.decisions} in the work folder lists every pair."
        )
    return table


def filtering(data: list[DataRecord]) -> Part:
    cleaned = [entry for entry in data if entry.decisions and (entry.dropped or entry.repaired)]
    part = Part("filtering", "What cleaning dropped", [_dropped(cleaned)] if cleaned else [])
    counts = list(map(sum, zip(*(entry.histogram for entry in data if entry.histogram), strict=True)))
    if any(counts):
        part.plots.append(Plot("filter-scores", "The scores of the training pairs", partial(_draw_scores, counts), 2.6))
    return part
