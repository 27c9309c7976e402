"""Which kind of system a hub model is."""

from pathlib import Path
from typing import Any

from orchestrator.systems.table import KINDS
from orchestrator.toolkits.hub import hub_cache


def hub_values(model: str) -> dict[str, Any]:
    """The settings of a hub id, or of a whole folder in the hub's layout. Only its config is fetched, once."""
    family = hub_cache.ensure_downloaded(model)[1] if Path(model).is_dir() else hub_cache.family_of(model)
    return {"type": next(name for name, kind in KINDS.items() if family in kind.hub_families), "hub_id": model}
