"""How the layers of a recipe start, change and remove systems."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import Field

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import plain_name, shipped
from orchestrator.specs.base import Spec, flattened, merged, nested, section, validate
from orchestrator.specs.directions import LISTED, directed
from orchestrator.specs.layers import Layer
from orchestrator.specs.own_data import OwnData
from orchestrator.specs.yaml_files import read_yaml
from orchestrator.systems.table import KINDS, STARTED_BY
from orchestrator.text.direction import Direction

STARTING_KEYS = ("model", "like", "from", "best_of", "ensemble", *STARTED_BY)
RESERVED_NAMES = ("gold", "transcripts")
# Setting a size outright ends the scaling to the data that an earlier layer asked for.
SCALED_BY = {"steps": "passes", "epochs": "max_updates", "lm_epochs": "max_updates"}


class SystemKeys(Spec):
    """What a system of any kind may say beside its kind's own settings."""

    source: str | None = Field(default=None, description="Its source language, if not the recipe's.")
    target: str | None = Field(
        default=None,
        description="Its target language, if not the recipe's. A recognizer that has one translates by itself, "
        "and `{target}` stands for the recipe's.",
    )
    reverse: bool | None = Field(default=None, description="It goes from the recipe's target into its source.")
    each_direction: bool | None = Field(
        default=None,
        description="Where the recipe has several directions, each gets a model of its own, or a choice of its own.",
    )
    needs: str | None = Field(
        default=None, description="A key of the recipe's `data`, such as `mono`. Without it, the system is left out."
    )
    data: OwnData | None = Field(default=None, description="Its own data. What it does not give is the recipe's.")
    sweep: dict[str, Any] | None = Field(
        default=None,
        description="Lists of values by dotted key. Each combination is tried, and the best on dev is the system.",
    )
    choose_by: str | None = Field(
        default=None, description="The metric of its sweep or `best_of`, if not the recipe's."
    )


@dataclass(frozen=True)
class Start:
    """The key with which a layer brought a system in."""

    key: str
    value: Any
    layer: Layer
    index: int  # of the first layer whose settings count, unless it starts from a model file


def _without_dependents(found: dict[str, Start], layers: list[Layer]) -> dict[str, Start]:
    """What a shipped recipe builds on a system must not stop the user from removing that system.

    A choice goes on among its other candidates. A direct translator goes with its recognizer, also where that is
    replaced, since the replacement may be unable to learn to translate.
    """
    for name, start in [each for each in found.items() if each[1].layer.folder is None]:
        shipped_systems = layers[start.index].values.systems
        if start.key == "best_of":
            left = [each for each in start.value if set(each.split("+")) <= set(found)]
            found[name] = replace(start, value=left)
        elif start.key == "like" and "target" in (shipped_systems.get(name) or {}):
            now, before = found.get(start.value), shipped_systems.get(start.value) or {}
            left = [now] if now and before.get(now.key) == now.value else []
        else:
            continue
        if not left:
            del found[name]
    return found


def starts(layers: list[Layer]) -> dict[str, Start]:
    found: dict[str, Start] = {}
    for index, layer in enumerate(layers):
        for name, entry in layer.values.systems.items():
            if entry is None:
                if not any(fnmatchcase(known, name) for known in found):
                    raise OrchestratorError(
                        f"{layer.place('systems', name)}: no system '{name}'. {suggest(name, found)}"
                    )
                found = {known: start for known, start in found.items() if not fnmatchcase(known, name)}
            elif keys := [key for key in STARTING_KEYS if key in nested(entry)]:
                if len(keys) > 1:
                    raise OrchestratorError(
                        f"{layer.place('systems', name)}: {name} has both '{keys[0]}' and '{keys[1]}'. Keep one."
                    )
                if {"+", "@"} & set(plain_name(name, f"{layer.where}: the system name")) or name in RESERVED_NAMES:
                    raise OrchestratorError(
                        f"{layer.place('systems', name)}: cascades and sweeps keep the name '{name}' for themselves."
                    )
                # Naming another parent changes that alone. Another kind of start begins the system anew.
                since = found[name].index if name in found and found[name].key == keys[0] else index
                found[name] = Start(keys[0], nested(entry)[keys[0]], layer, since)
    if not (found := _without_dependents(found, layers)):
        raise OrchestratorError(f"{layers[-1].where}: the recipe has no systems. Add one under 'systems'.")
    return found


def entries(layer: Layer) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each pattern of a layer, with the settings that it gives."""
    if layer.values.all:
        yield "*", nested(layer.values.all)
    for pattern, entry in layer.values.systems.items():
        if entry is not None:
            yield pattern, {key: value for key, value in nested(entry).items() if key not in STARTING_KEYS[:4]}


def is_removed(name: str, layers: list[Layer]) -> bool:
    removals = (pattern for layer in layers for pattern, entry in layer.values.systems.items() if entry is None)
    return any(fnmatchcase(name.rpartition("/")[2], pattern) for pattern in removals)


def prefixed(prefix: str | None, base: str) -> str:
    return f"{prefix}/{base}" if prefix else base


def matches(pattern: str, base: str, prefix: str | None) -> bool:
    return fnmatchcase(base, pattern) or fnmatchcase(prefixed(prefix, base), pattern)


def known_part(spec: type[Spec], values: dict[str, Any]) -> dict[str, Any]:
    known = {}
    for key, value in values.items():
        if key in spec.model_fields:
            inner = section(spec, key)
            known[key] = known_part(inner, value) if inner and isinstance(value, dict) else value
    return known


def unknown_key(specs: list[type[Spec]], values: dict[str, Any], prefix: str = "") -> str | None:
    """A sentence on the first key that none of the specs has."""
    for key, value in values.items():
        owners = [spec for spec in specs if key in spec.model_fields]
        if not owners:
            known = {prefix + name for spec in specs for name in spec.model_fields} | {
                f"{name}.{inner}"
                for spec in specs
                for name in spec.model_fields
                for inner in getattr(section(spec, name), "model_fields", ())
            }
            return (
                f"unknown key '{prefix}{key}'. {suggest(prefix + key, known if prefix else known | {*STARTING_KEYS})}"
            )
        sections = [inner for spec in owners if (inner := section(spec, key))]
        if sections and isinstance(value, dict) and (found := unknown_key(sections, value, f"{prefix}{key}.")):
            return found
    return None


def _with_exact_vocabulary(values: dict[str, Any]) -> dict[str, Any]:
    """A vocabulary's size that the user gives is meant as it is."""
    text = values.get("text")
    return (
        merged({"text": {"fit_vocabulary": False}}, values)
        if isinstance(text, dict) and "vocabulary" in text
        else values
    )


def model_values(name: str, folder: Path | None, where: str, depth: int = 0) -> dict[str, Any]:
    """A model file's values, over those of the model it names in turn."""
    builtin = {path.stem: path for path in shipped("configs/models").glob("*.yaml")}
    path = builtin.get(name) or (folder or Path()) / name
    if not path.is_file():
        raise OrchestratorError(f"{where}: no model file '{name}'. {suggest(name, builtin)}")
    if depth > 10:
        raise OrchestratorError(f"{path}: 'model' leads back to this file.")
    values = read_yaml(path) if name in builtin else _with_exact_vocabulary(read_yaml(path))
    if "model" in values:
        values = merged(model_values(str(values.pop("model")), path.parent, str(path), depth + 1), values)
    if str(values.get("type")) not in KINDS:
        raise OrchestratorError(f"{path}: 'type' is not known. {suggest(str(values.get('type')), KINDS)}")
    if cause := unknown_key([KINDS[values["type"]].spec], values):
        raise OrchestratorError(f"{path}: {cause}")
    return values


@dataclass(frozen=True)
class Settings:
    """One system's settings, part of the way through the layers."""

    values: dict[str, Any]  # of its kind's spec
    direction: Direction  # in the terms of the recipe's, so a side may range
    forward: Direction  # the recipe's
    data: dict[str, Any] = field(default_factory=dict)
    choose_by: str | None = None
    sweep: dict[str, Any] = field(default_factory=dict)  # by dotted key
    folders: dict[str, Path | None] = field(default_factory=dict)  # by dotted key: where its relative paths start
    own: frozenset[str] = frozenset()  # the dotted keys that were set for this system, and not taken from another
    changed_by: Layer | None = None  # the user's last layer that changed it
    is_reversed: bool = False
    has_target: bool = False  # one was given for it, so a model of speech is to translate
    needs: str | None = None
    each_direction: bool | None = None

    def passed_on(self) -> "Settings":
        """As another system starts from them."""
        return replace(self, sweep={}, own=frozenset(), changed_by=None)

    def only_own(self, overrides: dict[str, Any]) -> dict[str, Any]:
        return nested({key: value for key, value in flattened(overrides).items() if key in self.own})

    def after(self, overrides: dict[str, Any], layer: Layer, is_named: bool, is_exact: bool = False) -> "Settings":
        """With the overrides that its kind knows. is_named says that they were meant for this system alone."""
        keys = validate(SystemKeys, known_part(SystemKeys, overrides), layer.where)
        given = known_part(KINDS[self.values["type"]].spec, overrides) if self.values else {}
        if not (is_named or self.values.get("finetune") is not None):
            given.pop("finetune", None)  # `all` adjusts fine-tunings, and starts none
        if layer.folder or is_exact:
            given = _with_exact_vocabulary(given)
        ended = {scale: None for key, scale in SCALED_BY.items() if key in given}
        data = {"data": overrides["data"]} if keys.data else {}
        swept = flattened(keys.sweep or {})
        touched = flattened(given | data)
        kept = {} if overrides.get("sweep", {}) is None else self.sweep
        sweep = {key: values for key, values in kept.items() if not (is_named and key in touched)} | swept
        # A system may go backward without having said so, as an export or by its `source` and `target`.
        goes_backward = {self.forward: False, self.forward.reversed(): True}.get(self.direction, self.is_reversed)
        is_reversed = goes_backward if keys.reverse is None else keys.reverse
        direction = self.direction if is_reversed == goes_backward else self.direction.reversed()
        target = (
            self.forward.target if keys.target == LISTED.target and self.forward.target not in LISTED else keys.target
        )
        direction = directed(direction, keys.source, target, layer.where)
        return Settings(
            merged(self.values, ended | given),
            direction,
            self.forward,
            {} if overrides.get("data", {}) is None else merged(self.data, data.get("data", {})),
            keys.choose_by or self.choose_by,
            {key: values for key, values in sweep.items() if values is not None},
            self.folders | dict.fromkeys([*touched, *(f"sweep.{key}" for key in swept)], layer.folder),
            self.own | set(touched) | keys.model_fields_set,
            layer if touched and layer.folder else self.changed_by,
            is_reversed,
            self.has_target or (is_named and keys.target is not None),
            keys.needs if "needs" in keys.model_fields_set else self.needs,
            self.each_direction if keys.each_direction is None else keys.each_direction,
        )
