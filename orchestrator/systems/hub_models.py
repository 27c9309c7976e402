"""Which kind of system a hub model is."""

from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_json
from orchestrator.systems.table import KINDS
from orchestrator.toolkits import hub


def hub_values(model: str) -> dict[str, Any]:
    """The settings of a hub id, or of a folder in the hub's layout. Only its config is fetched, once."""
    if hub.is_converted(model):
        family = read_json(hub.converted_folder(model) / "family.json")
    else:
        config = Path(model, "config.json") if Path(model).is_dir() else hub.hub_file(model, "config.json")
        family = (read_json(config) or {}).get("model_type")
    for name, kind in KINDS.items():
        if family in kind.hub_families:
            return {"type": name, "hub_id": model}
    raise OrchestratorError(
        f"{model} is neither an exported model nor a Whisper, Marian or T5 model (its type: {family})."
    )
