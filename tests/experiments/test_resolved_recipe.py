"""The resolved recipe of a results folder defines the same systems as the layers that it was made from."""

import pytest
from helpers import write

from orchestrator.experiments.resolved_recipe import resolved_recipe
from orchestrator.specs.layers import builtin_recipes
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.resolving import Definitions

STUDY = """
extends: translation-tuned
source: es
target: [aym, gn]
seeds: [3, 4]
data: {train: [a, "{target}/b"], test: {news: c, talks: d}}
all: {dropout: 0.25}
systems:
  apart: {like: transformer, each_direction: true, steps: 70, sweep: {text.vocabulary: [300, 400]}}
  gn/apart: {layers: 1}
  backward: {like: transformer, reverse: true, needs: mono}
  tuned: {from: transformer, finetune: {steps: 9}, data: {train: e}}
  both: {ensemble: [transformer, tuned]}
  final: {best_of: [tuned, both], choose_by: chrf}
"""


def meaning(recipe, languages):
    definitions, found = Definitions(recipe.ranging_over(languages)), {}
    for base, prefix in definitions.names():
        one = definitions.get(base, prefix)
        for each in (one, *one.candidates):
            choices = each.settings.needs, each.settings.choose_by
            found[each.name] = each.spec, each.routes, each.data, each.parent, each.start.value, choices
    data = {(key, name): [each.text for each in sets[name]] for key, sets in recipe.data.items() for name in sets}
    plain = {key: each for key, each in vars(recipe).items() if key not in ("name", "profile", "layers", "data")}
    return found, data, plain


def check(folder, recipe, languages=()):
    resolved = write(folder / "resolved.yaml", resolved_recipe(recipe, list(languages)))
    assert meaning(load_recipe(str(resolved), "demo"), languages) == meaning(recipe, languages)
    return resolved.read_text()


@pytest.mark.parametrize("profile", ["demo", "thesis"])
@pytest.mark.parametrize("name", builtin_recipes())
def test_a_shipped_recipe(tmp_path, name, profile):
    recipe = load_recipe(name, profile, ["all.dropout=0.15"])
    assert "dropout: 0.15" in check(tmp_path, recipe, ["ru", "uk"] if recipe.task == "translit" else [])


def test_a_study_of_the_user(tmp_path):
    check(
        tmp_path, load_recipe(str(write(tmp_path / "study.yaml", STUDY)), "small", ["systems.tuned.finetune.mix=0.5"])
    )


def test_it_names_no_local_folder(tmp_path):
    text = resolved_recipe(load_recipe("translation", "demo", [f"data.train={tmp_path}/train"]), [])
    assert "train: …/train" in text and str(tmp_path) not in text
