"""Figures 14 and 15."""

from functools import partial
from typing import Any

from orchestrator.collecting import distinct
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.sections import Plot
from orchestrator.report.wording import listed
from orchestrator.scoring.records import CurvePoint
from orchestrator.thesis.name_tables import NameLanguage, name_languages
from orchestrator.thesis.sentence_tables import SENTENCES


def _ned_by_language(run: MeasuredRun, languages: list[NameLanguage], axes: Any) -> None:
    tfal = {place - 0.27: each.published["tfal"] for place, each in enumerate(languages) if each.published}
    hatched = {"color": "#c9ced6", "hatch": "//", "edgecolor": "white"}
    axes.bar(list(tfal), list(tfal.values()), 0.27, label="TFAL (published)", **hatched)
    series = {
        "LSTM (measured)": [run.get(each.named["lstm"], "ned") for each in languages],
        "Transformer chosen on dev (measured)": [each.chosen_on_dev for each in languages],
    }
    for shift, (label, scores) in enumerate(series.items()):
        if found := [(place + 0.27 * shift, each) for place, each in enumerate(scores) if each]:
            spans = [[abs(each.value - each.resampled.interval()[side]) for _, each in found] for side in (0, 1)]
            axes.bar([place for place, _ in found], [each.value for _, each in found], 0.27, yerr=spans, label=label)
    axes.set_xticks(range(len(languages)), [each.code.replace("-", "-\n") for each in languages])
    axes.set_ylabel("Normalized edit distance (lower is better)")


def _figure_14(run: MeasuredRun) -> Plot:
    languages = name_languages(run)
    shown = [run.systems[name] for each in languages if (name := each.named["lstm"])]
    shown += [each.chosen_on_dev.record for each in languages if each.chosen_on_dev]
    reasons = distinct(reason for system in shown for reason in system.differences)
    note = f"The measured bars are not comparable with the published ones: {listed(reasons)}." if reasons else ""
    return Plot("figure-14", "Figure 14: NED by language", partial(_ned_by_language, run, languages), note=note)


def _accuracy_by_step(curves: dict[str, list[CurvePoint]], axes: Any) -> None:
    for name, curve in curves.items():
        axes.plot([each.step for each in curve], [each.accuracy for each in curve], ".-", label=f"{name} (measured)")
    axes.set(xlabel="Step", ylabel="Validation accuracy (%)")


def figures(run: MeasuredRun) -> list[Plot]:
    if run.record.task == "translit":
        return [_figure_14(run)]
    seeds = {name: run.systems[name].runs for name in run.doing("text", SENTENCES)}
    if curves := {name: each[0].curve for name, each in seeds.items() if each and each[0].curve}:
        return [Plot("figure-15", "Figure 15: validation accuracy during training", partial(_accuracy_by_step, curves))]
    return []
