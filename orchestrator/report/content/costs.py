"""What each system costs to train, to store and to use."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from orchestrator.collecting import distinct
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.tables import Table, number
from orchestrator.scoring.records import GOLD


class _Cost(NamedTuple):
    parameters: float | None
    training_seconds: float | None
    seconds_a_line: float | None


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _cost(run: MeasuredRun, name: str) -> _Cost:
    """A cascade costs what both of its parts do. Where one part's cost is not known, neither is the sum."""
    system, model = run.systems[name], run.model(name)
    decoding = system.decoding or model.decoding
    pace = decoding.seconds / decoding.lines if decoding and decoding.lines else None
    if model.recognizer not in (*run.systems, GOLD) or model.translator not in run.systems:
        parameters = system.parameters or model.parameters or _mean(each.parameters for each in model.runs)
        return _Cost(parameters, _mean(each.training_seconds for each in model.runs), pace)
    parts = [_cost(run, model.translator)._replace(seconds_a_line=pace)]  # its own decoding is the translator's
    parts += [_cost(run, model.recognizer)] if model.recognizer != GOLD else []
    return _Cost(*(None if None in values else sum(values) for values in zip(*parts, strict=True)))


def costs(run: MeasuredRun) -> Table:
    header = ["System", "Kind", "Parameters", "Training, minutes", "Decoding, lines a second"]
    table, devices = Table("costs", "What each system costs", header), list[str]()
    for name in run.own_models():
        (parameters, seconds, pace), model = _cost(run, name), run.model(name)
        speed = number(1 / pace, 1 if pace < 1 else 2) if pace else number(None)
        if parameters or seconds or pace:
            table.add(name, model.kind, number(parameters, 0), number(seconds and seconds / 60, 1), speed)
            devices += [each.device for each in model.runs if each.device]
    if devices:
        table.notes.append(f"The training time is that of one model, on: {'; '.join(distinct(devices))}.")
    if any(system.recognizer for system in run.systems.values()):
        table.notes.append("A cascade's figures are those of its recognizer and its translator together.")
    return table.trimmed()
