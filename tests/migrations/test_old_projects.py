"""Whole projects that the release d4ec4a2 left, made with the stand-in toolkits: data, recipes, work and results."""

import tarfile

import pytest
from helpers import ROOT, cli, lines, read
from stand_in_toolkits import StandInToolkits

import orchestrator

pytestmark = pytest.mark.whole

RECIPES = {
    "text": ["translation", "little-data", "tuning", "names", "each-language", "study/study"],
    "speech": ["speech", "hub"],
}


@pytest.fixture(params=RECIPES)
def recipes(request, tmp_path, monkeypatch):
    with tarfile.open(ROOT / f"tests/stored/d4ec4a2/{request.param}-project.tar.xz") as packed:
        packed.extractall(tmp_path, filter="tar")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    return [tmp_path / f"{name}.yaml" for name in RECIPES[request.param]]


def test_their_results_open_whole(recipes):
    for recipe in recipes:
        results = orchestrator.read_results(f"work/results/{recipe.stem}")
        assert set(results.details["systems"]) == set(read(f"work/results/{recipe.stem}/results.json")["systems"])
        assert results.rows and all(lines(row.hypotheses) for row in results.rows)
    shown = cli("report", "--all", "--workdir", "work").stdout
    assert all(recipe.stem in shown for recipe in recipes)


def test_they_train_nothing_again(recipes, monkeypatch):
    toolkits = StandInToolkits(monkeypatch)
    for recipe in recipes:
        before = {row.system for row in orchestrator.read_results(f"work/results/{recipe.stem}").rows}
        results = orchestrator.run(recipe, profile="thesis", name=recipe.stem, workdir="work")
        assert "train" not in toolkits.steps, (recipe.name, toolkits.trained)
        assert {row.system for row in results.rows} >= before
