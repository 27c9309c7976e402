"""How the parts of a system's training data reach the step that reads them, whatever the toolkit."""

import random
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.specs.routes import Route
from orchestrator.systems.kind import TrainingData

T = TypeVar("T")


class StoredPart(NamedTuple):
    folder: str
    route: Route
    lines: int
    weight: float = 1.0
    synthetic: bool = False
    marked: bool = False


def part_inputs(data: TrainingData) -> dict[str, Step]:
    return {part.name: part.corpus for part in [*data.train, *data.dev]}


def part_settings(data: TrainingData) -> dict[str, Any]:
    """What decides the result beside the corpora themselves. Empty where each is simply taken once."""
    special = {
        part.name: {"weight": part.weight, "synthetic": part.synthetic, "marked": part.marked, "mix": part.mixed_in}
        for part in data.train
        if part.weight != 1 or part.synthetic or part.mixed_in
    }
    return {key: value for key, value in (("parts", special), ("mix", data.mix)) if value}


def part_context(data: TrainingData) -> dict[str, Any]:
    """The routes follow from the corpora, so they stay out of the step's hash."""
    return {which: {part.name: part.route for part in getattr(data, which)} for which in ("train", "dev")}


def dev_parts(job: Job) -> list[StoredPart]:
    return [StoredPart(name, Route(*route), job.result_of(name)["lines"]) for name, route in job.context["dev"].items()]


def training_parts(job: Job) -> list[StoredPart]:
    """The parent's parts, if any are mixed in, get the weight that gives `mix` of their pairs for each new one."""
    own: list[StoredPart] = []
    mixed: list[StoredPart] = []
    for name, route in job.context["train"].items():
        facts = dict(job.settings.get("parts", {}).get(name, {}))
        is_mixed = facts.pop("mix", False)
        (mixed if is_mixed else own).append(StoredPart(name, Route(*route), job.result_of(name)["lines"], **facts))
    mix = job.settings.get("mix", 0.0)
    new_pairs, old_pairs = (sum(part.lines * part.weight for part in parts) for parts in (own, mixed))
    return own + [part._replace(weight=part.weight * mix * new_pairs / old_pairs) for part in mixed if old_pairs]


def weighted(items: Iterable[T], weight: float) -> Iterator[T]:
    """Each item `weight` times. A fraction is a seeded chance of one more."""
    draw, (whole, fraction) = random.Random(1), divmod(weight, 1)
    for item in items:
        for _ in range(int(whole) + (draw.random() < fraction)):
            yield item
