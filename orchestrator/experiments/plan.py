"""What a task module makes of a recipe."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from orchestrator.corpora.catalog import Catalog
from orchestrator.engine.step import Step, with_inputs
from orchestrator.specs.base import Spec
from orchestrator.specs.recipe import Recipe


@dataclass(frozen=True)
class Planning:
    """What a planner is given."""

    recipe: Recipe
    catalog: Catalog
    keep: Callable[[Step], Step]  # a training as planned, or the earlier release's that stands for it
    result: Callable[[Step], dict[str, Any] | None]  # None unless the step is done and current
    with_tests: bool = True


@dataclass
class System:
    spec: Spec | None = None  # None for a pair, and for supplied transcripts
    parts: list[str] = field(default_factory=list)  # the systems it is made of
    data_keys: list[str] = field(default_factory=list)
    targets: list[Step] = field(default_factory=list)  # what selecting it runs
    models: dict[int, dict[str, Step]] = field(default_factory=dict)  # by seed: "model", "lm", "penalty"


@dataclass
class Plan:
    systems: dict[str, System] = field(default_factory=dict)
    evaluations: dict[tuple[str, str, int | None], Step] = field(default_factory=dict)  # by system, split, seed
    names: dict[str, dict[str, Step]] = field(default_factory=dict)  # each language's train, dev and test
    warnings: dict[str, list[str]] = field(default_factory=dict)  # by system: said before anything runs
    # Systems that wait for a choice on dev, and why. Until it is made, their targets are what decides it.
    undecided: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, system: System) -> System:
        self.systems[name] = system
        return system

    def evaluate(self, system: str, split: str, seed: int | None, step: Step, owner: str | None = None) -> None:
        """owner is the system whose selection brings the score in, if that is another one."""
        self.systems[owner or system].targets.append(step)
        self.evaluations[system, split, seed] = step

    def steps(self, names: list[str] | None = None) -> list[Step]:
        return with_inputs(step for name in names or self.systems for step in self.systems[name].targets)
