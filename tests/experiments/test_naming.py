"""A run never replaces one of another direction."""

import pytest
from stand_in_project import Project

import orchestrator
from orchestrator.engine.runs import driving
from orchestrator.engine.store import Store

pytestmark = pytest.mark.whole

ONE = {"systems.lstm": None}
BACKWARD = ONE | {"source": "de", "target": "en"}


def directions(project):
    return {
        path.name: tuple(orchestrator.read_results(path).record.direction) for path in project.work.glob("results/*")
    }


def test_the_name_goes_to_the_newer_direction_and_the_earlier_run_is_kept(tmp_path, monkeypatch, caplog):
    project = Project(tmp_path, monkeypatch, caplog)
    project.run(name=None, settings=ONE)
    first = project.model(run="recipe-demo")
    project.run(name=None, settings=BACKWARD)
    assert "is kept as recipe-demo-en-de" in project.said
    assert directions(project) == {"recipe-demo": ("de", "en"), "recipe-demo-en-de": ("en", "de")}
    assert "Every step is in use." in project.command("clean", "--yes")
    assert project.model(run="recipe-demo-en-de") == first
    for name, direction in directions(project).items():
        project.command("export", name, "transformer", "--out", tmp_path / name)
        assert orchestrator.load_model(tmp_path / name).target == direction[1]

    project.run(name=None, settings=ONE)
    assert directions(project) == {"recipe-demo": ("en", "de"), "recipe-demo-de-en": ("de", "en")}
    with driving(Store(project.work).run("recipe-demo")):
        assert project.run(name=None, settings=BACKWARD).name == "recipe-demo-de-en"
    assert (project.toolkits.steps, len(directions(project))) == ([], 2)
