"""Figures for papers, as PDF and SVG."""

import io
import textwrap
import warnings
from pathlib import Path
from typing import Any

from orchestrator.files import output_file
from orchestrator.report.sections import DotPlot, Plot, Section

# Without dates, a figure that has not changed is the same file.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_WIDE, _NARROW = 8, 3.4  # in inches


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


def _draw(plot: Plot, heading: str, width: float, targets: dict[str, Any]) -> None:
    """targets has a file for each format."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Users' names are not TeX, and may be in a script that the plot's font lacks.
    settings: Any = {"text.parse_math": False, "svg.hashsalt": plot.key, "pdf.fonttype": 42, "font.size": 9}
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure = Figure(figsize=(width, plot.height + (width == _NARROW)), layout="constrained")
        axes, letters = figure.subplots(), int(13 * width)
        plot.draw(axes)
        axes.set_title(textwrap.fill(heading, letters - 8), fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(frameon=False, ncols=3 if width == _WIDE else 1, loc="outside upper left")
        if plot.note:
            figure.supxlabel(textwrap.fill(plot.note, letters), fontsize=9)
        for suffix, target in targets.items():
            figure.savefig(target, format=suffix, metadata=_UNDATED[suffix])


def save(plot: Plot, section: Section, folder: Path) -> None:
    paths = {suffix: folder / section.path(plot.key, suffix) for suffix in _UNDATED}
    with output_file(paths["pdf"]) as pdf, output_file(paths["svg"]) as svg:
        _draw(plot, section.title, _WIDE, {"pdf": pdf, "svg": svg})


def for_a_phone(plot: Plot, section: Section) -> bytes:
    """As SVG, and so narrow that its text keeps its size."""
    _draw(plot, section.title, _NARROW, {"svg": (drawn := io.BytesIO())})
    return drawn.getvalue()
