"""The trained model that a system is `from`, and what the system may change about it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.specs.base import flattened, validate
from orchestrator.specs.own_data import OwnData
from orchestrator.specs.routes import SPEECH_TRANSLATION, Route, route_between
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.definitions.overrides import Settings
from orchestrator.systems.exports.model_folder import MANIFEST, read_model_folder, served_directions
from orchestrator.systems.hub.families import hub_values
from orchestrator.systems.kind import Kind
from orchestrator.text.direction import Direction

_TUNED_BY = {
    **dict.fromkeys(("steps", "passes", "epochs", "max_updates"), "finetune.steps"),
    "learning_rate": "finetune.learning_rate",
}


@dataclass(frozen=True)
class ModelOrigin:
    name: str  # as the recipe gives it
    values: dict[str, Any]  # its own settings
    is_system: bool = False
    exported: Path | None = None  # otherwise it is a hub model, which its values name


def _exported(name: str, path: Path, bare: Settings, wanted: Direction | None) -> tuple[ModelOrigin, Settings]:
    """An export that only goes backward keeps its own direction."""
    if members := [each for each in served_directions(path) if each.folder != path]:
        ways = [wanted, wanted.reversed()] if wanted else [members[0].route.direction]
        fitting = [each.folder for way in ways for each in members if route_between([each.route], Route(*way))]
        if not fitting:
            raise OrchestratorError(f"{name} has no model for {wanted}. Name one of its subfolders.")
        path, bare = fitting[0], replace(bare, each_direction=True)
    manifest, spec = read_model_folder(path)
    values, direction = spec.model_dump(mode="json", exclude={"finetune"}), bare.direction
    forth, back = (route_between(manifest.known_routes(), Route(*way)) for way in (direction, direction.reversed()))
    own, is_direct = back.direction if back and not forth else direction, manifest.purpose is SPEECH_TRANSLATION
    return ModelOrigin(name, values, exported=path), replace(bare, values=values, direction=own, has_target=is_direct)


def outside_origin(
    name: str, folder: Path | None, bare: Settings, wanted: Direction | None, systems: Iterable[str]
) -> tuple[ModelOrigin, Settings]:
    """An exported folder or a hub model. `wanted` is the recipe's direction that the system serves, if it is one."""
    path = ((folder or Path()) / Path(name).expanduser()).absolute()
    if (path / MANIFEST).exists():
        return _exported(name, path, bare, wanted)
    if not path.is_dir() and (name.count("/") != 1 or name.startswith((".", "~", "/"))):
        raise OrchestratorError(
            f"'{name}' is no system, no folder and no hub id such as org/name. {suggest(name, systems)}"
        )
    values = hub_values(str(path) if path.is_dir() else name)
    return ModelOrigin(name, values), replace(bare, values=values)


def check_changes(
    kind: Kind[Any], spec: SystemSpec, data: OwnData, origin: ModelOrigin | None, settings: Settings
) -> str | None:
    """Why a system cannot have these settings, given where its weights come from."""
    is_tuned = kind.finetune(spec) is not None
    if origin is None and spec.type != "ensemble":
        if is_tuned and not kind.hub_families:
            return "'finetune' needs 'from', to name the model that is trained further."
        return None
    if data.train and not is_tuned:
        return "it is used as it is, so it takes no data.train. To train it further, add finetune: {}."
    before = flattened(validate(kind.spec, origin.values, origin.name).model_dump(mode="json")) if origin else {}
    now = flattened(spec.model_dump(mode="json"))
    for key in sorted(key for key in settings.own if key in now and now[key] != before.get(key)):
        if is_tuned and key in kind.fixed_keys:
            remedy = f"Use {_TUNED_BY[key]}." if key in _TUNED_BY else "Leave it out."
            return f"a fine-tuning has its parent's design and a schedule of its own, so it takes no '{key}'. {remedy}"
        if not is_tuned and key.partition(".")[0] not in (*kind.decoding_keys, "ensemble"):
            remedy = "Use 'like' to train anew, or add finetune: {}." if origin else "Set it on the members."
            return f"it is trained already, so '{key}' cannot change. {remedy}"
    return None
