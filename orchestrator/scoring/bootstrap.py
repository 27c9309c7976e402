"""Bootstrap intervals and paired tests, defined as in sacrebleu so that the two agree."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from orchestrator.scoring.table import METRICS

RESAMPLES = 1000
SIGNIFICANCE = 0.05
_SEED = 12345


@lru_cache(maxsize=2)
def _draws(segments: int) -> Any:
    """How often each resample draws each segment. The same for every system, which pairs them."""
    random = np.random.default_rng(_SEED)
    counts = np.empty((RESAMPLES, segments), np.float32)
    for row in counts:
        row[:] = np.bincount(random.integers(segments, size=segments), minlength=segments)
    return counts


@dataclass(frozen=True)
class Resampled:
    value: float
    samples: Any
    statistics: Any  # one row for each segment

    def interval(self) -> tuple[float, float]:
        """The central 95%."""
        ordered, tail = np.sort(self.samples), RESAMPLES // 40
        return float(ordered[tail]), float(ordered[-tail - 1])


def resample(metric: str, statistics: Any) -> Resampled:
    sums, value = _draws(len(statistics)) @ statistics.astype(np.float32), METRICS[metric].value
    return Resampled(value(statistics.sum(axis=0).tolist()), np.array(list(map(value, sums.tolist()))), statistics)


def mean_of(seeds: list[Resampled]) -> Resampled:
    """The mean over seeds, with the first seed's segments."""
    return Resampled(
        float(np.mean([seed.value for seed in seeds])),
        np.mean([seed.samples for seed in seeds], axis=0),
        seeds[0].statistics,
    )


def p_value(one: Resampled, other: Resampled) -> float:
    """The chance of so large a difference between two systems that are equally good."""
    observed = abs(one.value - other.value)
    if observed == 0:
        return 1.0
    differences = np.abs(one.samples - other.samples)
    return float(np.sum(differences - differences.mean() > observed) + 1) / (RESAMPLES + 1)
