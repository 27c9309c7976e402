"""One system of a recipe, with all its settings."""

from dataclasses import dataclass, field
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.specs.own_data import OwnData
from orchestrator.specs.routes import Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.definitions.origins import ModelOrigin
from orchestrator.systems.definitions.overrides import Settings, Start
from orchestrator.systems.kind import Kind
from orchestrator.systems.table import kind_of


def refusal(start: Start, base: str, cause: str) -> OrchestratorError:
    return OrchestratorError(f"{start.layer.place('systems', base)}: system {base}: {cause}")


@dataclass(frozen=True, eq=False)
class Definition:
    """A sweep or a best_of has no spec: it stands for the candidate that wins. Nor has a cascade."""

    name: str  # with its prefix and, for a candidate, its values
    base: str  # as the recipe calls it
    prefix: str | None  # of the one direction that it serves, if the recipe has several
    start: Start
    settings: Settings
    route: Route  # of a joint model, a side ranges
    routes: dict[str | None, Route] = field(default_factory=dict)  # by prefix, those in which it is scored
    spec: SystemSpec | None = None
    data: OwnData = field(default_factory=OwnData)
    origin: ModelOrigin | None = None  # the trained model that it is `from`
    parent: str | None = None  # the system that it is `like` or `from`
    candidates: tuple["Definition", ...] = ()
    joins: tuple["Definition", ...] = ()  # of a cascade, the recognizer and the translator
    swept: dict[str, Any] = field(default_factory=dict)  # of a sweep's candidate
    waits_for: frozenset[str] = frozenset()  # choices that are not made yet: its settings are provisional

    @property
    def kind(self) -> Kind[Any]:
        assert self.spec
        return kind_of(self.spec)

    @property
    def is_joint(self) -> bool:
        """Whether it is one model for the recipe's several directions."""
        return self.prefix not in self.routes

    def refusal(self, cause: str) -> OrchestratorError:
        return refusal(self.start, self.base, cause)
