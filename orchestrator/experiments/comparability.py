"""Why a system's score cannot be set against the thesis' figure. No reason means that it can."""

from typing import Any

from orchestrator.experiments.plan import Plan
from orchestrator.messages import some
from orchestrator.specs.recipe import Recipe, load_recipe
from orchestrator.specs.systems import WhisperSpec


def _flat(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _data(recipe: Recipe, key: str) -> dict[str, list[str]]:
    return {name: [value.text for value in values] for name, values in recipe.data.get(key, {}).items()}


def differences(recipe: Recipe, plan: Plan) -> dict[str, list[str]]:
    if recipe.profile != "thesis":
        return {name: [f"the {recipe.profile} profile"] for name in plan.systems}
    thesis = load_recipe(recipe.task, "thesis")
    published = thesis.systems(list(dict.fromkeys(name.partition("/")[0] for name in plan.systems if "/" in name)))

    def reasons(name: str) -> list[str]:
        system = plan.systems[name]
        found = [f"other data (data.{key})" for key in system.data_keys if _data(recipe, key) != _data(thesis, key)]
        found += ["cleaned names"] * recipe.clean_names
        if isinstance(system.spec, WhisperSpec):
            found.append(f"another recognizer ({system.spec.hub_id})")
        elif system.spec is None:
            found += [] if system.parts else ["another recognizer (supplied transcripts)"]
        elif name not in published:
            found.append("not a system of the thesis")
        else:
            ours, theirs = (_flat(spec.model_dump(exclude={"max_gpus"})) for spec in (system.spec, published[name]))
            if changed := sorted(key for key in ours | theirs if ours.get(key) != theirs.get(key)):
                found.append(f"an override ({some(changed, 3)})")
        if system.spec and "lm" in published and "lm" not in plan.systems and name == "asr":
            found.append("no language model")
        return list(dict.fromkeys(found + [reason for part in system.parts for reason in reasons(part)]))

    return {name: reasons(name) for name in plan.systems}
