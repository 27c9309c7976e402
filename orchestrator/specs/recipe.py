"""A recipe with all its layers merged: what to compare, on which data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import plain_name, shipped
from orchestrator.specs.base import Spec, merged, section, validate
from orchestrator.specs.layers import PROFILES, Layer, RecipeFile, recipe_layers, setting_layer
from orchestrator.specs.systems import TYPES, NmtSpec
from orchestrator.specs.yaml_files import read_yaml

DATA_KEYS = {
    "translit": ["names"],
    "translation": ["train", "dev", "test"],
    "speech-cascade": [
        *("asr_train", "asr_dev", "asr_test", "lm_text"),
        *("mt_train", "mt_dev", "mt_test", "test", "transcripts"),
    ],
}
_SYSTEM_TYPES = {
    "translit": ["lstm", "transformer", "romanizer"],
    "translation": ["lstm", "transformer"],
    "speech-cascade": [name for name in TYPES if name != "romanizer"],
}
# Setting a length outright ends the scaling to the data that an earlier layer asked for.
_SCALED_BY = {"steps": "passes", "epochs": "max_updates", "lm_epochs": "max_updates"}


@dataclass(frozen=True)
class DataValue:
    """A corpus name or a path, as the user gave it."""

    key: str
    text: str
    folder: Path | None

    @property
    def path(self) -> Path:
        return (self.folder or Path()) / Path(self.text).expanduser()


DataSets = dict[str, list[DataValue]]  # by set name; the name of a set given without one is ""


@dataclass(frozen=True)
class Recipe:
    name: str
    profile: str
    task: str
    seeds: list[int]
    split_seed: int
    languages: list[str] | None
    clean_names: bool
    data: dict[str, DataSets]
    notes: list[str]
    layers: list[Layer]
    models: dict[str, dict[str, Any]]

    def required(self, key: str) -> list[DataValue]:
        if key not in self.data:
            raise OrchestratorError(f"The recipe needs data.{key}. Give it with --set data.{key}=PATH.")
        return self.data[key][""]

    def label(self, system: str, seed: int | None) -> str:
        return f"{system} seed {seed}" if seed and len(self.seeds) > 1 else system

    def systems(self, languages: Sequence[str] = ()) -> dict[str, Spec]:
        """Every system's final spec. With languages, a system that serves one is named LANG/NAME."""
        for layer in self.layers:
            self._check_targets(layer, languages)
        specs: dict[str, Spec] = {}
        shared = {name: self._resolve(name, name) for name in self.models}
        for language in languages:
            for name, spec in shared.items():
                if not (isinstance(spec, NmtSpec) and spec.multilingual):
                    specs[f"{language}/{name}"] = self._resolve(name, f"{language}/{name}")
        for name, spec in shared.items():
            if not languages or (isinstance(spec, NmtSpec) and spec.multilingual):
                specs[name] = spec
        return specs

    def _resolve(self, name: str, full_name: str) -> Spec:
        values, spec = self.models[name], TYPES[self.models[name]["type"]]
        blamed = f"system {full_name}"
        for layer in self.layers:
            for pattern, overrides in _overrides(layer):
                if _matches(pattern, name, full_name):
                    own = _known_part(spec, overrides)
                    ended = {scale: None for key, scale in _SCALED_BY.items() if key in own}
                    values = merged(values, ended | own)
                    if own and layer.folder:
                        blamed = f"system {full_name} (last changed by {layer.where})"
        return validate(spec, values, blamed)

    def _check_targets(self, layer: Layer, languages: Sequence[str]) -> None:
        """Each key that the user wrote must reach at least one system."""
        if layer.folder is None:
            return
        for pattern, overrides in _overrides(layer):
            names = [
                name
                for name in self.models
                if any(_matches(pattern, name, f"{language}/{name}") for language in languages)
                or _matches(pattern, name, name)
            ]
            if not names:
                raise OrchestratorError(
                    f"{layer.where}: no system matches '{pattern}'. {suggest(pattern, self.models)} "
                    "A new system needs a 'model'."
                )
            _check_keys([TYPES[self.models[name]["type"]] for name in names], overrides, layer.where)


def _overrides(layer: Layer) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "*", layer.values.all
    for pattern, values in layer.values.systems.items():
        if values is not None:
            yield pattern, {key: value for key, value in values.items() if key != "model"}


def _matches(pattern: str, name: str, full_name: str) -> bool:
    return fnmatchcase(name, pattern) or fnmatchcase(full_name, pattern)


def _known_part(spec: type[Spec], values: dict[str, Any]) -> dict[str, Any]:
    known = {}
    for key, value in values.items():
        if key in spec.model_fields:
            nested = section(spec, key)
            known[key] = _known_part(nested, value) if nested and isinstance(value, dict) else value
    return known


def _check_keys(specs: list[type[Spec]], values: dict[str, Any], where: str, prefix: str = "") -> None:
    for key, value in values.items():
        owners = [spec for spec in specs if key in spec.model_fields]
        if not owners:
            known = {prefix + name for spec in specs for name in spec.model_fields} | {
                f"{name}.{inner}"
                for spec in specs
                for name in spec.model_fields
                for inner in getattr(section(spec, name), "model_fields", ())
            }
            raise OrchestratorError(f"{where}: unknown key '{prefix}{key}'. {suggest(prefix + key, known)}")
        nested = [inner for spec in owners if (inner := section(spec, key))]
        if nested and isinstance(value, dict):
            _check_keys(nested, value, where, f"{prefix}{key}.")


def _model(name: str, folder: Path | None, where: str, depth: int = 0) -> dict[str, Any]:
    """A model file's values, over those of the model it names in turn."""
    builtin = {path.stem: path for path in shipped("configs/models").glob("*.yaml")}
    path = builtin.get(name) or (folder or Path()) / name
    if not path.is_file():
        raise OrchestratorError(f"{where}: no model file '{name}'. {suggest(name, builtin)}")
    if depth > 10:
        raise OrchestratorError(f"{path}: 'model' leads back to this file.")
    values = read_yaml(path)
    if "model" in values:
        values = merged(_model(str(values.pop("model")), path.parent, str(path), depth + 1), values)
    if str(values.get("type")) not in TYPES:
        raise OrchestratorError(f"{path}: 'type' is not known. {suggest(str(values.get('type')), TYPES)}")
    _check_keys([TYPES[values["type"]]], values, str(path))
    return values


def _models(layers: list[Layer], task: str) -> dict[str, dict[str, Any]]:
    models: dict[str, dict[str, Any]] = {}
    for layer in layers:
        for name, values in layer.values.systems.items():
            if values is None:
                removed = [known for known in models if fnmatchcase(known, name)]
                if not removed:
                    raise OrchestratorError(f"{layer.where}: no system '{name}'. {suggest(name, models)}")
                models = {known: model for known, model in models.items() if known not in removed}
            elif "model" in values:
                if "+" in plain_name(name, f"{layer.where}: the system name") or name in (
                    "gold",
                    "transcripts",
                ):
                    raise OrchestratorError(f"{layer.where}: the cascade keeps the name '{name}' for itself.")
                models[name] = _model(str(values["model"]), layer.folder, layer.where)
                if models[name]["type"] not in _SYSTEM_TYPES[task]:
                    raise OrchestratorError(f"{layer.where}: the {task} task has no use for '{values['model']}'.")
    if not models:
        raise OrchestratorError(f"{layers[-1].where}: the recipe has no systems. Add one under 'systems'.")
    return models


def _data_sets(key: str, value: Any, layer: Layer) -> DataSets:
    named = isinstance(value, dict) and key.endswith(("test", "transcripts"))
    sets = {}
    for name, given in (value if named else {"": value}).items():
        texts = given if isinstance(given, list) and key.endswith(("train", "lm_text")) else [given]
        if not texts or not all(isinstance(text, str | int) for text in texts):
            raise OrchestratorError(
                f"{layer.where}: data.{key} takes a corpus name or a path. Only training keys take a list, "
                "and only test keys map names to sets."
            )
        if named and plain_name(name, f"{layer.where}: the test set name") == "dev":
            raise OrchestratorError(f"{layer.where}: a test set cannot be named 'dev'.")
        sets[name] = [DataValue(f"data.{key}", str(text), layer.folder) for text in texts]
    return sets


def _data(layers: list[Layer], task: str) -> dict[str, DataSets]:
    data: dict[str, DataSets] = {}
    for layer in layers:
        for key, value in layer.values.data.items():
            if key not in DATA_KEYS[task]:
                raise OrchestratorError(f"{layer.where}: unknown key 'data.{key}'. {suggest(key, DATA_KEYS[task])}")
            sets = _data_sets(key, value, layer) if value is not None else {}
            # --set data.test.a=X --set data.test.b=Y adds up; shipped sets are replaced.
            earlier = {name: old for name, old in data.get(key, {}).items() if name and old[0].folder}
            data[key] = earlier | sets if sets and "" not in sets else sets
    return {key: sets for key, sets in data.items() if sets}


def load_recipe(recipe: str, profile: str = "demo", settings: Sequence[str] = ()) -> Recipe:
    if profile not in PROFILES:
        raise OrchestratorError(f"Unknown profile '{profile}'. {suggest(profile, PROFILES)}")
    layers = recipe_layers(recipe, profile) + [setting_layer(setting) for setting in settings]

    def last(key: str, default: Any) -> Any:
        given = [getattr(layer.values, key) for layer in layers if key in layer.values.model_fields_set]
        return default if not given or given[-1] is None else given[-1]

    task = next(layer.values.task for layer in layers if isinstance(layer.values, RecipeFile))
    assert task  # the first file extends nothing, so it names a task
    if last("task", task) != task:
        raise OrchestratorError(f"{recipe}: 'task' differs from that of the recipe it extends ({task}).")
    languages = last("languages", None)
    if isinstance(languages, str):
        languages = languages.split(",")
    if languages is not None:
        if task != "translit" or not languages:
            raise OrchestratorError("'languages' takes one or more language codes, in a translit recipe.")
        languages = list(dict.fromkeys(plain_name(code.strip().lower(), "The language") for code in languages))
    return Recipe(
        name="-".join(re.findall(r"\w+", Path(recipe).stem))[:80] or task,  # it becomes a folder's name
        profile=profile,
        task=task,
        seeds=list(dict.fromkeys(last("seeds", [1]))),
        split_seed=last("split_seed", 1),
        languages=languages,
        clean_names=last("clean_names", False),
        data=_data(layers, task),
        notes=[note for layer in layers for note in layer.values.notes],
        layers=layers,
        models=_models(layers, task),
    )
