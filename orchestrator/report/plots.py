"""Figures 14 and 15, as PDF and SVG."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.report import name_tables, published
from orchestrator.report.measurements import MeasuredRun


@dataclass(frozen=True)
class Plot:
    title: str
    svg: Path


def _ned_by_language(axes: Any, run: MeasuredRun) -> None:
    languages = name_tables.languages(run)
    places = [place for place, code in enumerate(languages) if code in published.names()]
    tfal = [published.names()[languages[place]]["tfal"] for place in places]
    axes.bar(
        [place - 0.27 for place in places],
        tfal,
        0.27,
        label="TFAL (published)",
        color="#c9ced6",
        hatch="//",
        edgecolor="white",
    )
    series = {
        "LSTM (measured)": [run.get(f"{code}/lstm", "ned") for code in languages],
        "Transformer chosen on dev (measured)": [name_tables.chosen_on_dev(run, code) for code in languages],
    }
    for shift, (label, scores) in enumerate(series.items()):
        if found := [(place + 0.27 * shift, each) for place, each in enumerate(scores) if each]:
            spans = [[abs(each.value - each.resampled.interval()[side]) for _, each in found] for side in (0, 1)]
            axes.bar([place for place, _ in found], [each.value for _, each in found], 0.27, yerr=spans, label=label)
    axes.set_xticks(range(len(languages)), languages)
    axes.set_ylabel("NED (lower is better)")
    axes.margins(y=0.3)


def _accuracy_by_step(axes: Any, run: MeasuredRun) -> None:
    for system in run.of_type("lstm", "transformer"):
        for trained in run.systems[system]["runs"][:1]:
            steps, accuracy = ([point[key] for point in trained["curve"]] for key in ("step", "accuracy"))
            axes.plot(steps, accuracy, marker=".", label=f"{system} (measured)")
    axes.set(xlabel="Step", ylabel="Validation accuracy (%)")


def draw(run: MeasuredRun, folder: Path) -> list[Plot]:
    if run.task == "translit":
        key, title, plot = "figure-14", "Figure 14: NED by language", _ned_by_language
    elif any(run.systems[system]["runs"] for system in run.of_type("lstm", "transformer")):
        key, title, plot = "figure-15", "Figure 15: validation accuracy during training", _accuracy_by_step
    else:
        return []
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Users' names are not TeX, and may be in a script that the plot's font lacks.
    with rc_context({"text.parse_math": False, "svg.hashsalt": key, "pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8, 3.6), layout="constrained")
        axes = figure.subplots()
        plot(axes, run)
        axes.set_title(f"{run.name} ({run.results.profile} profile)", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize=9, ncols=3)
        for suffix in ("pdf", "svg"):
            figure.savefig(folder / f"{key}.{suffix}")
    return [Plot(title, folder / f"{key}.svg")]
