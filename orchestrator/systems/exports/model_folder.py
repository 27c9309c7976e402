"""An exported model's folder. docs/models.md gives the format."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field

from orchestrator.errors import OrchestratorError
from orchestrator.files import plain_name, read_versioned
from orchestrator.inference.spelling import Calibration
from orchestrator.migrations.models import upgraded
from orchestrator.specs.base import Spec, validate
from orchestrator.specs.routes import PURPOSES, Purpose, PurposeName, Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Engine
from orchestrator.systems.table import kind_of, stored_spec

FORMAT = 2
MANIFEST = "model.json"
CASCADE, CASCADE_PARTS = "cascade", ("recognizer", "translator")  # a key of model.json, and the subfolders it lists
CARD = "README.md"


class Index(Spec):
    """The whole model.json of a folder that holds a model for each direction. A joint model's subfolders are ""."""

    format: int = FORMAT
    directions: list[tuple[str, str, str]] = Field(default_factory=list)  # source, target, and the model's subfolder


class Manifest(Index):
    task: PurposeName
    engine: Engine
    spec: dict[str, Any]
    files: dict[str, int]  # each file's size, to tell a half-copied folder
    routes: list[tuple[str, str, str | None]] = Field(min_length=1)  # the first is meant unless another is asked for
    languages: list[str] = Field(default_factory=list)  # of names: for each route, the side that ranges
    alphabet: str = ""
    calibration: dict[str, Calibration] = Field(default_factory=dict)  # of names, by language
    compute_type: Literal["float32", "int8"] = "float32"

    @property
    def purpose(self) -> Purpose:
        return PURPOSES[self.task]

    def known_routes(self) -> tuple[Route, ...]:
        return tuple(Route(*route, self.purpose.takes) for route in self.routes)


class Served(NamedTuple):
    route: Route
    folder: Path


def served_directions(folder: Path) -> list[Served]:
    """Those of an export from a recipe with several. None of them is meant unless it is asked for."""
    stored = read_versioned(folder / MANIFEST, FORMAT)
    index = validate(Index, {"directions": stored.get("directions", [])}, str(folder / MANIFEST))
    return [
        Served(Route(source, target), folder / (name and plain_name(name, "The subfolder")))
        for source, target, name in index.directions
    ]


def is_cascade(folder: Path) -> bool:
    return CASCADE in read_versioned(folder / MANIFEST, FORMAT)


def read_model_folder(folder: Path) -> tuple[Manifest, SystemSpec]:
    """The manifest and the spec of a folder that is whole, and that can run no code."""
    where = str(folder / MANIFEST)
    if is_cascade(folder):
        parts = " or ".join(str(folder / name) for name in CASCADE_PARTS)
        raise OrchestratorError(f"{folder} holds a cascade, which only `speech` uses whole. Name {parts}.")
    manifest = validate(Manifest, upgraded(read_versioned(folder / MANIFEST, FORMAT)), where)
    for name, size in manifest.files.items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise OrchestratorError(f"{folder / name} is missing or has changed. Copy or export the folder again.")
    spec = stored_spec(manifest.spec, where)
    kind = kind_of(spec)
    spec = kind.for_export(spec)
    if obstacle := kind.export_obstacle(spec):
        raise OrchestratorError(f"{where}: {obstacle}")
    if kind.gives != "text" or manifest.purpose not in kind.purposes:
        raise OrchestratorError(f"{where}: its spec is not that of a {manifest.task} model.")
    kind.check_export(folder)
    return manifest, spec
