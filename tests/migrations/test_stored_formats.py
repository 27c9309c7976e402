"""What an earlier release stored still opens. The samples in tests/stored are never regenerated."""

import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import cli, lines, write
from stand_in_toolkits import StandInToolkits

import orchestrator
from orchestrator.engine.answers import AnswerLog
from orchestrator.engine.store import Store
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.specs.cluster import load_cluster

pytestmark = pytest.mark.whole

STORED = Path(__file__).parents[1] / "stored/format-1"
AN_A = SimpleNamespace(hypotheses=[["a"]], scores=[-1.0])


def test_results_and_their_report(tmp_path):
    shutil.copytree(STORED / "results", tmp_path / "stored")
    row = orchestrator.read_results(tmp_path / "stored").rows[0]
    assert orchestrator.score(row.metric, lines(row.hypotheses), lines(row.references)).value == pytest.approx(
        row.value
    )
    assert f"{row.value:.2f}" in cli("report", "stored", "--all", "--workdir", tmp_path).stdout


def test_an_exported_model():
    row = orchestrator.read_results(STORED / "results").rows[-1]
    assert orchestrator.load_model(STORED / "model").transliterate(lines(row.sources)) == lines(row.hypotheses)


def test_a_training_keeps_its_lineage(tmp_path):
    """Fails if the settings or inputs of a training or its data change, which would retrain everybody's models."""
    shutil.copy(STORED / "workdir.json", tmp_path)
    write(tmp_path / "runs/stored/.run.json", (STORED / "run.json").read_text())
    for marker in (STORED / "markers").iterdir():
        write(tmp_path / "steps" / marker.stem / "done.json", marker.read_text())
    assert "1 of 1 systems done" in cli("status", "--workdir", tmp_path).stdout
    run = Run(RunOptions(str(STORED / "recipe.yaml"), workdir=tmp_path))
    trainings = [step for step in run.steps if step.stage == "train"]
    assert [step.key for step in trainings] == ["train-62775982deff1662"] and trainings[0] not in run.pending


@pytest.fixture
def old_work(tmp_path):
    """Made by the release before revisions: the run `finished`, and `interrupted` at step 50 of 62."""
    with tarfile.open(STORED / "work.tar.xz") as packed:
        packed.extractall(tmp_path, filter="tar")
    return tmp_path


def test_an_exported_model_of_format_2(old_work):
    """It was exported from that work folder."""
    row = orchestrator.read_results(old_work / "results/finished").rows[-1]
    model = orchestrator.load_model(STORED.with_name("format-2") / "model")
    assert model.transliterate(lines(row.sources)) == lines(row.hypotheses)


def test_an_old_work_folder_loses_nothing_to_clean(old_work):
    shutil.rmtree(old_work / "results")
    assert "Every step is in use." in cli("clean", "--yes", "--workdir", old_work).stdout


@pytest.mark.parametrize("by_the_old_release", [False, True])
def test_an_old_score_does_not_outlive_its_model(old_work, monkeypatch, by_the_old_release):
    model, toolkits = old_work / "steps/train-62775982deff1662", StandInToolkits(monkeypatch)
    (model / "ctranslate2/model.bin").write_text("another model")
    if by_the_old_release:  # which trained again, and kept the earlier scores
        (model / "done.json").touch()
    else:
        shutil.rmtree(model)
    stale = lines(orchestrator.read_results(old_work / "results/finished").rows[0].hypotheses)
    monkeypatch.setattr("ctranslate2.Translator.translate_batch", lambda self, inputs, **_: [AN_A] * len(inputs))
    results = orchestrator.run(STORED / "recipe.yaml", name="finished", workdir=old_work)
    assert bool(toolkits.trained) != by_the_old_release
    assert lines(results.rows[0].hypotheses) == ["a"] * 6 != stale


def test_a_model_from_before_the_averaging_fix_stays_until_it_is_retrained(tmp_path, monkeypatch, caplog):
    with tarfile.open(STORED / "tuned-project.tar.xz") as packed:
        packed.extractall(tmp_path, filter="tar")
    toolkits, link = StandInToolkits(monkeypatch), tmp_path / "work/runs/tuned/transformer"
    old, data = link.resolve(), (link / "data").resolve()

    def notes(**options):
        results = orchestrator.run(
            tmp_path / "recipe.yaml", profile="thesis", name="tuned", workdir=tmp_path / "work", **options
        )
        assert results.rows
        return " ".join(results.details["systems"]["transformer"]["notes"]).lower()

    assert "averag" in notes() and "--retrain transformer" in caplog.text
    assert (toolkits.trained, link.resolve(), (link / "data").resolve()) == ([], old, data)
    assert "averag" not in notes(retrain="transformer") + notes()
    assert toolkits.trained == ["transformer"] and link.resolve() != old and (old / "model.pt").exists()


def test_a_chat_models_answers(tmp_path):
    shutil.copytree(STORED / "answers", tmp_path / "answers")
    question = {"endpoint": "http://localhost:8080/v1", "llm": "small", "prompt": "Translate: {text}", "request": {}}
    found = AnswerLog(Store(tmp_path), question).find(["Good morning.", "Good night."])
    assert found == {"Good morning.": ["Guten Morgen.", "stop", None]}


def test_a_cluster_file():
    assert load_cluster(STORED / "cluster.yaml").job("train").minutes == 60


def test_a_newer_format_is_refused(tmp_path):
    write(tmp_path / "workdir.json", '{"format": 99}')
    assert "Upgrade" in cli("run", "translit", "--workdir", tmp_path, fails=True).stderr
