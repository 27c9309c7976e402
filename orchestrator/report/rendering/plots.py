"""Figures for papers, as PDF and SVG."""

import warnings
from pathlib import Path
from typing import Any

from orchestrator.files import output_file
from orchestrator.report.sections import DotPlot, Plot

# Without dates, a figure that has not changed is the same file.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def draw_dots(plot: DotPlot, axes: Any) -> None:
    for place, dot in enumerate(plot.dots):
        if dot.figure.measured is not None:
            colour = "C0" if dot.mark else "grey"
            axes.plot(dot.figure.interval or [], [place] * len(dot.figure.interval or []), color=colour)
            axes.plot(dot.figure.measured, place, "o", color=colour)
    if plot.from_zero:
        axes.axvline(0, color="black", linewidth=0.6)
    labels = [f"{dot.label} ({dot.mark})" if dot.mark else dot.label for dot in plot.dots]
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=plot.axis, ylim=(len(labels) - 0.5, -0.5))


def save(plot: Plot, heading: str, folder: Path) -> None:
    """Write KEY.pdf and KEY.svg."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Users' names are not TeX, and may be in a script that the plot's font lacks.
    settings: Any = {"text.parse_math": False, "svg.hashsalt": plot.key, "pdf.fonttype": 42}
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure = Figure(figsize=(8, plot.height), layout="constrained")
        axes = figure.subplots()
        plot.draw(axes)
        axes.set_title(heading, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, fontsize=9, ncols=3)
        for suffix, metadata in _UNDATED.items():
            with output_file(folder / f"{plot.key}.{suffix}") as draft:
                figure.savefig(draft, metadata=metadata)
