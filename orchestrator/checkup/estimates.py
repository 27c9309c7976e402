"""From a few timed updates to the hours and the memory of whole trainings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from orchestrator.checkup.workloads import ASSUMPTIONS, Training
from orchestrator.collecting import distinct, grouped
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


def _at(examples: int, timed: Sequence[Timed], value: Callable[[Timed], float]) -> float:
    """Linear between the nearest sizes. Beyond the largest it is between flat and proportional, whatever the noise."""
    for lower, upper in pairwise(timed):
        if examples <= upper.examples or upper is timed[-1]:
            slope = (value(upper) - value(lower)) / (upper.examples - lower.examples)
            return value(upper) + min(max(slope, 0), value(upper) / upper.examples) * (examples - upper.examples)
    return value(timed[0]) * examples / timed[0].examples


class Estimate:
    def __init__(self, training: Training, timings: Timings) -> None:
        self.training, self.timings, examples, timed = training, timings, training.examples, timings.timed
        self.update_seconds: float | None = None  # stays None if not even the smallest batch fitted
        self.peak_bytes, self.extrapolated, self.fits = timings.device_bytes, False, False
        if timed:
            batch = _at(examples, timed, lambda each: each.batch_seconds)
            self.update_seconds = training.batches * batch + min(each.optimizer_seconds for each in timed)
            self.peak_bytes = _at(examples, timed, lambda each: each.peak_bytes)
            self.extrapolated = examples > timed[-1].examples
            self.fits = self.peak_bytes <= timings.device_bytes and examples < (timings.too_large or math.inf)
        self.hours = (self.update_seconds or 0) * training.updates / 3600


def _row(group: list[Estimate]) -> list[str]:
    first, languages = group[0], [each.training.language for each in group]
    named = " ".join(languages) if len(languages) < 7 else f"{len(languages)} languages"
    update, figures = "", ["", "", ""]
    if first.update_seconds is not None:
        update, mark = first.timings.update, "*" if first.extrapolated else " "
        figures = [f"{first.update_seconds:.3f}{mark}", f"{first.hours:,.1f}", size(first.peak_bytes)]
    work, remark = first.training, "" if first.fits else "does not fit"
    return [work.recipe, work.system, named, update, f"{work.updates:,}", *figures, remark]


def _total(recipe: str, estimates: list[Estimate]) -> str:
    if any(each.update_seconds is None for each in estimates):
        return f"{recipe} has a training that could not be timed"
    return f"{recipe} {sum(each.hours for each in estimates):,.0f} hours"


def table(estimates: Sequence[Estimate]) -> Iterator[str]:
    """Plain lines. Languages whose trainings are alike share a row."""
    recipes = grouped((each.training.recipe, each) for each in estimates)
    rows = [["recipe", "system", "languages", "update", "updates", "s/update ", "hours each", "memory", ""]]
    for of_recipe in recipes.values():
        alike = grouped(((each.training.system, -each.training.examples), each) for each in of_recipe)
        rows += [_row(alike[key]) for key in sorted(alike)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield f"Estimates for the thesis profile, for one training at a time on {estimates[0].timings.device}:"
    for row in rows:
        cells = zip(row, "<<<<>>>><", widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
    yield f"In all: {'; '.join(_total(*each) for each in recipes.items())}."
    timings = (each.timings for each in estimates if each.timings.timed and each.timings.update)
    yield from distinct(f"Why {each.update}: {each.reason}" for each in timings)
    if any(each.extrapolated for each in estimates):
        yield "* From smaller batches, since a full one takes too long here or does not fit."
    if not all(each.fits for each in estimates):
        yield "Where a training does not fit, halve its batch size and double its batches per update."
    yield f"Assumed: {ASSUMPTIONS}."
    yield "Validation and decoding come on top. Early stopping may shorten asr and lm."
