"""The combinations of a sweep's values."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from orchestrator.specs.base import nested
from orchestrator.systems.definitions.definition import Definition
from orchestrator.systems.definitions.overrides import SystemKeys, unknown_key
from orchestrator.systems.table import KINDS

MAX_COMBINATIONS = 500
_PLAIN_VALUES = re.compile(r"[\w.,=-]{1,120}")
_UNSWEPT = {"type", "ensemble", *SystemKeys.model_fields} - {"data"}


def _name(name: str, number: int, swept: dict[str, Any]) -> str:
    """It becomes a link's name, and the first word of its steps' labels."""
    shown = {
        key: each if isinstance(each, str) else json.dumps(each, separators=(",", ":")) for key, each in swept.items()
    }
    values = ",".join(f"{key}={value}" for key, value in shown.items())
    return f"{name}@{values if _PLAIN_VALUES.fullmatch(values) else number}"


def combinations(definition: Definition) -> Iterator[Definition]:
    settings, sweep = definition.settings, definition.settings.sweep
    for key, values in sweep.items():
        if not (isinstance(values, list) and values):
            raise definition.refusal(f"sweep: '{key}' takes a list of values.")
        if key.partition(".")[0] in _UNSWEPT or key.startswith(("data.dev", "data.test")):
            raise definition.refusal(f"sweep: '{key}' cannot be swept. Write one system for each, and use best_of.")
        if cause := unknown_key([KINDS[settings.values["type"]].spec, SystemKeys], nested({key: values[0]})):
            raise definition.refusal(f"sweep: {cause}")
    distinct = [list({json.dumps(value): value for value in values}.values()) for values in sweep.values()]
    if (count := math.prod(map(len, distinct))) > MAX_COMBINATIONS:
        raise definition.refusal(f"its sweep has {count:,} combinations, and the limit is {MAX_COMBINATIONS}.")
    for number, combination in enumerate(product(*distinct), 1):
        swept, own = dict(zip(sweep, combination, strict=True)), replace(settings, sweep={})
        for key, value in swept.items():
            layer = replace(settings.changed_by or definition.start.layer, folder=settings.folders[f"sweep.{key}"])
            own = own.after(nested({key: value}), layer, is_named=True, is_exact=True)
        yield replace(definition, name=_name(definition.name, number, swept), settings=own, swept=swept)
