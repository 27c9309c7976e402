"""What a planner is given, and what it makes of a recipe."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from orchestrator.corpora.catalog import Catalog
from orchestrator.engine.step import Step, with_inputs
from orchestrator.scoring.records import Choice
from orchestrator.specs.recipe import Recipe
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Route, Seed
from orchestrator.text.direction import Direction


@dataclass(frozen=True)
class Planning:
    recipe: Recipe
    catalog: Catalog
    keep: Callable[[Step, Step | None], Step]  # as Setup.keep
    result: Callable[[Step], dict[str, Any] | None]  # None unless the step is done and current
    with_tests: bool = True


@dataclass(frozen=True)
class Synthetic:
    """Training pairs that another system makes."""

    text: str
    translated_by: str
    shards: list[Step]


@dataclass(frozen=True)
class Comparison:
    """A fine-tuned system's scores on dev, and its parent's on the same set."""

    metric: str
    own: list[Step]
    parent: list[Step]


@dataclass
class System:
    """One row of the results. The first fields are those of SystemRecord."""

    kind: str
    direction: Direction
    base: str
    takes: Literal["text", "speech"] = "text"
    language: str | None = None
    spec: SystemSpec | None = None
    parts: list[str] = field(default_factory=list)
    parent: str | None = None
    candidate_of: str | None = None
    choice: Choice | None = None
    recognizer: str | None = None
    translator: str | None = None
    started_from: str | None = None  # what the recipe's `from` says
    routes: tuple[Route, ...] = ()
    data_keys: list[str] = field(default_factory=list)  # the recipe's data that it uses
    has_own_data: bool = False
    synthetic: list[Synthetic] = field(default_factory=list)
    against_parent: Comparison | None = None
    models: dict[Seed, dict[str, Step]] = field(default_factory=dict)  # by seed, then by role
    targets: list[Step] = field(default_factory=list)  # what selecting it runs


@dataclass
class Plan:
    systems: dict[str, System] = field(default_factory=dict)
    evaluations: dict[tuple[str, str, Seed], Step] = field(default_factory=dict)  # by system, split, seed
    names: dict[str, dict[str, Step]] = field(default_factory=dict)  # each language's train, dev and test
    warnings: dict[str, list[str]] = field(default_factory=dict)  # by system: said before anything runs
    # Systems that wait for a choice on dev, and why. Until it is made, their targets are what decides it.
    undecided: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # systems that cannot take part, and why
    choose_by: str | None = None

    def add(self, name: str, system: System) -> System:
        self.systems[name] = system
        return system

    def evaluate(self, system: str, split: str, seed: Seed, step: Step, owner: str | None = None) -> None:
        """owner is the system whose selection brings the score in, if that is another one."""
        self.systems[owner or system].targets.append(step)
        self.evaluations[system, split, seed] = step

    def steps(self, names: list[str] | None = None) -> list[Step]:
        return with_inputs(step for name in names or self.systems for step in self.systems[name].targets)
