"""The JSON Schema of recipes, for editors.

A system's kind may come from another file, so a system may have the keys of any kind, and needs none of them.
"""

import json
from collections.abc import Iterable

from orchestrator.specs.base import Spec
from orchestrator.specs.layers import PROFILES, Overrides, RecipeFile
from orchestrator.specs.tasks import TASKS
from orchestrator.systems.definitions.overrides import SystemKeys
from orchestrator.systems.table import KINDS
from tools.write_reference.keys import DATA_DESCRIPTIONS, JsonSchema, Key, StartingKeys, alternatives, keys_of

PATH = "configs/recipe.schema.json"
_NULL, _PATH = {"type": "null"}, {"type": "string"}


def _one_of(options: Iterable[JsonSchema]) -> JsonSchema:
    distinct = list({json.dumps(option, sort_keys=True): option for option in options}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _closed(properties: dict[str, JsonSchema]) -> JsonSchema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _values(key: Key) -> list[JsonSchema]:
    options = alternatives(key.schema)
    lists = [option for option in options if option.get("items", {}).get("additionalProperties") is False]
    if not lists:
        return options
    # A system's training data: a path may stand for an item, and one item for the list.
    item = _one_of([_PATH, lists[0]["items"]])
    return [*alternatives(item), lists[0] | {"items": item}, _NULL]


def _properties(specs: Iterable[type[Spec]]) -> dict[str, JsonSchema]:
    """Every key that one of the specs has, with the values that any of them takes."""
    by_name: dict[str, list[Key]] = {}
    for key in (key for spec in specs for key in keys_of(spec)):
        by_name.setdefault(key.name, []).append(key)
    properties = {}
    for name, keys in by_name.items():
        if sections := list(dict.fromkeys(key.section for key in keys if key.section)):
            is_optional = any(_NULL in alternatives(key.schema) for key in keys)
            values = _closed(_properties(sections)) | ({"type": ["object", "null"]} if is_optional else {})
        else:
            values = _one_of(option for key in keys for option in _values(key))
        properties[name] = {"description": "\n".join(dict.fromkeys(key.description for key in keys))} | values
    return properties


def _with_dotted_keys(properties: dict[str, JsonSchema]) -> JsonSchema:
    """`text.vocabulary` may stand for `vocabulary` under `text`, and `toolkit.NAME` for any key under `toolkit`."""
    dotted = {
        f"{name}.{inner}": values
        for name, outer in properties.items()
        for inner, values in outer.get("properties", {}).items()
    }
    open_sections = [
        name.replace(".", r"\.")
        for name, values in (properties | dotted).items()
        if any(option.get("type") == "object" and "properties" not in option for option in alternatives(values))
    ]
    return _closed(properties | dotted) | {"patternProperties": {rf"^({'|'.join(open_sections)})\.": {}}}


def _sweep(settings: JsonSchema) -> JsonSchema:
    """Each key takes a list of its values. The keys below a section may also be nested."""

    def listed(values: JsonSchema) -> JsonSchema:
        if "properties" in values:
            return _closed({name: listed(inner) for name, inner in values["properties"].items()})
        return {"type": ["array", "object", "null"] if values.get("type") == "object" else ["array", "null"]}

    keys = {name: listed(values) for name, values in settings["properties"].items() if name != "sweep"}
    return settings | {"type": ["object", "null"], "properties": keys}


def _data() -> JsonSchema:
    def values(name: str) -> JsonSchema:
        options = [_PATH, _NULL]
        if name.endswith(("train", "lm_text", "mono")):
            options.append({"type": "array", "items": _PATH, "minItems": 1})
        if name.endswith(("test", "transcripts")):
            options.append({"type": "object", "additionalProperties": _one_of([_PATH, _NULL])})
        return {"description": DATA_DESCRIPTIONS[name]} | _one_of(options)

    tiers = {"description": DATA_DESCRIPTIONS["tiers"], "type": ["object", "null"], "additionalProperties": _PATH}
    return _closed({name: values(name) for task in TASKS.values() for name in task.data_keys} | {"tiers": tiers})


def _recipe(spec: type[Spec]) -> JsonSchema:
    shapes = {
        "data": {"$ref": "#/definitions/data"},
        "all": {"$ref": "#/definitions/all"},
        "systems": {"type": "object", "additionalProperties": {"$ref": "#/definitions/system"}},
        "profiles": _closed({profile: {"$ref": "#/definitions/profile"} for profile in PROFILES}),
    }
    return _closed(
        {key.name: {"description": key.description} | shapes.get(key.name, key.schema) for key in keys_of(spec)}
    )


def schema() -> JsonSchema:
    kinds = [kind.spec for kind in KINDS.values()]
    system = _with_dotted_keys(_properties([StartingKeys, SystemKeys, *kinds])) | {"type": ["object", "null"]}
    sweep = system["properties"]["sweep"]
    system["properties"]["sweep"] = {"description": sweep["description"]} | _sweep(system)
    # `all` takes the kinds' own keys, whose values `system` has already.
    shared = _with_dotted_keys(_properties(kinds))
    shared["properties"] = {name: {"$ref": f"#/definitions/system/properties/{name}"} for name in shared["properties"]}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A recipe of mt-orchestrator",
        **_recipe(RecipeFile),
        "definitions": {"data": _data(), "system": system, "all": shared, "profile": _recipe(Overrides)},
    }


def text() -> str:
    return json.dumps(schema(), indent=1, sort_keys=True, ensure_ascii=False) + "\n"
