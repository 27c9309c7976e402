"""The tests' level and power, by simulation."""

import numpy as np
import pytest

from orchestrator.scoring import bootstrap
from orchestrator.scoring.bootstrap import SIGNIFICANCE, Resampled, difference
from orchestrator.scoring.scorers import mean


def system(random, hardness, seeds, spread, shift=0.0):
    """Each line's score varies with the line, with the system on that line, and with the seed."""
    lines = len(hardness)
    scores = hardness + random.normal(size=lines) + random.normal(size=(seeds, lines))
    return scores + spread * random.normal(size=(seeds, 1)) + shift


def resampled(scores):
    return bootstrap.resample(mean, [np.stack([each, np.ones_like(each)], axis=1) for each in scores])


def quickly_resampled(scores):
    """The same for a plain mean, without a call for each resample."""
    lines, by_line = scores.shape[1], scores.mean(axis=0)
    deviations = (bootstrap._draws(lines) @ by_line / lines - by_line.mean()) * bootstrap._widening(lines)
    return Resampled(scores.mean(axis=1).tolist(), deviations, by_line)


def share_called_different(seeds, spreads, shift=0.0, lines=60, trials=1000):
    random, called = np.random.default_rng(1), 0
    for _ in range(trials):
        hardness = 3 * random.normal(size=lines)
        one, other = (system(random, hardness, *each) for each in zip(seeds, spreads, (shift, 0), strict=True))
        found = difference(quickly_resampled(one), quickly_resampled(other))
        assert (found.p < SIGNIFICANCE) == (abs(found.value) > found.margin)
        called += found.p < SIGNIFICANCE
    return called / trials


def test_the_simulation_resamples_as_the_report_does():
    scores = system(np.random.default_rng(0), np.zeros(30), 3, 1)
    assert quickly_resampled(scores).interval() == pytest.approx(resampled(scores).interval(), abs=1e-4)


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (5, 2)])
@pytest.mark.parametrize("spreads", [(0.2, 0.2), (2, 2), (0.2, 2)])
def test_equal_systems_with_differing_seeds_are_seldom_called_different(seeds, spreads):
    assert share_called_different(seeds, spreads) <= 0.06  # 5%, and what 1,000 trials can stray


@pytest.mark.parametrize("lines", [1, 4, 10, 60])
def test_nor_are_they_on_few_lines(lines):
    assert share_called_different((1, 1), (0, 0), lines=lines) <= 0.065


@pytest.mark.parametrize(("seeds", "shift"), [(2, 25), (3, 6), (5, 3)])
def test_a_real_difference_is_found(seeds, shift):
    assert share_called_different((seeds, seeds), (1, 1), shift, trials=200) > 0.8


def test_seeds_that_overlap_are_not_called_different():
    lines = np.linspace(-0.05, 0.05, 500)
    one, other = resampled([0.335 + lines, 0.130 + lines]), resampled([0.094 - lines, 0.183 - lines])
    assert difference(one, other).p > 0.3


def test_a_mean_over_languages_keeps_the_luck_that_they_share():
    languages = [resampled([np.full(9, base + 1.0), np.full(9, base - 1.0)]) for base in (10, 20, 30)]
    assert bootstrap.mean_of([*languages, resampled([np.full(9, 20.0)])]).seeds == [20.75, 19.25]
