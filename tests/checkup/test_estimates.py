"""The arithmetic of `doctor --train`'s estimates."""

from dataclasses import replace

import pytest

from orchestrator.checkup.estimates import Estimate, Timed, Timings, table
from orchestrator.checkup.workloads import thesis_trainings


@pytest.fixture(scope="module")
def trainings():
    return {(each.recipe, each.language, each.system): each for each in thesis_trainings()}


def linear(*sizes, **more):
    """A batch costs 0.1 s and 1 GB, and each example 0.01 s and 10 MB."""
    return Timings("a card", 8e9, [Timed(size, 0.1 + 0.01 * size, 0.5, 1e9 + 1e7 * size) for size in sizes], **more)


def test_every_training_of_the_thesis_is_there_at_its_size(trainings):
    assert len(trainings) == 13 * 7 + 3 + 4
    work = {key: (each.examples, each.batches, each.updates) for key, each in trainings.items()}
    assert work["translit", "mk", "transformer-b"] == (128 // 14, 2, 100_000)
    assert work["translation", "", "transformer"] == (4096 // 25, 8, 200_000)
    assert work["translation", "", "blstm"] == (64, 1, 200_000)
    assert work["speech-cascade", "", "asr"] == (30, 1, 15 * 3100)
    assert trainings["translation", "", "lstm"].network.vocabulary == 50_000
    assert trainings["translit", "ru", "transformer-a"].network == trainings["translit", "mk", "transformer-a"].network


@pytest.mark.parametrize(("sizes", "extrapolated"), [((3, 11), True), ((41, 163), False), ((3, 100, 200), False)])
def test_hours_and_memory_follow_the_timed_sizes(trainings, sizes, extrapolated):
    found = Estimate(trainings["translation", "", "transformer"], linear(*sizes))
    assert found.hours == pytest.approx(200_000 * (8 * 1.73 + 0.5) / 3600)
    assert found.peak_bytes == pytest.approx(2.63e9)
    assert found.fits and found.extrapolated == extrapolated


@pytest.mark.parametrize(("small", "expected"), [(2.0, 1.0), (0.01, 8.0)])
def test_noise_cannot_bend_an_extrapolation_past_flat_or_proportional(trainings, small, expected):
    timings = Timings("", 8e9, [Timed(2, small, 0, 1), Timed(8, 1.0, 0, 1)])
    assert Estimate(trainings["translation", "", "lstm"], timings).update_seconds == pytest.approx(expected)


def test_the_table_says_what_does_not_fit(trainings):
    names = [each for each in trainings.values() if each.system == "transformer-a"]
    estimates = [Estimate(each, linear(5, 19, 73, too_large=292)) for each in names]
    estimates.append(Estimate(trainings["speech-cascade", "", "asr"], linear(too_large=1)))
    estimates.append(Estimate(trainings["speech-cascade", "", "lm"], replace(linear(16, 1024), device_bytes=11e9)))
    lines = [" ".join(line.split()) for line in table(estimates)]
    assert "translit transformer-a ru 100,000 6.540* 181.7 3.9 GB does not fit" in lines
    assert "translit transformer-a fa uk ar ko he 100,000 2.160 60.0 1.7 GB" in lines
    assert "speech-cascade asr 46,500 does not fit" in lines
    assert "speech-cascade lm 273,440 10.840 823.4 11.2 GB does not fit" in lines
    packed = Estimate(names[0], linear(5, 300, update="packed", reason="The compiled update failed."))
    assert " packed  100,000 " in (shown := list(table([packed])))[2]
    assert "Why packed: The compiled update failed." in shown
    assert "In all: translit 708 hours; speech-cascade has a training that could not be timed." in lines
