"""An exported model's folder. docs/models.md gives the format."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_versioned
from orchestrator.specs.base import Spec, validate
from orchestrator.specs.systems import TYPES

FORMAT = 1
MANIFEST = "model.json"


class Manifest(Spec):
    format: int = FORMAT
    task: Literal["transliteration", "translation", "recognition"]
    engine: Literal["ctranslate2", "opennmt", "espnet"]
    spec: dict[str, Any]
    files: dict[str, int]  # each file's size, to tell a half-copied folder
    languages: list[str] = Field(default_factory=list)
    alphabet: str = ""
    compute_type: Literal["float32", "int8"] = "float32"

    def system(self, folder: Path) -> Any:
        if self.spec.get("type") not in list(TYPES):
            raise OrchestratorError(f"{folder / MANIFEST}: the type '{self.spec.get('type')}' is not known.")
        return validate(TYPES[self.spec["type"]], self.spec, str(folder / MANIFEST))


def read_manifest(folder: Path) -> Manifest:
    manifest = validate(Manifest, read_versioned(folder / MANIFEST, FORMAT), str(folder / MANIFEST))
    for name, size in manifest.files.items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise OrchestratorError(f"{folder / name} is missing or has changed. Copy or export the folder again.")
    return manifest
