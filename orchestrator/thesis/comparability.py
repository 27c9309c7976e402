"""Why a system's score cannot be set against the thesis' figure. No reason means that it can."""

from orchestrator.experiments.plan import Plan
from orchestrator.messages import some
from orchestrator.specs.base import flattened
from orchestrator.specs.recipe import Recipe, load_recipe
from orchestrator.systems.definitions.resolving import system_specs


def _data(recipe: Recipe, key: str) -> dict[str, list[str]]:
    return {name: [value.text for value in values] for name, values in recipe.data.get(key, {}).items()}


def notes_that_hold(recipe: Recipe) -> list[str]:
    """The shipped notes on deviations and assumptions are about the thesis, and so about its directions alone."""
    if recipe.profile != "thesis" or recipe.direction == load_recipe(recipe.task, "thesis").direction:
        return recipe.notes
    about_the_thesis = load_recipe(recipe.task, "thesis").notes
    return [note for note in recipe.notes if note not in about_the_thesis]


def differences(recipe: Recipe, plan: Plan) -> dict[str, list[str]]:
    if recipe.profile != "thesis":
        return {name: [f"the {recipe.profile} profile"] for name in plan.systems}
    thesis = load_recipe(recipe.task, "thesis")
    if recipe.direction != thesis.direction:
        return {name: ["another direction"] for name in plan.systems}
    published = system_specs(thesis, list(plan.names))

    def reasons(name: str) -> list[str]:
        system = plan.systems[name]
        found = [f"other data (data.{key})" for key in system.data_keys if _data(recipe, key) != _data(thesis, key)]
        if recipe.clean_names:
            found.append("cleaned names")
        if system.has_own_data:
            found.append("other data (its own)")
        if system.kind == "whisper":
            found.append(f"another recognizer ({getattr(system.spec, 'hub_id', name)})")
        elif system.kind == "transcripts":
            found.append("another recognizer (supplied transcripts)")
        elif system.spec and name in published and not system.started_from:
            own, thesis_values = (
                flattened(spec.model_dump(exclude={"max_gpus"})) for spec in (system.spec, published[name])
            )
            if changed := sorted(key for key in own | thesis_values if own.get(key) != thesis_values.get(key)):
                found.append(f"an override ({some(changed, 3)})")
        elif not system.parts or system.spec:
            found.append("not a system of the thesis")
        if system.spec and "lm" in published and "lm" not in plan.systems and name == "asr":
            found.append("no language model")
        if recipe.tokenize:
            found.append("another tokenization")
        return list(dict.fromkeys(found + [reason for part in system.parts for reason in reasons(part)]))

    return {name: reasons(name) for name in plan.systems}
