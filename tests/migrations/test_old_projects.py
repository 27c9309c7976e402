"""Whole projects that earlier releases left, made with the stand-in toolkits: data, recipes, work and results."""

import tarfile

import pytest
from annotated_files import textgrid
from helpers import ROOT, cli, lines, read, write
from stand_in_toolkits import StandInToolkits

import orchestrator

pytestmark = pytest.mark.whole

RECIPES = {
    "d4ec4a2/text-project": ["translation", "little-data", "tuning", "names", "each-language", "study/study"],
    "d4ec4a2/speech-project": ["speech", "hub"],
    "0071642/project": ["many", "direct"],
}


def enter(project, folder, monkeypatch):
    with tarfile.open(ROOT / f"tests/stored/{project}.tar.xz") as packed:
        packed.extractall(folder, filter="tar")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(folder / "cache"))


@pytest.fixture(params=RECIPES)
def recipes(request, tmp_path, monkeypatch):
    enter(request.param, tmp_path, monkeypatch)
    return [tmp_path / f"{name}.yaml" for name in RECIPES[request.param]]


@pytest.fixture
def exports(tmp_path, monkeypatch):
    enter("0071642/project", tmp_path, monkeypatch)
    StandInToolkits(monkeypatch)
    return tmp_path / "exports"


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


@pytest.mark.parametrize(("folder", "system"), [("joint", "transformer"), ("separate", "tuned")])
@pytest.mark.parametrize("code", ["de", "qaa"])
def test_an_export_of_several_directions_writes_what_was_scored(exports, folder, system, code):
    row = next(row for row in orchestrator.read_results("work/results/many").rows if row.system == f"{code}/{system}")
    assert orchestrator.load_model(exports / folder, target=code).translate(lines(row.sources)) == lines(row.hypotheses)


@pytest.mark.parametrize("folder", ["cascade", "direct"])
def test_an_export_that_translates_speech_drafts_a_segment(exports, folder):
    model = orchestrator.load_model(exports / folder)
    (cue,) = model.transcribe(write(exports.parent / "test0.TextGrid", textgrid({"tx": [(0, 0.5, "?")]})))
    assert (model.language, model.target) == ("en", "de")
    assert cue.translation and bool(cue.text) == (folder == "cascade")
