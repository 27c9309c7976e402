"""What an earlier release stored still opens. The samples in tests/stored are never regenerated."""

import shutil
from pathlib import Path

import pytest
from helpers import cli, lines, write

import orchestrator
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.specs.cluster import load_cluster

STORED = Path(__file__).parents[1] / "stored/format-1"


def test_results_and_their_report(tmp_path):
    shutil.copytree(STORED / "results", tmp_path / "stored")
    row = orchestrator.read_results(tmp_path / "stored").rows[0]
    assert orchestrator.score(row.metric, lines(row.hypotheses), lines(row.references)).value == pytest.approx(
        row.value
    )
    assert f"{row.value:.2f}" in cli("report", "stored", "--workdir", tmp_path).stdout


def test_an_exported_model():
    row = orchestrator.read_results(STORED / "results").rows[-1]
    assert orchestrator.load_model(STORED / "model").transliterate(lines(row.sources)) == lines(row.hypotheses)


def test_a_work_folder_needs_no_step_again(tmp_path):
    """Fails if a step's hash changes, which would retrain everybody's models."""
    shutil.copy(STORED / "workdir.json", tmp_path)
    write(tmp_path / "runs/stored/.run.json", (STORED / "run.json").read_text())
    for marker in (STORED / "markers").iterdir():
        write(tmp_path / "steps" / marker.stem / "done.json", marker.read_text())
    assert Run(RunOptions(str(STORED / "recipe.yaml"), workdir=tmp_path)).pending == []
    assert "1 of 1 systems done" in cli("status", "--workdir", tmp_path).stdout


def test_a_cluster_file():
    assert load_cluster(STORED / "cluster.yaml").job("train").minutes == 60


def test_a_newer_format_is_refused(tmp_path):
    write(tmp_path / "workdir.json", '{"format": 99}')
    assert "Upgrade" in cli("run", "translit", "--workdir", tmp_path, fails=True).stderr
