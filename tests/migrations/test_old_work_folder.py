"""A work folder of the release before revisions, with the real toolkits."""

import tarfile

import pytest
from helpers import ROOT, cli, read

import orchestrator

pytestmark = pytest.mark.toolkits

STORED = ROOT / "tests/stored/format-1"


def test_a_finished_run_trains_nothing_and_an_interrupted_one_resumes(toolkit_python, tmp_path):
    with tarfile.open(STORED / "work.tar.xz") as packed:
        packed.extractall(tmp_path, filter="tar")
    finished, interrupted = (
        (tmp_path / "runs" / name / "ru/transformer").resolve() for name in ("finished", "interrupted")
    )
    weights, log = (finished / "model.pt").read_bytes(), (finished / "log.txt").read_bytes()
    before = orchestrator.read_results(tmp_path / "results/finished").value("ru/transformer", "ned")
    command = ["run", STORED / "recipe.yaml", "--workdir", tmp_path]

    cli(*command, "--name", "finished")
    assert ((finished / "model.pt").read_bytes(), (finished / "log.txt").read_bytes()) == (weights, log)
    assert orchestrator.read_results(tmp_path / "results/finished").value("ru/transformer", "ned") == before

    command += ["--name", "interrupted", "--set", "all.steps=62"]
    assert "ru/transformer: resumes from step 50" in cli(*command, "--dry-run").stdout
    cli(*command)
    curve = read(interrupted / "done.json")["curve"]
    assert [point["step"] for point in curve] == [50, 62]
    assert "checkpoint from checkpoints/model_step_50.pt" in (interrupted / "log.txt").read_text()
    assert sorted(tmp_path.glob("steps/train-*")) == sorted([finished, interrupted])
