"""How the parts of a system's training data reach the step that reads them, whatever the toolkit."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from orchestrator.corpora.corpus import pairs_in
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.specs.own_data import USUAL_TEMPERATURE
from orchestrator.specs.routes import Route
from orchestrator.systems.kind import TrainingData
from orchestrator.text.direction import Direction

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
    temperature = None if data.temperature == USUAL_TEMPERATURE else data.temperature
    return {key: each for key, each in (("parts", special), ("mix", data.mix), ("temperature", temperature)) if each}


def part_context(data: TrainingData) -> dict[str, Any]:
    """The routes follow from the corpora, so they stay out of the step's hash."""
    return {which: {part.name: part.route for part in getattr(data, which)} for which in ("train", "dev")}


def _distinct(parts: list[StoredPart]) -> list[StoredPart]:
    """A table that does not name its languages is read alike for any, which must not go unnoticed."""
    directions: dict[object, Direction] = {}
    for part in (each for each in parts if each.lines):
        first = directions.setdefault((part.lines, *islice(pairs_in(part.folder), 100)), part.route.direction)
        if first != part.route.direction:
            raise OrchestratorError(
                f"The same pairs are given for {first} and for {part.route}. "
                "Put {source} or {target} into the path, or name the languages in the table's header."
            )
    return parts


def dev_parts(job: Job) -> list[StoredPart]:
    routes = job.context["dev"].items()
    return _distinct([StoredPart(name, Route(*route), job.result_of(name)["lines"]) for name, route in routes])


def _balanced(parts: list[StoredPart], temperature: float) -> list[StoredPart]:
    """The largest direction stays as it is, and the smaller ones are repeated."""
    sizes: dict[Route, float] = defaultdict(float)
    for part in parts:
        sizes[part.route] += part.lines * part.weight
    repeats = {route: (max(sizes.values()) / (size or 1)) ** (1 - 1 / temperature) for route, size in sizes.items()}
    return [part._replace(weight=part.weight * repeats[part.route]) for part in parts]


def training_parts(job: Job) -> list[StoredPart]:
    """The parent's parts, if any are mixed in, get the weight that gives `mix` of their pairs for each new one."""
    own: list[StoredPart] = []
    mixed: list[StoredPart] = []
    for name, route in job.context["train"].items():
        facts = dict(job.settings.get("parts", {}).get(name, {}))
        is_mixed = facts.pop("mix", False)
        (mixed if is_mixed else own).append(StoredPart(name, Route(*route), job.result_of(name)["lines"], **facts))
    for route in (Route(*each) for each in job.context["dev"].values()):
        if not any(part.lines for part in own if part.route == route):
            raise OrchestratorError(
                f"No training data is left for {route}: all of it is in a dev or test set, or was filtered out."
            )
    if len(job.context["dev"]) > 1:
        own = _balanced(_distinct(own), job.settings.get("temperature", USUAL_TEMPERATURE))
    mix = job.settings.get("mix", 0.0)
    new_pairs, old_pairs = (sum(part.lines * part.weight for part in parts) for parts in (own, mixed))
    return own + [part._replace(weight=part.weight * mix * new_pairs / old_pairs) for part in mixed if old_pairs]


def weighted(items: Iterable[T], weight: float) -> Iterator[T]:
    """Each item `weight` times. A fraction is a seeded chance of one more."""
    draw, (whole, fraction) = random.Random(1), divmod(weight, 1)
    for item in items:
        for _ in range(int(whole) + (draw.random() < fraction)):
            yield item
