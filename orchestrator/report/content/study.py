"""A run as a study: what each choice on dev found, what each change gained, and what each system cost."""

import json
from functools import partial
from typing import Any

from orchestrator.collecting import distinct
from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, best_of, leaders, p_value
from orchestrator.report.content.costs import costs
from orchestrator.report.rendering.plots import draw_dots
from orchestrator.report.sections import Dot, DotPlot, Part, Plot
from orchestrator.report.tables import Figure, Table, bare, figure, number
from orchestrator.report.wording import metric_heading, metric_name
from orchestrator.scoring.bootstrap import SIGNIFICANCE, difference
from orchestrator.scoring.output_checks import LONGEST_FAIR_RATIO
from orchestrator.scoring.records import Choice
from orchestrator.scoring.table import METRICS

_MOST_DOTS = 24


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_label(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} {setting_text(value)}" for key, value in settings.items())


def _choice(run: MeasuredRun, name: str, choice: Choice, place: int) -> DotPlot:
    keys = distinct(key for each in choice.candidates for key in each.settings)
    metric, lower = metric_heading(choice.metric), METRICS[choice.metric].lower_is_better
    title = f"The sweep of {name}" if keys else f"The choice of {name}"
    table = Table(f"choice-{place}", title, [*(keys or ["System"]), f"{metric} on dev", "Chosen"])
    scores = [run.on_dev(each.system, choice.metric) for each in choice.candidates]
    bold, dots = leaders(scores), []
    for candidate, score in zip(choice.candidates, scores, strict=True):
        cell, chosen = figure(score, bold) if score else Figure(candidate.dev), candidate.system == choice.chosen
        labels = [setting_text(candidate.settings.get(key, "")) for key in keys] or [candidate.system]
        table.add(*labels, cell, "yes" if chosen else "too long" if candidate.is_padded else "")
        dots.append(Dot(settings_label(candidate.settings) or candidate.system, cell, "chosen" if chosen else ""))
    table.notes.append("No test set took part in the choice." if choice.chosen else "Nothing is chosen yet.")
    if any(each.is_padded for each in choice.candidates):
        table.notes.append(
            f"{metric} rewards padding, so output over {LONGEST_FAIR_RATIO - 1:.0%} longer than the references "
            "wins only if all others are longer still."
        )
    if len(dots) > _MOST_DOTS:
        sign, scored = 1 if lower else -1, [dot for dot in dots if dot.figure.measured is not None]
        dots = sorted(scored, key=lambda dot: sign * (dot.figure.measured or 0))[:_MOST_DOTS]
        table.notes.append(f"The plot shows the best {len(dots)} of {len(scores):,}, and the table has them all.")
    return DotPlot(table, f"{metric} on dev ({'lower' if lower else 'higher'} is better)", dots)


def _baseline(contest: Contest, score: Measurement) -> Measurement | None:
    """The parent's score on the same lines. An ensemble's parent is its best member."""
    system = score.record
    if system.kind == "ensemble" and system.parts:
        return best_of(each for each in contest.entries if each.system in system.parts)
    return next((each for each in contest.entries if system.parent in (each.system, each.record.base)), None)


def _gain(score: Measurement, parent: Measurement) -> Figure:
    """Positive where the system is the better one, whichever way the metric points."""
    found = difference(score.resampled, parent.resampled)
    gain, bleu = parent.loss - score.loss, None if score.bleu is None else score.bleu - (parent.bleu or 0)
    interval = gain - found.margin, gain + found.margin
    return Figure(gain, interval, bold=found.p < SIGNIFICANCE, signed=True, bleu=bleu)


def _gains(contests: list[Contest]) -> DotPlot:
    header = ["Set", "System", "Parent", "Score", "Parent's score", "Gain", "p"]
    table, dots = Table("gains", "What each system gains over its parent", header, grouped=True), []
    pairs = [(each, score, parent) for each in contests for score in each.entries if (parent := _baseline(each, score))]
    several = len({contest for contest, _, _ in pairs}) > 1
    for contest, score, parent in pairs:
        gain, names = _gain(score, parent), [contest.title, score.system, parent.system]
        table.add(*names, bare(score), bare(parent), gain, number(p_value(score, parent), 3))
        label = f"{score.system} over {parent.system}"
        dots.append(Dot(f"{label} ({contest.title})" if several else label, gain, "significant" if gain.bold else ""))
    metrics = " or ".join(distinct(metric_name(contest.metric) for contest, _, _ in pairs))
    table.notes.append(
        f"A positive gain is a better {metrics}, and a bold one is significant. A system's parent is the one that it "
        "is like or from. An ensemble's is its best member."
    )
    where = "" if several or not pairs else f" on {pairs[0][0].title}"
    return DotPlot(table.trimmed(), f"Gain in {metrics}{where}", dots, from_zero=True)


def _synthetic(run: MeasuredRun) -> Table:
    header = ["System", "Made from", "Made by", "Lines", "Dropped"]
    table = Table("synthetic", "Synthetic training data", header, prose=True)
    for name in run.own_models():
        for made in run.model(name).synthetic:
            dropped = "; ".join(f"{lines:,} {reason}" for reason, lines in made.dropped.items() if lines)
            table.add(name, made.text, made.translated_by, Figure(made.lines, digits=0), dropped)
    return table


def study(run: MeasuredRun, contests: list[Contest]) -> Part:
    """contests are the deciding ones."""
    choices = (_choice(run, *each, place) for place, each in enumerate(run.choices.items(), 1))
    dot_plots = [each for each in (_gains(contests), *choices) if each.table.rows]
    plots = [
        Plot(each.table.key, each.table.title, partial(draw_dots, each), 1 + 0.28 * len(each.dots))
        for each in dot_plots
        if any(dot.figure.measured is not None for dot in each.dots)
    ]
    tables = [*(each.table for each in dot_plots), costs(run), _synthetic(run)]
    title = "The study: gains, choices, costs and learning curves" if dot_plots else "Costs and learning curves"
    return Part("study", title, tables, plots, dot_plots)
