"""A recipe with its layers in order: the task, the languages and the data. `systems` resolves what it compares."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import plain_name
from orchestrator.specs.base import merged
from orchestrator.specs.directions import LISTED, Directions, as_stored, recipe_directions
from orchestrator.specs.layers import PROFILES, Layer, RecipeFile, recipe_layers, setting_layer
from orchestrator.specs.published import PublishedFigure
from orchestrator.specs.routes import Route
from orchestrator.specs.tasks import TASKS, DataKeys, TaskRules
from orchestrator.text.direction import ANY_LANGUAGE, Direction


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
    rules: TaskRules
    direction: Direction  # a side may range
    directions: Directions
    seeds: list[int]
    split_seed: int
    languages: list[str] | None
    clean_names: bool
    choose_by: str | None
    metrics: list[str]
    comet_model: str | None
    tokenize: str | None
    replacements: dict[str, dict[str, str]]  # by language
    spell_like_dev: bool
    keep_overlap: bool
    published: list[PublishedFigure]
    data: dict[str, DataSets]
    tiers: dict[str, str]  # by language, the pattern of its tiers in ELAN and Praat files
    notes: list[str]
    layers: list[Layer]

    def required(self, key: str) -> list[DataValue]:
        if key not in self.data:
            raise OrchestratorError(f"The recipe needs data.{key}. Give it with --set data.{key}=PATH.")
        return self.data[key][""]

    @property
    def builds_on(self) -> str | None:
        """The shipped recipe that it is, or that it extends."""
        shipped = [each for each in self.layers if each.folder is None and isinstance(each.values, RecipeFile)]
        return shipped[-1].where.removeprefix("recipe ") if shipped else None

    @property
    def fixed_language(self) -> str:
        """Of names, the language on the side that does not range."""
        return self.direction.target if self.direction.source == ANY_LANGUAGE else self.direction.source

    @property
    def route(self) -> Route:
        """That of its systems which take text or names."""
        routes = (Route(*self.direction, None, purpose.takes) for purpose in self.rules.purposes)
        return next(route for route in routes if not route.is_spoken)

    def keys(self, route: Route) -> DataKeys:
        return self.rules.purposes[route.purpose]

    def ranging_over(self, languages: Sequence[str]) -> "Recipe":
        """The recipe with these languages of names."""
        sides = {code: [code if side == ANY_LANGUAGE else side for side in self.direction] for code in languages}
        return replace(self, directions={code: Direction(*sides[code]) for code in sides} or self.directions)

    def spread(self, direction: Direction) -> Directions:
        """A system's directions, given its direction in the terms of the recipe's. Each comes once."""
        if ANY_LANGUAGE not in as_stored(direction):
            return {None: direction}
        prefixes: dict[Direction, str | None] = {}
        for prefix, own in self.directions.items():
            filling = dict(zip(self.direction, own, strict=True))
            way = Direction(*(filling.get(side, side) for side in direction))
            if way.source != way.target and (way not in prefixes or way == own):
                prefixes[way] = prefix
        return {prefix: way for way, prefix in prefixes.items()}

    def filled(self, path: str, direction: Direction) -> str:
        """With {source} and {target} filled in. A backward system reads the same files as a forward one."""
        source, target = self.own_way(direction) or direction
        return path.replace(LISTED.source, source).replace(LISTED.target, target)

    def own_way(self, direction: Direction) -> Direction | None:
        """The recipe's direction between the same two languages, if it has one."""
        return next((way for way in (direction, direction.reversed()) if way in self.directions.values()), None)


def data_sets(key: str, value: Any, where: str, folder: Path | None) -> DataSets:
    """The sets that one data key names."""
    named = isinstance(value, dict) and key.endswith(("test", "transcripts"))
    sets = {}
    for name, given in (value if named else {"": value}).items():
        texts = given if isinstance(given, list) and key.endswith(("train", "lm_text", "mono")) else [given]
        if not texts or not all(isinstance(text, str | int) for text in texts):
            raise OrchestratorError(
                f"{where}: data.{key} takes a corpus name or a path. Only training keys take a list, "
                "and only test keys map names to sets. Weights belong in a system's own data."
            )
        if named and plain_name(name, f"{where}: the test set name") == "dev":
            raise OrchestratorError(f"{where}: a test set cannot be named 'dev'.")
        sets[name] = [DataValue(f"data.{key}", str(text), folder) for text in texts]
    return sets


def _data(layers: list[Layer], known: list[str]) -> dict[str, DataSets]:
    """Named sets add up. The user's replace the shipped ones, unless one of them stands in for a shipped one."""
    data: dict[str, DataSets] = {}
    amended = set()
    for layer in layers:
        for key, value in layer.values.data.items():
            if key == "tiers":
                continue
            if key not in known:
                raise OrchestratorError(f"{layer.where}: unknown key 'data.{key}'. {suggest(key, known)}")
            if not (isinstance(value, dict) and value):
                data[key] = {} if value in (None, {}) else data_sets(key, value, layer.where, layer.folder)
                continue
            earlier = {name: old for name, old in data.get(key, {}).items() if name}
            if any(name in value and old[0].folder is None for name, old in earlier.items()):
                amended.add(key)
            given = {name: each for name, each in value.items() if each is not None}
            sets = earlier | data_sets(key, given, layer.where, layer.folder)
            data[key] = {name: each for name, each in sets.items() if name in given or name not in value}
    for key, sets in data.items():
        if key not in amended and (own := {name: values for name, values in sets.items() if values[0].folder}):
            data[key] = own
    return {key: sets for key, sets in data.items() if sets}


def _tiers(layers: list[Layer]) -> dict[str, str]:
    tiers: dict[str, str] = {}
    for layer in (each for each in layers if "tiers" in each.values.data):
        given = layer.values.data["tiers"] or {}
        if not (isinstance(given, dict) and all(isinstance(each, str | int) for each in given.values())):
            raise OrchestratorError(f'{layer.where}: data.tiers maps languages to tiers, as in {{mdw: "tx*"}}.')
        tiers = tiers | {code: str(each) for code, each in given.items()} if given else {}
    return tiers


def _comet_model(layers: list[Layer]) -> str | None:
    """A folder is given relative to the file that names it."""
    layer = next((each for each in reversed(layers) if "comet_model" in each.values.model_fields_set), None)
    if not (layer and (given := layer.values.comet_model)):
        return None
    path = DataValue("comet_model", given, layer.folder).path
    return str(path.absolute()) if path.exists() else given


def _listed(given: list[str] | str) -> list[str]:
    words = given.split(",") if isinstance(given, str) else given
    return list(dict.fromkeys(word.strip().lower() for word in words))


def load_recipe(recipe: str, profile: str = "demo", settings: Sequence[str] = ()) -> Recipe:
    """A built-in recipe or a file, with the profile and each --set over it."""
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
    if languages is not None:
        if task != "translit" or not languages:
            raise OrchestratorError(
                "'languages' takes one or more language codes, in a translit recipe. "
                "A translation recipe takes lists as 'source' and 'target'."
            )
        languages = [plain_name(code, "The language") for code in _listed(languages)]
    direction, directions = recipe_directions(layers, TASKS[task])
    return Recipe(
        name="-".join(re.findall(r"\w+", Path(recipe).stem))[:80] or task,  # it becomes a folder's name
        profile=profile,
        task=task,
        rules=TASKS[task],
        direction=direction,
        directions=directions,
        seeds=list(dict.fromkeys(last("seeds", [1]))),
        split_seed=last("split_seed", 1),
        languages=languages,
        clean_names=last("clean_names", False),
        choose_by=last("choose_by", "").lower() or None,
        metrics=_listed(last("metrics", [])),
        comet_model=_comet_model(layers),
        tokenize=last("tokenize", None),
        replacements=reduce(merged, (layer.values.replacements for layer in layers)),
        spell_like_dev=last("spell_like_dev", False),
        keep_overlap=last("keep_overlap", False),
        published=last("published", []),
        data=_data(layers, TASKS[task].data_keys),
        tiers=_tiers(layers),
        notes=[note for layer in layers for note in layer.values.notes],
        layers=layers,
    )
