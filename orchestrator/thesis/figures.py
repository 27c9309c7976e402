"""Figures 14 and 15."""

from functools import partial
from typing import Any

from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.sections import Plot
from orchestrator.thesis import name_tables, published


def _ned_by_language(run: MeasuredRun, axes: Any) -> None:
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
        "LSTM (measured)": [run.get(name_tables.named(run, code, "lstm"), "ned") for code in languages],
        "Transformer chosen on dev (measured)": [name_tables.chosen_on_dev(run, code) for code in languages],
    }
    for shift, (label, scores) in enumerate(series.items()):
        if found := [(place + 0.27 * shift, each) for place, each in enumerate(scores) if each]:
            spans = [[abs(each.value - each.resampled.interval()[side]) for _, each in found] for side in (0, 1)]
            axes.bar([place for place, _ in found], [each.value for _, each in found], 0.27, yerr=spans, label=label)
    axes.set_xticks(range(len(languages)), languages)
    axes.set_ylabel("NED (lower is better)")
    axes.margins(y=0.3)


def _accuracy_by_step(run: MeasuredRun, axes: Any) -> None:
    for system in run.of_kind("lstm", "transformer"):
        for trained in run.systems[system].runs[:1]:
            steps, accuracy = [point.step for point in trained.curve], [point.accuracy for point in trained.curve]
            axes.plot(steps, accuracy, marker=".", label=f"{system} (measured)")
    axes.set(xlabel="Step", ylabel="Validation accuracy (%)")


def figures(run: MeasuredRun) -> list[Plot]:
    if run.record.task == "translit":
        return [Plot("figure-14", "Figure 14: NED by language", partial(_ned_by_language, run))]
    if any(run.systems[system].runs for system in run.of_kind("lstm", "transformer")):
        return [Plot("figure-15", "Figure 15: validation accuracy during training", partial(_accuracy_by_step, run))]
    return []
