"""Intervals and paired tests that cover the choice of lines and, with several seeds, the luck of a training.

Lines are resampled as in sacrebleu. Seeds vary with them, as in Sellam et al. (2022), but are not drawn from the few
that were run: two or three seeds understate their own spread, and equal systems would then often be called different.
Each resample gets its seeds' luck from Student's t instead.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

from orchestrator.scoring.scorers import Counts

RESAMPLES = 1000
SIGNIFICANCE = 0.05
_SEED = 12345


@lru_cache(maxsize=2)
def _draws(lines: int) -> Any:
    """How often each resample draws each line. The same for every system, which pairs them."""
    random = np.random.default_rng(_SEED)
    counts = np.empty((RESAMPLES, lines), np.float32)
    for row in counts:
        row[:] = np.bincount(random.integers(lines, size=lines), minlength=lines)
    return counts


@cache
def _luck(seeds: int) -> Any:
    """Student's t for each resample. Evenly spaced quantiles, since few random draws would miss its long tails."""
    if seeds < 2:
        return np.zeros(RESAMPLES)
    random = np.random.default_rng(_SEED + 1)
    return random.permutation(np.sort(random.standard_t(seeds - 1, 200 * RESAMPLES))[100::200])


@cache
def _widening(lines: int) -> Any:
    """Few lines understate their spread too. This factor turns a normal deviation into Student's."""
    return np.sqrt(lines / np.random.default_rng(_SEED + 2).chisquare(max(1, lines - 1), RESAMPLES))


@dataclass(frozen=True)
class Resampled:
    """A score as the mean over its seeds."""

    seeds: list[float]  # each one's score
    deviations: Any  # of each resample of the lines from the value
    fingerprints: Any  # a number for each line, equal where two systems have the same statistics

    @cached_property
    def value(self) -> float:
        return fmean(self.seeds)

    @cached_property
    def sd(self) -> float | None:
        return stdev(self.seeds) if len(self.seeds) > 1 else None

    @property
    def seed_error(self) -> float:
        return (self.sd or 0) / math.sqrt(len(self.seeds))

    def interval(self) -> tuple[float, float]:
        """The central 95%."""
        ordered = self.value + np.sort(self.deviations + self.seed_error * _luck(len(self.seeds)))
        return float(ordered[RESAMPLES // 40]), float(ordered[-RESAMPLES // 40 - 1])


def resample(value: Callable[[Counts], float], seeds: Sequence[Any]) -> Resampled:
    """From a metric's formula, and an array of each line's statistics for each seed."""
    lines, columns = seeds[0].shape
    scores = [value(statistics.sum(axis=0).tolist()) for statistics in seeds]
    samples = [list(map(value, (_draws(lines) @ statistics.astype(np.float32)).tolist())) for statistics in seeds]
    deviations = (np.mean(samples, axis=0) - fmean(scores)) * _widening(lines)
    return Resampled(scores, deviations, (np.mean(seeds, axis=0) * np.log(2 + np.arange(columns))).sum(axis=1))


def mean_of(parts: Sequence[Resampled]) -> Resampled:
    """The mean over several sets. It is taken seed by seed, since one training may serve them all."""
    count = min((len(part.seeds) for part in parts if part.sd is not None), default=1)
    luck = [[seed - fmean(part.seeds[:count]) for seed in (part.seeds * count)[:count]] for part in parts]
    return Resampled(
        (fmean(part.value for part in parts) + np.mean(luck, axis=0)).tolist(),
        np.mean([part.deviations for part in parts], axis=0),
        np.concatenate([part.fingerprints for part in parts]),
    )


class Difference(NamedTuple):
    """Its 95% interval is value ± margin, and leaves out 0 exactly if p is below SIGNIFICANCE."""

    value: float
    margin: float
    p: float  # the chance of so large a difference between two systems that are equally good


def difference(one: Resampled, other: Resampled) -> Difference:
    """One less the other, on the same lines."""
    value = one.value - other.value
    # Counting the seeds of one system alone keeps the level however unlike the two spreads are.
    seeds = min((len(each.seeds) for each in (one, other) if each.sd), default=1)
    luck = math.hypot(one.seed_error, other.seed_error) * _luck(seeds)
    chance = np.sort(np.abs(one.deviations - other.deviations + luck))
    margin = float(chance[-round(SIGNIFICANCE * RESAMPLES)])
    # A few differing lines can all favour one side by chance, which resampling them cannot show.
    least = min(1.0, 2.0 ** (1 - int(np.count_nonzero(one.fingerprints != other.fingerprints))))
    p = max(int(np.count_nonzero(chance >= abs(value))) / RESAMPLES, 1 / RESAMPLES, least)
    return Difference(value, max(margin, abs(value)) if least >= SIGNIFICANCE else margin, p)
