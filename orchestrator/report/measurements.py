"""A run's scores with their uncertainty, recomputed from the text that was scored."""

import hashlib
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.scoring import bootstrap
from orchestrator.scoring.metrics import LOWER_IS_BETTER, METRICS
from orchestrator.scoring.results import Results, Row
from orchestrator.text.lines import raw_lines

MAIN_METRICS = ("ned_lc", "ned", "wer", "bleu")
METRIC_NAMES = {
    "ned": "NED",
    "ned_lc": "NED, lower case",
    "ed": "ED",
    "accuracy": "Accuracy",
    "wer": "WER",
    "bleu": "BLEU",
    "bleu_tok": "Tokenized BLEU",
    "chrf": "chrF",
}


@lru_cache(maxsize=8)
def lines_of(path: Path) -> list[str]:
    return [line.rstrip("\r") for line in raw_lines(path)]


def _resampled(row: Row) -> bootstrap.Resampled:
    hypotheses, references = lines_of(row.hypotheses), lines_of(row.references)
    if len(hypotheses) == len(references) == row.n:
        resampled = bootstrap.resample(row.metric.removesuffix("_lc"), hypotheses, references)
        if abs(resampled.value - row.value) < 0.01:
            return resampled
    raise OrchestratorError(
        f"{row.hypotheses} no longer gives the {row.metric} that results.json holds. Copy the whole results "
        "folder again, or delete it and repeat the run."
    )


@dataclass(frozen=True, eq=False)
class Measurement:
    """One system's score on one set, over its seeds."""

    run: str
    row: Row  # the first seed's
    resampled: bootstrap.Resampled
    seeds: int
    sd: float | None
    test_set: str  # equal for scores that can be paired

    @property
    def value(self) -> float:
        return self.resampled.value

    @property
    def loss(self) -> float:
        return self.value if self.row.metric.removesuffix("_lc") in LOWER_IS_BETTER else -self.value

    @cached_property
    def segment_errors(self) -> list[float]:
        """For each line, in percent: its NED or WER, or 100 less its chrF."""
        rows = self.resampled.statistics.tolist()
        if self.row.metric == "chrf":
            value = METRICS["chrf"]().value
            return [100 - value(row) for row in rows]
        return [100 * errors / max(1, length) for errors, length in rows]


def best_of(measurements: Iterable[Measurement | None]) -> Measurement | None:
    return min(filter(None, measurements), key=lambda each: each.loss, default=None)


def p_value(one: Measurement, other: Measurement) -> float | None:
    return bootstrap.p_value(one.resampled, other.resampled) if one.test_set == other.test_set else None


def leaders(measurements: Iterable[Measurement | None]) -> set[Measurement]:
    """The best of several, and those that are not significantly worse."""
    rivals = list(filter(None, measurements))
    best = best_of(rivals)
    if best is None or len(rivals) < 2:
        return set()
    return {each for each in rivals if (p_value(each, best) or 0) >= bootstrap.SIGNIFICANCE}


class MeasuredRun:
    def __init__(self, results: Results) -> None:
        self.results, self.name = results, results.name
        self.task: str = results.details.get("task", results.recipe.removesuffix("-tuned"))
        self.systems: dict[str, Any] = results.details.get("systems", {})
        seeds: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
        for row in results.rows:
            if row.metric in METRIC_NAMES:
                seeds[row.system, row.split, row.metric].append(row)
        self.scores = {key: self._measure(rows) for key, rows in seeds.items()}

    def _measure(self, rows: list[Row]) -> Measurement:
        resampled = bootstrap.mean_of([_resampled(row) for row in rows])
        sd = statistics.stdev(row.value for row in rows) if len(rows) > 1 else None
        # Two languages can have the same English references, so the sources count too.
        texts = [line for path in (rows[0].references, rows[0].sources) if path for line in lines_of(path)]
        test_set = hashlib.sha256("\n".join([rows[0].metric, *texts]).encode()).hexdigest()
        return Measurement(self.name, rows[0], resampled, len(rows), sd, test_set)

    def get(self, system: str, metric: str, split: str = "test") -> Measurement | None:
        return self.scores.get((system, split, metric))

    def spec(self, system: str) -> dict[str, Any]:
        return self.systems.get(system, {}).get("spec") or {}

    def differences(self, system: str) -> list[str]:
        """Why the system cannot be set against the thesis' figure."""
        return list(self.systems.get(system, {}).get("differences", ["settings that were not recorded"]))

    def of_type(self, *types: str) -> list[str]:
        return [name for name in self.systems if self.spec(name).get("type") in types]

    def splits(self, systems: Iterable[str], *always: str) -> list[str]:
        wanted = set(systems)
        return list(dict.fromkeys([*always, *(split for system, split, _ in self.scores if system in wanted)]))

    def title(self, system: str) -> str:
        """The system's name, with the model behind any Whisper in it."""
        hub_id = self.spec(system.partition("+")[0]).get("hub_id")
        return f"{system} ({hub_id})" if hub_id else system

    def by_test_set(self, *metrics: str) -> list[list[Measurement]]:
        groups: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
        for (_, split, metric), measurement in self.scores.items():
            if metric in metrics:
                groups[split, measurement.test_set].append(measurement)
        return list(groups.values())
