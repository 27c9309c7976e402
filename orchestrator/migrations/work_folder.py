"""Steps from before revisions, which have no lineage in their step.json and no outputs.json.

They are brought up to date as they are read, since a work folder may be somebody else's.
"""

from pathlib import Path
from typing import Any

from orchestrator.files import read_mapping

_DESCRIPTION, _MARKER = "step.json", "done.json"


def description(step: Path) -> dict[str, Any]:
    """An old step was named by its lineage, and only a training named its toolkits: in its result."""
    stored = read_mapping(step / _DESCRIPTION)
    if stored.get("lineage"):
        return stored
    reported = read_mapping(step / _MARKER).get("versions", {})
    versions = {name.lower(): version.partition("+")[0] for name, version in reported.items()}
    return stored | {"lineage": step.name, "versions": versions}


def never_had_a_record(step: Path) -> bool:
    return not read_mapping(step / _DESCRIPTION).get("lineage")


def outlived_its_input(step: Path, source: Path) -> bool:
    """Whether an input was made again after a finished step that has no record of what it read."""
    if never_had_a_record(step) and not never_had_a_record(source):
        return True
    is_training = description(source).get("stage") == "train"
    return is_training and (source / _MARKER).stat().st_mtime > (step / _MARKER).stat().st_mtime + 2
