"""What the planner makes of a recipe: its systems, and the steps that train and score them."""

from dataclasses import dataclass, field

from orchestrator.engine.step import Step, with_inputs
from orchestrator.experiments.overlap import OverlapCount
from orchestrator.scoring.records import Choice
from orchestrator.specs.routes import Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Seed
from orchestrator.text.direction import Direction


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
    """One row of the results, which becomes a SystemRecord."""

    kind: str
    route: Route  # in which it is scored
    base: str
    prefix: str | None = None
    spec: SystemSpec | None = None
    parts: list[str] = field(default_factory=list)
    mean_of: list[str] = field(default_factory=list)  # its directions, each of which is a system
    parent: str | None = None
    candidate_of: str | None = None
    choice: Choice | None = None
    recognizer: str | None = None
    translator: str | None = None
    started_from: str | None = None  # what the recipe's `from` says
    routes: tuple[Route, ...] = ()  # all that its model knows
    data_keys: list[str] = field(default_factory=list)  # the recipe's data that it uses
    has_own_data: bool = False
    synthetic: list[Synthetic] = field(default_factory=list)
    against_parent: Comparison | None = None
    models: dict[Seed, dict[str, Step]] = field(default_factory=dict)  # by seed, then by role
    targets: list[Step] = field(default_factory=list)  # what selecting it runs


@dataclass
class Plan:
    directions: list[Direction]  # the recipe's
    systems: dict[str, System] = field(default_factory=dict)
    evaluations: dict[tuple[str, str, Seed], Step] = field(default_factory=dict)  # by system, split, seed
    overlaps: dict[tuple[str, str, Seed], OverlapCount] = field(default_factory=dict)  # of those evaluations
    names: dict[str, dict[str, Step]] = field(default_factory=dict)  # each language's train, dev and test
    trainings: dict[str, list[Step]] = field(default_factory=dict)  # by system: its models, and those made for it
    warnings: dict[str, list[str]] = field(default_factory=dict)  # by system: said before anything runs
    # Systems that wait for a choice on dev, and why. Until it is made, their targets are what decides it.
    undecided: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # systems that cannot take part, and why
    choose_by: str | None = None

    def left_out_notes(self) -> list[str]:
        return [f"{name} is left out: {reason}" for name, reason in self.left_out.items()]

    def steps(self, names: list[str] | None = None) -> list[Step]:
        return with_inputs(step for name in names or self.systems for step in self.systems[name].targets)
