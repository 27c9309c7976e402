"""Learning curves of related systems, laid over each other, as the page draws them."""

import math
from dataclasses import dataclass

from orchestrator.report.analysis.measurements import LANGUAGE_MODEL, MeasuredRun
from orchestrator.report.content.study import settings_label
from orchestrator.report.wording import group_label, metric_name
from orchestrator.scoring.records import TrainingRecord
from orchestrator.scoring.table import METRICS

WIDTH, HEIGHT = 320, 170  # of the area inside the axes
COLOURS = 8


@dataclass(frozen=True)
class Curve:
    name: str
    colour: int | None  # None is grey, and has no entry in the legend
    points: list[tuple[int, float]]
    chosen: list[int]
    later_seed: bool


@dataclass(frozen=True)
class Axis:
    """From one round number to another."""

    low: float
    high: float
    ticks: list[float]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def axis(values: list[float]) -> Axis:
    low, high = min(values), max(values)
    rough = (high - low or abs(high) or 1) / 4  # about four ticks
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    ticks = [round(step * each, 10) for each in range(first, max(first + 1, math.ceil(high / step)) + 1)]
    return Axis(ticks[0], ticks[-1], ticks)


class Chart:
    def __init__(self, title: str, measure: str, curves: list[Curve]) -> None:
        self.title, self.measure = title, measure
        self.curves = sorted(curves, key=lambda curve: curve.colour is not None)  # the grey ones lie beneath
        self.x = axis([0, *(step for curve in curves for step, _ in curve.points)])
        self.y = axis([value for curve in curves for _, value in curve.points])

    def place(self, point: tuple[int, float]) -> tuple[float, float]:
        return round(WIDTH * self.x.share(point[0]), 1), round(HEIGHT * (1 - self.y.share(point[1])), 1)


def _measured(training: TrainingRecord) -> tuple[str, list[tuple[int, float]]]:
    """What the curve best shows, and its points."""
    names = {"score": metric_name(training.chosen_by or "score"), "accuracy": "token accuracy (%)", "loss": "loss"}
    for key, name in names.items():
        sign = -metric.loss(1) if key == "score" and (metric := METRICS.get(training.chosen_by or "")) else 1
        values = ((point.step, getattr(point, key)) for point in training.curve)
        if points := [(step, sign * value) for step, value in values if value is not None and math.isfinite(value)]:
            return name, points
    return "", []


def _chart(title: str, measure: str, family: dict[str, list[TrainingRecord]], chosen: str | None = None) -> Chart:
    """With more systems than colours, only the chosen one has a colour."""
    colours = {name: place for place, name in enumerate(family)} if len(family) <= COLOURS else {chosen: 0}
    curves = [
        Curve(
            f"{name} (chosen)" if name == chosen else name, colours.get(name), _measured(each)[1], each.chosen, at > 0
        )
        for name, trainings in family.items()
        for at, each in enumerate(trainings)
    ]
    return Chart(title, measure, curves)


def _by_measure(trainings: dict[str, list[TrainingRecord]]) -> dict[str, dict[str, list[TrainingRecord]]]:
    families: dict[str, dict[str, list[TrainingRecord]]] = {}
    for name, seeds in trainings.items():
        for each in seeds:
            if measure := _measured(each)[0]:
                families.setdefault(measure, {}).setdefault(name, []).append(each)
    return families


def charts(run: MeasuredRun) -> list[Chart]:
    """One for the systems that learn the same thing, and one for each sweep."""
    related: dict[str, dict[str, list[TrainingRecord]]] = {}
    for name in run.own_models():
        system = run.systems[name]
        title = group_label(system.language, system.direction)
        if system.kind == LANGUAGE_MODEL:
            title += " language model"
        elif system.takes == "speech":
            title += " recognizers" if run.recognizes(name) else ", from speech"
        related.setdefault(title, {})[system.base] = run.model(name).runs
    found = []
    for title, trainings in related.items():
        for measure, family in _by_measure(trainings).items():
            members = list(family.items())
            found += [
                _chart(title, measure, dict(members[at : at + COLOURS])) for at in range(0, len(members), COLOURS)
            ]
    for name, system in run.systems.items():
        swept = [each for each in (system.choice.candidates if system.choice else []) if each.settings]
        labels = {each.system: settings_label(each.settings) for each in swept if each.system in run.record.systems}
        chosen = labels.get(system.choice.chosen or "") if system.choice else None
        for measure, family in _by_measure({label: run.model(each).runs for each, label in labels.items()}).items():
            found.append(_chart(f"The sweep of {name}", measure, family, chosen))
    return found
