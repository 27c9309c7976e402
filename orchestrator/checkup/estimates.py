"""From a few timed updates to the hours and the memory of whole trainings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from orchestrator.checkup.workloads import ASSUMPTIONS, Training
from orchestrator.messages import size


@dataclass(frozen=True)
class Timed:
    """A network's update with one size of batch."""

    examples: int
    batch_seconds: float  # forward and backward
    optimizer_seconds: float
    peak_bytes: float


@dataclass(frozen=True)
class Timings:
    device: str
    device_bytes: float
    timed: list[Timed]  # in rising size. It ends early where a batch took too long or did not fit
    too_large: int | None = None  # the examples of a batch that ran out of memory
    update: str = ""  # which of OpenNMT-py's was timed
    reason: str = ""


@dataclass(frozen=True)
class Estimate:
    training: Training
    update_seconds: float | None  # None if not even the smallest batch fitted
    peak_bytes: float
    extrapolated: bool
    fits: bool
    update: str = ""
    reason: str = ""

    @property
    def hours(self) -> float:
        return (self.update_seconds or 0) * self.training.updates / 3600


def _at(examples: int, timed: Sequence[Timed], value: Callable[[Timed], float]) -> float:
    """Linear between the nearest sizes. Beyond the largest it is between flat and proportional, whatever the noise."""
    for lower, upper in pairwise(timed):
        if examples <= upper.examples or upper is timed[-1]:
            slope = (value(upper) - value(lower)) / (upper.examples - lower.examples)
            return value(upper) + min(max(slope, 0), value(upper) / upper.examples) * (examples - upper.examples)
    return value(timed[0]) * examples / timed[0].examples


def estimate(training: Training, timings: Timings) -> Estimate:
    if not timings.timed:
        return Estimate(training, None, timings.device_bytes, extrapolated=False, fits=False)
    batch = _at(training.examples, timings.timed, lambda each: each.batch_seconds)
    peak = _at(training.examples, timings.timed, lambda each: each.peak_bytes)
    return Estimate(
        training,
        training.batches * batch + min(each.optimizer_seconds for each in timings.timed),
        peak,
        extrapolated=training.examples > timings.timed[-1].examples,
        fits=peak <= timings.device_bytes and (timings.too_large is None or training.examples < timings.too_large),
        update=timings.update,
        reason=timings.reason,
    )


def _row(group: list[Estimate]) -> list[str]:
    first, languages = group[0], [each.training.language for each in group]
    timed, mark = first.update_seconds is not None, "*" if first.extrapolated else " "
    return [
        first.training.recipe,
        first.training.system,
        " ".join(languages) if len(languages) < 7 else f"{len(languages)} languages",
        first.update,
        f"{first.training.updates:,}",
        f"{first.update_seconds:.3f}{mark}" if timed else "",
        f"{first.hours:,.1f}" if timed else "",
        size(first.peak_bytes) if timed else "",
        "" if first.fits else "does not fit",
    ]


def table(estimates: Sequence[Estimate], device: str) -> Iterator[str]:
    """Plain lines. Languages whose trainings are alike share a row."""
    groups: dict[tuple[str, str, int], list[Estimate]] = defaultdict(list)
    hours: dict[str, float] = defaultdict(float)
    for each in estimates:
        groups[each.training.recipe, each.training.system, each.training.examples].append(each)
        hours[each.training.recipe] += each.hours
    recipes = list(hours)
    rows = [["recipe", "system", "languages", "update", "updates", "s/update ", "hours each", "memory", ""]]
    rows += [_row(groups[key]) for key in sorted(groups, key=lambda key: (recipes.index(key[0]), key[1], -key[2]))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield f"Estimates for the thesis profile, for one training at a time on {device}:"
    for row in rows:
        cells = zip(row, "<<<<>>>><", widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
    untimed = {each.training.recipe for each in estimates if each.update_seconds is None}
    totals = [
        f"{recipe} has a training that could not be timed" if recipe in untimed else f"{recipe} {total:,.0f} hours"
        for recipe, total in hours.items()
    ]
    yield f"In all: {'; '.join(totals)}."
    for update, reason in dict.fromkeys((each.update, each.reason) for each in estimates if each.update):
        yield f"Why {update}: {reason}"
    if any(each.extrapolated for each in estimates):
        yield "* From smaller batches, since a full one takes too long here or does not fit."
    if not all(each.fits for each in estimates):
        yield "Where a training does not fit, halve its batch size and double its batches per update."
    yield f"Assumed: {ASSUMPTIONS}."
    yield "Validation and decoding come on top. Early stopping may shorten asr and lm."
