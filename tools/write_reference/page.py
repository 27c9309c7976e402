"""The manual's page that lists every key of a recipe."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from orchestrator.specs.base import Spec
from orchestrator.specs.layers import Overrides, RecipeFile
from orchestrator.specs.own_data import TrainingItem
from orchestrator.specs.published import PublishedFigure
from orchestrator.specs.tasks import TASKS
from orchestrator.systems.definitions.overrides import SystemKeys
from orchestrator.systems.table import KINDS
from tools.write_reference.keys import (
    DATA_DESCRIPTIONS,
    NO_DEFAULT,
    JsonSchema,
    Key,
    StartingKeys,
    alternatives,
    keys_of,
)

PATH = "docs/keys.md"
_INTRODUCTION = """\
# The keys of a recipe

This page lists every key that a recipe can have. [Recipes](recipes.md) explains how to set them, and
[Studies](studies.md) shows how systems build on each other. `make reference` generates the page from the code.

In a system, a key with a dot may be written as `text.units: words`, or nested as `text: {units: words}`. A default
holds only where no model file, profile or recipe sets the key, and the shipped ones set many. A dash means that the key
is unset by default, or that the model file gives it. `orchestrator render` shows what the toolkit finally gets.
"""
_TYPE_NAMES = {"integer": "whole number", "boolean": "true or false", "string": "text", "object": "mapping"}


def _bounds(schema: JsonSchema) -> str:
    highest = schema.get("maximum")
    if "exclusiveMinimum" in schema:
        return f" above {schema['exclusiveMinimum']:g}" + (f", up to {highest:g}" if highest else "")
    if "minimum" in schema:
        return f" from {schema['minimum']:g}" + (f" to {highest:g}" if highest else "")
    return ""


def _type(schema: JsonSchema) -> str:
    if len(options := [option for option in alternatives(schema) if option.get("type") != "null"]) > 1:
        return ", or ".join(map(_type, options))
    (schema,) = options
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if schema["type"] == "array":
        return "list"
    return _TYPE_NAMES.get(schema["type"], schema["type"]) + _bounds(schema)


def _default(key: Key) -> str:
    if key.default is NO_DEFAULT or key.default in (None, [], {}) or key.section:
        return "–"
    return f"`{key.default if isinstance(key.default, str) else json.dumps(key.default)}`"


def _flat(spec: type[Spec], prefix: str = "") -> Iterator[Key]:
    """A section has a row of its own only if it may be absent, so that giving it means something."""
    for key in keys_of(spec):
        if key.name != "type" and not (key.section and key.default):
            yield replace(key, name=prefix + key.name)
        if key.section:
            yield from _flat(key.section, f"{prefix}{key.name}.")


def _rows(keys: Iterable[Key]) -> list[str]:
    return [f"| `{key.name}` | {_type(key.schema)} | {_default(key)} | {key.description} |" for key in keys]


def _table(opening: str, rows: list[str]) -> str:
    return "\n".join([opening, "", "| key | type | default | meaning |", "|---|---|---|---|", *rows, ""])


def _data() -> str:
    rows = [
        f"| `data.{name}` | {', '.join(each for each, task in TASKS.items() if name in task.data_keys)} "
        f"| {DATA_DESCRIPTIONS[name]} |"
        for name in dict.fromkeys(name for task in TASKS.values() for name in task.data_keys)
    ]
    rows.append(f"| `data.tiers` | speech-cascade | {DATA_DESCRIPTIONS['tiers']} |")
    opening = "Each takes a path or a corpus's name. [Data](data.md) gives the layouts, and the sets used by default."
    return "\n".join(["## The recipe's data", "", opening, "", "| key | task | meaning |", "|---|---|---|", *rows, ""])


def _listed(kinds: Iterable[str]) -> str:
    *others, last = (f"`{kind}`" for kind in kinds)
    return f"{', '.join(others)} and {last}" if others else last


def _kinds() -> Iterator[str]:
    """One table for each set of kinds that have keys in common."""
    owners: dict[str, list[str]] = {}
    for name, kind in KINDS.items():
        for row in _rows(_flat(kind.spec)):
            owners.setdefault(row, []).append(name)
    tables: dict[str, list[str]] = {}
    for row, names in owners.items():
        tables.setdefault(_listed(names), []).append(row)
    return (_table(f"### {kinds}", rows) for kinds, rows in tables.items())


def text() -> str:
    top = sorted(keys_of(RecipeFile), key=lambda key: key.name in Overrides.model_fields)
    kinds = [f"| `{name}` | {', '.join(purpose.name for purpose in kind.purposes)} |" for name, kind in KINDS.items()]
    return "\n".join(
        [
            _INTRODUCTION,
            _table("## The recipe\n\nThese keys stand at the top of the file.", _rows(top)),
            _data(),
            _table(
                "## Every system\n\nA new system has one of the first four keys, `ensemble`, `outputs` or `endpoint`.",
                _rows([*_flat(StartingKeys), *_flat(SystemKeys)]),
            ),
            _table(
                "## An item of training data\n\n"
                "A system's own `data.train` is a list of these. A path alone is short for `{path: PATH}`.",
                _rows(_flat(TrainingItem)),
            ),
            _table(
                "## A published figure\n\nThe recipe's `published` is a list of these.", _rows(_flat(PublishedFigure))
            ),
            "## The keys of each kind\n",
            "A system's kind decides what further keys it has. It is the `type` in its model file, or that of the "
            "model that it is `from`. Each table below names the kinds that have its keys.\n",
            "\n".join(["| kind | what it does |", "|---|---|", *kinds, ""]),
            *_kinds(),
        ]
    )
