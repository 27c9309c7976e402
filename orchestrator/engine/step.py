"""A unit of work, and the hash that names it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, Literal, TypeVar

Stage = Literal["prepare", "train", "decode", "score"]
Action = TypeVar("Action", bound=Callable[..., Any])


def revised(*changes: str) -> Callable[[Action], Action]:
    """Raise an action's revision by one for each change. A change is a sentence that users will read."""

    def mark(action: Action) -> Action:
        vars(action)["changes"] = changes
        return action

    return mark


@dataclass(frozen=True, eq=False)
class Step:
    """The kind, the settings and the inputs decide the result, and nothing else enters the hash."""

    kind: str
    label: str
    stage: Stage
    action: Callable[[Any], Mapping[str, Any]]  # a module-level function of a worker.Job
    settings: dict[str, Any]
    inputs: dict[str, "Step"] = field(default_factory=dict)  # each becomes a link in the step's folder
    context: dict[str, Any] = field(default_factory=dict)  # such as where the files lie on this machine
    needs: tuple[str, ...] = ()  # what the driver must fetch first
    libraries: tuple[str, ...] = ()  # installed packages whose versions decide the result
    versions: dict[str, str] = field(default_factory=dict)  # of toolkits and outside models that decide it
    gpu_gb: float = 0.0  # 0 for a step that cannot use a GPU
    gpu_counts: tuple[int, ...] = (1,)
    disk_bytes: float = 0.0
    cost: float = 0.0  # any measure of length: costlier steps start first

    @cached_property
    def key(self) -> str:
        identity = [self.kind, self.settings, {name: step.key for name, step in self.inputs.items()}]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return f"{self.kind}-{digest[:16]}"


def with_inputs(targets: Iterable[Step]) -> list[Step]:
    """The targets and all they depend on, once each, inputs first."""
    steps: dict[str, Step] = {}
    pending = list(targets)
    for step in pending:
        if step.key not in steps:
            steps[step.key] = step
            pending += step.inputs.values()
    graph = {key: [source.key for source in step.inputs.values()] for key, step in steps.items()}
    return [steps[key] for key in TopologicalSorter(graph).static_order()]
