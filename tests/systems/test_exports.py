"""What `export` writes, and what a recipe makes of it, with stand-in toolkits."""

import json

import pytest
import stand_in_hub
from helpers import invented_names, read, write
from stand_in_project import RECIPE, Project

import orchestrator

pytestmark = pytest.mark.whole


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    return Project(tmp_path, monkeypatch, caplog)


def test_the_best_seed_is_exported_also_where_lower_is_better(project, tmp_path):
    write(tmp_path / "names/ru.tsv", map("\t".join, invented_names(60)))
    systems = "systems: {a: {model: transformer, text.units: characters}}"
    write(project.recipe, f"task: translit\ndata: {{names: names}}\nseeds: [1, 2]\nchoose_by: ned_lc\n{systems}")
    results = project.run(no_test=True)
    for best in (1, 2):
        rows = [row | {"value": 10 if row["seed"] == best else 20} for row in results.details["rows"]]
        write(results.path, json.dumps(results.details | {"rows": rows}))
        project.command("export", "mine", "ru/a", "--out", tmp_path / str(best))
        assert f"seed {best}." in (tmp_path / str(best) / "README.md").read_text()


def test_an_export_names_the_version_and_no_local_folder(project, tmp_path):
    stand_in_hub.write_model(tmp_path / "alice/t5", "t5")
    write(
        project.recipe,
        RECIPE.partition("systems")[0] + f"systems: {{a: {{from: {tmp_path}/alice/t5, finetune: {{}}}}}}",
    )
    project.run(no_test=True)
    project.command("export", "mine", "a", "--out", tmp_path / "out")
    assert f"mt-orchestrator {orchestrator.__version__}" in (tmp_path / "out/README.md").read_text()
    assert read(tmp_path / "out/model.json")["spec"]["hub_id"].endswith("t5")
    assert [path for path in tmp_path.glob("out/**/*") if path.is_file() and b"alice" in path.read_bytes()] == []


def test_reverse_goes_against_the_recipe_also_for_an_export_that_goes_backward(project, tmp_path):
    project.run(settings={"source": "de", "target": "en"}, only="transformer", no_test=True)
    project.command("export", "mine", "transformer", "--out", tmp_path / "out")
    systems = "systems: {said: {from: out, reverse: true}, unsaid: {from: out}}"
    write(project.recipe, RECIPE.partition("systems")[0] + systems)
    found = project.run(name="other", no_test=True).record.systems
    assert found["said"].direction == found["unsaid"].direction == ("de", "en")
