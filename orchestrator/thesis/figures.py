"""Figures 14 and 15."""

from functools import partial
from typing import Any

from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.sections import Plot
from orchestrator.report.wording import listed
from orchestrator.scoring.records import CurvePoint
from orchestrator.thesis import name_tables, published
from orchestrator.thesis.sentence_tables import SENTENCES


def _ned_by_language(run: MeasuredRun, axes: Any) -> None:
    languages = name_tables.languages(run)
    places = [place for place, code in enumerate(languages) if code in published.names()]
    tfal = [published.names()[languages[place]]["tfal"] for place in places]
    hatched = {"color": "#c9ced6", "hatch": "//", "edgecolor": "white"}
    axes.bar([place - 0.27 for place in places], tfal, 0.27, label="TFAL (published)", **hatched)
    series = {
        "LSTM (measured)": [run.get(name_tables.named(run, code, "lstm"), "ned") for code in languages],
        "Transformer chosen on dev (measured)": [name_tables.chosen_on_dev(run, code) for code in languages],
    }
    for shift, (label, scores) in enumerate(series.items()):
        if found := [(place + 0.27 * shift, each) for place, each in enumerate(scores) if each]:
            spans = [[abs(each.value - each.resampled.interval()[side]) for _, each in found] for side in (0, 1)]
            axes.bar([place for place, _ in found], [each.value for _, each in found], 0.27, yerr=spans, label=label)
    axes.set_xticks(range(len(languages)), [code.replace("-", "-\n") for code in languages])
    axes.set_ylabel("Normalized edit distance (lower is better)")


def _remark(run: MeasuredRun) -> str:
    shown = [name_tables.named(run, code, "lstm") for code in name_tables.languages(run)]
    shown += [score.system for code in name_tables.languages(run) if (score := name_tables.chosen_on_dev(run, code))]
    reasons = list(dict.fromkeys(reason for name in filter(None, shown) for reason in run.systems[name].differences))
    return f"The measured bars are not comparable with the published ones: {listed(reasons)}." if reasons else ""


def _accuracy_by_step(curves: dict[str, list[CurvePoint]], axes: Any) -> None:
    for name, curve in curves.items():
        axes.plot([each.step for each in curve], [each.accuracy for each in curve], ".-", label=f"{name} (measured)")
    axes.set(xlabel="Step", ylabel="Validation accuracy (%)")


def figures(run: MeasuredRun) -> list[Plot]:
    if run.record.task == "translit":
        return [Plot("figure-14", "Figure 14: NED by language", partial(_ned_by_language, run), note=_remark(run))]
    seeds = {name: run.systems[name].runs for name in run.doing("text", SENTENCES)}
    if curves := {name: each[0].curve for name, each in seeds.items() if each and each[0].curve}:
        return [Plot("figure-15", "Figure 15: validation accuracy during training", partial(_accuracy_by_step, curves))]
    return []
