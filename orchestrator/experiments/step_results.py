"""What a finished step says about its work, as far as planners and results read it."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from orchestrator.engine.step import Step
from orchestrator.experiments.evaluation import ScoreRow

ResultFinder = Callable[[Step], dict[str, Any] | None]  # None unless the step is done and current


@dataclass(frozen=True)
class StepResult:
    """A step gives the fields that concern it."""

    lines: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    deviations: list[str] = field(default_factory=list)  # from the published corpus
    # Of a training.
    training_seconds: float = 0.0
    parameters: int = 0
    hub_model: dict[str, Any] | None = None
    # Of a decoding.
    decoding_seconds: float | None = None
    sets: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Of a count of overlap.
    in_training: dict[str, int] = field(default_factory=dict)
    # Of a scoring.
    rows: list[ScoreRow] = field(default_factory=list)
    unknown_words: dict[str, int] | None = None
    output: dict[str, float] | None = None
    reference_output: dict[str, float] | None = None

    @classmethod
    def of(cls, stored: dict[str, Any] | None) -> "StepResult":
        """Empty for a step that is not done."""
        return cls(**{each.name: stored[each.name] for each in fields(cls) if stored and each.name in stored})

    @property
    def decoded_lines(self) -> int:
        return self.lines + sum(each["lines"] for each in self.sets.values())


def mean_score(results: Iterable[StepResult], metric: str) -> float | None:
    """Over the seeds, once all are scored."""
    values = [[row["value"] for row in each.rows if row["metric"] == metric] for each in results]
    return statistics.fmean(each[0] for each in values) if all(values) else None
