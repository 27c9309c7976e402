"""The thesis' own figures."""

from functools import cache
from typing import Any

from orchestrator.files import shipped
from orchestrator.specs.yaml_files import read_yaml


@cache
def figures() -> dict[str, Any]:
    return read_yaml(shipped("configs/published.yaml"))


@cache
def names() -> dict[str, dict[str, Any]]:
    return {code: dict(zip(figures()["name_columns"], row, strict=True)) for code, row in figures()["names"].items()}


def score(table: str, system: str, split: str) -> float | None:
    return figures()[table].get(system, {}).get(split)
