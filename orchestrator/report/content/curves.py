"""Learning curves of related systems, laid over each other, as the page draws them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.collecting import grouped
from orchestrator.report.analysis.measurements import LANGUAGE_MODEL, MeasuredRun
from orchestrator.report.content.study import settings_label
from orchestrator.report.wording import group_label, metric_name
from orchestrator.scoring.records import TrainingRecord
from orchestrator.scoring.table import METRICS
from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION
from orchestrator.text.lines import batched

WIDTH, HEIGHT = 320, 170  # of the area inside the axes
COLOURS = 8
_SPOKEN = {RECOGNITION: " recognizers", SPEECH_TRANSLATION: ", from speech"}
Family = dict[str, list[TrainingRecord]]  # each system's trainings, one for each seed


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


def _chart(title: str, measure: str, family: Family, chosen: str | None = None) -> Chart:
    """With more systems than colours, only the chosen one has a colour."""
    colours = {name: place for place, name in enumerate(family)} if len(family) <= COLOURS else {chosen: 0}
    curves = []
    for name, trainings in family.items():
        label, colour = f"{name} (chosen)" if name == chosen else name, colours.get(name)
        curves += [Curve(label, colour, _measured(each)[1], each.chosen, at > 0) for at, each in enumerate(trainings)]
    return Chart(title, measure, curves)


def _by_measure(family: Family) -> dict[str, Family]:
    found = grouped((_measured(each)[0], (name, each)) for name, seeds in family.items() for each in seeds)
    return {measure: grouped(trainings) for measure, trainings in found.items() if measure}


def charts(run: MeasuredRun) -> Iterator[Chart]:
    """One for the systems that learn the same thing, and one for each sweep."""
    related: dict[str, Family] = {}
    for name in run.own_models():
        system = run.systems[name]
        kind = " language model" if system.kind == LANGUAGE_MODEL else _SPOKEN.get(run.purpose(name), "")
        title = group_label(system.language, system.direction) + kind
        related.setdefault(title, {})[system.base] = run.model(name).runs
    for title, trainings in related.items():
        for measure, family in _by_measure(trainings).items():
            yield from (_chart(title, measure, dict(members)) for members in batched(family.items(), COLOURS))
    for name, choice in run.choices.items():
        swept = [each for each in choice.candidates if each.settings and each.system in run.record.systems]
        labels = {each.system: settings_label(each.settings) for each in swept}
        for measure, family in _by_measure({label: run.model(each).runs for each, label in labels.items()}).items():
            yield _chart(f"The sweep of {name}", measure, family, labels.get(choice.chosen or ""))
