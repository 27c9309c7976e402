"""Scales a baseline's training to a given time, from the speed of a short trial."""

from typing import Any

import orchestrator
from benchmarks.bench import Bench
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.resolving import system_specs

_SCHEDULE = ("steps", "start_decay_steps", "decay_steps")
_VALIDATIONS = 20


def training_seconds(results: orchestrator.Results, system: str) -> float:
    systems = results.details["systems"]
    runs = systems[system]["runs"] or systems[system.partition("/")[2]]["runs"]  # a multilingual model's language
    return runs[0]["training_seconds"]


def _trial(spec: dict[str, Any]) -> dict[str, Any]:
    if "epochs" in spec:
        return {"epochs": 2, "decoding": {"beam_size": 1}}
    return {"steps": 200, "checkpoint_steps": 200, "decoding": {"max_length": 2}}


def _scaled(spec: dict[str, Any], trial: dict[str, Any], times_as_long: float) -> dict[str, Any]:
    if "epochs" in spec:
        return {"epochs": round(trial["epochs"] * times_as_long)}
    steps = round(trial["steps"] * times_as_long)
    schedule = {key: round(spec[key] * steps / spec["steps"]) for key in _SCHEDULE}
    return schedule | {"checkpoint_steps": steps // _VALIDATIONS}


def run_for(
    bench: Bench, recipe: str, name: str, settings: dict[str, Any], systems: list[str], seconds: float
) -> orchestrator.Results:
    """The recipe's small profile, with each of the systems training for about that long."""
    given = system_specs(load_recipe(recipe, "small"), settings.get("languages", []))
    specs = {system: given[system].model_dump() for system in systems}
    trials = {f"systems.{system}": _trial(spec) for system, spec in specs.items()}
    tried = bench.run(recipe, f"{name}-trial", settings | trials, profile="small", only=systems)
    lengths = {
        f"systems.{system}": _scaled(spec, _trial(spec), seconds / training_seconds(tried, system))
        for system, spec in specs.items()
    }
    return bench.run(recipe, name, settings | lengths, profile="small", only=systems)
