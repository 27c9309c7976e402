"""Decides a sweep or a best_of, once its candidates have their scores on dev.

Until then its first candidate stands in, so that all that follows is checked before anything runs.
"""

import statistics
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from orchestrator.engine.step import Step
from orchestrator.experiments.planning.metrics import RecipeMetrics
from orchestrator.experiments.planning.scores import ScoreSteps
from orchestrator.experiments.step_results import ResultFinder, StepResult, mean_score
from orchestrator.scoring.output_checks import padding
from orchestrator.scoring.records import CandidateRecord, Choice
from orchestrator.scoring.table import METRICS
from orchestrator.specs.routes import Route
from orchestrator.systems.definitions.definition import Definition
from orchestrator.systems.kind import LeftOut


class DevScores(NamedTuple):
    """What a candidate brings to a choice."""

    route: Route
    steps: ScoreSteps
    waits_for: frozenset[str]


@dataclass(frozen=True)
class ChoiceState:
    winner: Definition
    record: Choice
    scores: list[Step]  # those of the candidates that are known
    waits_for: frozenset[str]


def _steps(choice: Definition, candidate: Definition, dev: DevScores) -> list[Step]:
    if not (own := [step for key, step in dev.steps.items() if key.prefix == choice.prefix]):
        raise choice.refusal(f"{candidate.base} has no score on a dev set, so nothing can be chosen.")
    return own


def _measure(choice: Definition, dev: DevScores) -> object:
    """Scores can be compared if this is the same for them."""
    steps = (step for key, step in dev.steps.items() if choice.prefix in (None, key.prefix))
    return dev.route.purpose, frozenset(step.inputs["corpus0"].key for step in steps if "corpus0" in step.inputs)


def _mean(steps: list[Step], metric: str, result: ResultFinder) -> tuple[float, float] | None:
    """The metric over the seeds, once all are scored, and by how much their output is padded."""
    results = [StepResult.of(result(step)) for step in steps]
    if (value := mean_score(results, metric)) is None:
        return None
    return value, padding(
        metric, statistics.fmean(each.output["length_ratio"] if each.output else 1 for each in results)
    )


def decide(
    choice: Definition, on_dev: Callable[[Definition], DevScores], metrics: RecipeMetrics, result: ResultFinder
) -> ChoiceState:
    entered: dict[Definition, DevScores] = {}
    for candidate in choice.candidates:
        with suppress(LeftOut):
            entered[candidate] = on_dev(candidate)
    if not entered:
        raise LeftOut("all of its candidates are left out.")
    steps = {each: _steps(choice, each, dev) for each, dev in entered.items()}
    if len({_measure(choice, dev) for dev in entered.values()}) > 1:
        raise choice.refusal("its candidates do not meet: they must have the same direction and the same dev set.")
    first, ready = next(iter(entered)), [each for each, dev in entered.items() if not dev.waits_for]
    metric = metrics.choosing(entered[first].route, choice.settings.choose_by)
    means = {each: mean for each in ready if (mean := _mean(steps[each], metric, result))}
    is_decided, loss = len(means) == len(entered), METRICS[metric].loss
    winner = min(means, key=lambda each: (means[each][1], loss(means[each][0]))) if is_decided else first
    listed = [
        CandidateRecord(
            system=each.name,
            settings=each.swept if choice.settings.sweep else {},
            dev=means[each][0] if each in means else None,
            is_padded=is_decided and means[each][1] > 0,
        )
        for each in entered
    ]
    waits_for = frozenset([] if is_decided else [choice.name]).union(*(dev.waits_for for dev in entered.values()))
    record = Choice(metric=metric, chosen=winner.name if is_decided else None, candidates=listed)
    return ChoiceState(winner, record, [step for each in ready for step in steps[each]], waits_for)
