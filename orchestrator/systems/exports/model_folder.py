"""An exported model's folder. docs/models.md gives the format."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_versioned
from orchestrator.specs.base import Spec, validate
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Engine, Route
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.direction import DEFAULT_DIRECTION, DEFAULT_NAME_LANGUAGE

FORMAT = 2
MANIFEST = "model.json"


class Manifest(Spec):
    format: int = FORMAT
    task: Literal["transliteration", "translation", "recognition"]
    engine: Engine
    spec: dict[str, Any]
    files: dict[str, int]  # each file's size, to tell a half-copied folder
    routes: list[Route] = Field(min_length=1)  # the first is the one that is meant unless another is asked for
    languages: list[str] = Field(default_factory=list)  # of names: for each route, the side that ranges
    alphabet: str = ""
    compute_type: Literal["float32", "int8"] = "float32"


def _routes_of_format_1(stored: dict[str, Any]) -> list[Route]:
    """Those models knew the default direction alone."""
    if stored.get("task") == "recognition":
        return [Route(DEFAULT_DIRECTION.source, DEFAULT_DIRECTION.source)]
    if stored.get("task") != "transliteration":
        return [Route(*DEFAULT_DIRECTION)]
    is_tagged = isinstance(stored.get("spec"), dict) and stored["spec"].get("multilingual")
    return [Route(code, DEFAULT_NAME_LANGUAGE, code if is_tagged else None) for code in stored.get("languages", [])]


def read_model_folder(folder: Path) -> tuple[Manifest, SystemSpec]:
    """The manifest and the spec of a folder that is whole, and that can run no code."""
    where, stored = str(folder / MANIFEST), read_versioned(folder / MANIFEST, FORMAT)
    if stored["format"] == 1:
        stored = {"routes": _routes_of_format_1(stored)} | stored
    manifest = validate(Manifest, stored, where)
    for name, size in manifest.files.items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise OrchestratorError(f"{folder / name} is missing or has changed. Copy or export the folder again.")
    spec = stored_spec(manifest.spec, where)
    kind = kind_of(spec)
    spec = kind.for_export(spec)
    if obstacle := kind.export_obstacle(spec):
        raise OrchestratorError(f"{where}: {obstacle}")
    if kind.gives != "text" or (kind.takes == "speech") != (manifest.task == "recognition"):
        raise OrchestratorError(f"{where}: its spec is not that of a {manifest.task} model.")
    kind.check_export(folder)
    return manifest, spec
