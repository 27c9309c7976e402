"""The thesis' models take bf16 on a GPU. Their earlier trainings, which were all in fp32, stay in use."""

import pytest
from helpers import read
from stand_in_project import Project

pytestmark = pytest.mark.whole
EXACT = {"all.precision": "fp32"}


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    return Project(tmp_path, monkeypatch, caplog)


def precision(project):
    return read(project.model() / "step.json")["settings"]["spec"].get("precision", "fp32")


def test_a_training_in_fp32_is_kept_with_its_decodings_until_it_is_refused(project):
    project.run(settings=EXACT)
    project.run()
    assert not project.toolkits.steps and precision(project) == "fp32"
    project.run(retrain=["transformer"])
    assert project.toolkits.trained == ["transformer"] and precision(project) == "auto-gpu"


def test_an_interrupted_training_in_fp32_goes_on(project):
    project.interrupt(settings=EXACT, only="transformer")
    project.run(only="transformer")
    assert project.toolkits.resumed == ["transformer"] and precision(project) == "fp32"


def test_fp32_never_gets_a_model_that_may_be_from_bf16(project):
    project.run(only="transformer")
    project.run(settings=EXACT, only="transformer")
    assert project.toolkits.trained == ["transformer"] and precision(project) == "fp32"
