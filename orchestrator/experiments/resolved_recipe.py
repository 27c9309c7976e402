"""A recipe with its ancestors, its profile and each --set worked in: one file that plans the same run."""

from typing import Any

from orchestrator.local_paths import without_local_paths
from orchestrator.specs.base import flattened, nested
from orchestrator.specs.directions import LISTED
from orchestrator.specs.layers import Overrides
from orchestrator.specs.recipe import DataSets, Recipe
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.systems.definitions.definition import Definition
from orchestrator.systems.definitions.overrides import SCALED_BY, prefixed
from orchestrator.systems.definitions.resolving import Definitions
from orchestrator.text.direction import ANY_LANGUAGE

RECIPE_FILE = "resolved-recipe.yaml"
_HEADING = "# The recipe {} with its {} profile and each --set worked in. Paths are as they were given.\n"
# Setting a size ends its scaling to the data, so each is stated together with the key that keeps that on.
_STATED_WITH = SCALED_BY | {"text.vocabulary": "text.fit_vocabulary"}


def _settings(definition: Definition) -> dict[str, Any]:
    """By dotted key. A system that stems from another states only what is its own."""
    settings = definition.settings
    sides = {side: code for side, code in settings.direction._asdict().items() if code not in (ANY_LANGUAGE, *LISTED)}
    keys = {key: getattr(settings, key) for key in ("each_direction", "needs", "choose_by")}
    keys |= sides | {"reverse": settings.is_reversed}
    values = flattened(settings.values | ({"data": settings.data} if settings.data else {}))
    values = {key: each for key, each in values.items() if definition.start.key == "model" or key in settings.own}
    values.pop("type", None)
    return values | {key: value for key, value in keys.items() if key in settings.own}


def _entry(definition: Definition, common: dict[str, Any]) -> dict[str, Any]:
    """What the definition does not share with `common`."""
    everything = {"text.fit_vocabulary": True} | flattened(definition.settings.values)
    own = {key: value for key, value in _settings(definition).items() if key not in common or common[key] != value}
    beside = (other for key, other in _STATED_WITH.items() if key in own)
    own |= {key: everything[key] for key in beside if everything.get(key) is not None}
    return nested(own) | ({"sweep": definition.settings.sweep} if definition.settings.sweep else {})


def _systems(recipe: Recipe) -> dict[str, Any]:
    definitions, systems = Definitions(recipe), {}
    for base, start in definitions.starts.items():
        whole = definitions.get(base, None)
        systems[base] = {start.key: start.value} | _entry(whole, {})
        for prefix in filter(None, definitions.prefixes(base)):
            if own := _entry(definitions.get(base, prefix), _settings(whole)):
                systems[prefixed(prefix, base)] = own
    return systems


def _corpora(sets: DataSets) -> Any:
    texts = {name: [each.text for each in values] if values[1:] else values[0].text for name, values in sets.items()}
    return texts.get("", texts)


def resolved_recipe(recipe: Recipe, languages: list[str]) -> str:
    """languages are those of names that the data holds."""
    values: dict[str, Any] = {"format": 1, "task": recipe.task, "seeds": recipe.seeds, "split_seed": recipe.split_seed}
    for layer in recipe.layers:
        values |= layer.values.model_dump(mode="json", include=set(Overrides.model_fields), exclude_unset=True)
    values |= {side: None for side, code in recipe.direction._asdict().items() if code == ANY_LANGUAGE}
    values |= {"all": None, "systems": None, "notes": recipe.notes, "replacements": recipe.replacements}
    values["data"] = {key: _corpora(sets) for key, sets in recipe.data.items()}
    values["data"] |= {"tiers": recipe.tiers} if recipe.tiers else {}
    values = {key: value for key, value in values.items() if value not in (None, [], {})}
    values["systems"] = _systems(recipe.ranging_over(languages))
    return _HEADING.format(recipe.name, recipe.profile) + dump_yaml(without_local_paths(values))
