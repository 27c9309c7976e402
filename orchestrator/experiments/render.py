"""Writes each system's toolkit configs, with neither data nor toolkits at hand."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.corpora.formats.names import languages_in
from orchestrator.corpora.registered.registry import load_registry
from orchestrator.errors import OrchestratorError
from orchestrator.files import write_output
from orchestrator.specs.recipe import Recipe, load_recipe
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.systems.table import kind_of


def _languages(recipe: Recipe) -> list[str]:
    if "names" not in recipe.rules.data_keys or recipe.languages:
        return recipe.languages or []
    value = recipe.required("names")[0]
    if corpus := load_registry().get(value.text):
        return corpus.name_languages(recipe.fixed_language)
    if not value.path.exists():
        raise OrchestratorError(
            f"data.names: {value.path} does not exist. Name its languages: --set languages=[ru,uk]."
        )
    return languages_in(value.path, recipe.fixed_language)


def render(recipe_name: str, profile: str, settings: Sequence[str], out: Path) -> list[Path]:
    """The folders written. With several seeds, the configs have the first.

    A sweep's candidates each get a folder. A system that waits for a choice on dev gets none.
    """
    recipe = load_recipe(recipe_name, profile, settings)
    specs, written = system_specs(recipe, _languages(recipe)), []
    has_lm = any(kind_of(spec).gives == "probabilities" for spec in specs.values())
    for name, spec in specs.items():
        if configs := kind_of(spec).configs(spec, recipe.seeds[0], has_lm):
            (out / name).mkdir(parents=True, exist_ok=True)
            for stem, config in configs.items():
                write_output(out / name / f"{stem}.yaml", dump_yaml(config))
            written.append(out / name)
    return written
