"""A unit of work, and the hash that names it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from graphlib import TopologicalSorter
from typing import Any, Literal, TypeVar

Stage = Literal["prepare", "train", "decode", "score"]
USERS_FILE = "the file "  # starts a name in Step.versions whose change is the user's doing, and no upgrade
Action = TypeVar("Action", bound=Callable[..., Any])


def revised(*changes: str) -> Callable[[Action], Action]:
    """Raise an action's revision by one for each change. A change is a sentence that users will read."""

    def mark(action: Action) -> Action:
        vars(action)["changes"] = changes
        return action

    return mark


@cache
def _installed(library: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"


@dataclass(frozen=True, eq=False)
class Step:
    """The kind, settings, inputs, revision and versions decide the result, and nothing else enters the key.

    A training (stage "train") keeps its weights under names that start with "model". Its action must train
    nothing when it finds them finished, since it is also called to rebuild the other files.
    """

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
    cpu_seconds: float = 0.0  # an estimate for one thread; 0 if there is none
    resumes: bool = False  # goes on from what a failed attempt left, as every training does
    points_to_inputs: bool = False  # its outputs name files of its inputs, whose content so counts as its own
    refines: str | None = None  # the input that it only improves, so that a training on that input still stands
    alike: "Step | None" = None  # a training with other settings that, if it exists, stands for this one
    formerly: "Step | None" = None  # the same training as the release before revisions planned it
    pinned: str | None = None  # an existing folder that stands for this step; see keeping.py

    @property
    def changes(self) -> tuple[str, ...]:
        """One sentence for each revision of the action."""
        return getattr(self.action, "changes", ())

    @property
    def all_versions(self) -> dict[str, str]:
        return {library: _installed(library) for library in self.libraries} | self.versions

    @cached_property
    def stored_settings(self) -> dict[str, Any]:
        """The settings as they come back from step.json, where a tuple is a list."""
        return dict(json.loads(json.dumps(self.settings)))

    def _hashed(self, *identity: object) -> str:
        digest = hashlib.sha256(json.dumps([self.kind, self.settings, *identity], sort_keys=True).encode())
        return f"{self.kind}-{digest.hexdigest()[:16]}"

    @cached_property
    def lineage(self) -> str:
        """What was asked for, which no upgrade changes. It is also the key of a step without revisions or versions."""
        if self.refines:
            return self.inputs[self.refines].lineage
        return self._hashed({name: step.lineage for name, step in self.inputs.items()})

    @cached_property
    def key(self) -> str:
        """The name of the step's folder."""
        if self.pinned:
            return self.pinned
        inputs, versions = {name: step.key for name, step in self.inputs.items()}, self.all_versions
        return self._hashed(inputs, len(self.changes), versions) if self.changes or versions else self._hashed(inputs)

    def as_read(self, planned: "Step") -> "Step":
        """The step that stands for `planned` among this one's ancestors: for a kept training, the data it saw."""
        return next((step for step in reversed(with_inputs([self])) if step.lineage == planned.lineage), planned)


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
