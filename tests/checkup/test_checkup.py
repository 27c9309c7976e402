"""doctor --train."""

import re

import pytest
from helpers import cli, write
from slurm_cluster import running_cluster, slurm

from orchestrator.checkup.placement import Placement
from orchestrator.checkup.timing import estimate_trainings
from orchestrator.checkup.trials import TRIALS, run_trial
from orchestrator.checkup.workloads import thesis_trainings
from testbed.processes import processes_in

pytestmark = pytest.mark.toolkits


def test_a_trial_passes(tmp_path, toolkit_python):
    verdicts = list(run_trial(TRIALS[0], Placement(tmp_path, "none")))
    assert [(each.check, each.passed) for each in verdicts] == [("train", True), ("resume", True), ("decode", True)]
    assert not processes_in(tmp_path)


def test_a_wider_network_is_estimated_to_cost_more(tmp_path, toolkit_python):
    wanted = [("mk", "transformer-e"), ("mk", "transformer-b")]
    trainings = [next(each for each in thesis_trainings() if (each.language, each.system) == key) for key in wanted]
    narrow, wide = estimate_trainings(trainings, Placement(tmp_path, "none"))
    assert narrow.fits and wide.fits and 0 < narrow.hours < wide.hours
    assert (narrow.timings.update, narrow.timings.reason) == ("plain", "There is no GPU.")


def test_the_update_that_a_training_would_take_is_timed(tmp_path, toolkit_python, monkeypatch):
    monkeypatch.setenv("ORCHESTRATOR_UPDATE", "packed")
    training = next(each for each in thesis_trainings() if (each.language, each.system) == ("mk", "transformer-e"))
    (estimate,) = estimate_trainings([training], Placement(tmp_path, "none"))
    assert estimate.timings.update == "packed" and estimate.fits and estimate.hours > 0


@pytest.mark.slow
def test_a_sound_machine_passes_and_gets_estimates(tmp_path, toolkit_python):
    workdir = tmp_path / "my work"
    report = cli("doctor", "--train", "--gpus", "none", "--workdir", workdir).stdout
    assert re.findall(r"^(\S+) +(\w+) +pass ", report, re.M) == [
        (toolkit, check) for toolkit in ("OpenNMT-py", "ESPnet") for check in ("train", "resume", "decode")
    ]
    row = r"^(\S+) +(\S+) +([a-z -]*?|13 languages) +(?:plain +)?([\d,]+) +([\d.]+)\*? +([\d,.]+) +([\d.]+) ([MG])B"
    hours, megabytes = {}, {}
    for recipe, system, languages, updates, seconds, total, memory, unit in re.findall(row, report, re.M):
        key = recipe, system, languages.strip()
        hours[key], megabytes[key] = float(total.replace(",", "")), float(memory) * (1000 if unit == "G" else 1)
        assert abs(hours[key] - int(updates.replace(",", "")) * float(seconds) / 3600) < 0.1 < hours[key]
    assert len(hours) == 1 + 6 * 5 + 3 + 4
    large, small = ("translation", "transformer", ""), ("translit", "transformer-e", "mk be-x-old")
    assert hours[large] > 10 * hours[small]
    # 121 million weights, their gradients and Adam's two moments take 1.9 GB.
    assert megabytes[large] > megabytes[small] + 1900
    assert not list(workdir.iterdir()) and not processes_in(tmp_path)


def test_a_trainer_that_cannot_start_fails_with_its_cause(tmp_path, toolkit_python):
    script = f'#!/bin/sh\ncase "$1" in *.py) echo "CAUSE: No luck." >&2; exit 1;; esac\nexec "{toolkit_python}" "$@"\n'
    python = write(tmp_path / "python", script)
    python.chmod(0o755)
    arguments = "doctor", "--train", "--gpus", "none", "--workdir", tmp_path / "work"
    done = cli(*arguments, env={"ORCHESTRATOR_TOOLKIT_PYTHON": str(python)}, fails=True)
    assert len(re.findall(r"train +FAIL .*No luck\.", done.stdout)) == 2 and done.stdout.count("not tried") == 4
    (kept,) = (tmp_path / "work").iterdir()
    assert f"The logs are in {kept}" in done.stderr and "Estimates" not in done.stdout


@pytest.mark.slow
def test_trials_and_timing_run_as_slurm_jobs(tmp_path, toolkit_python):
    cluster = write(tmp_path / "cluster.yaml", ["train: {partition: gpu}", "prepare: {local: true}"])
    placement = Placement(tmp_path, cluster=cluster)
    smallest = [each for each in thesis_trainings() if (each.language, each.system) == ("mk", "transformer-e")]
    with running_cluster():
        verdicts = list(run_trial(TRIALS[0], placement))
        assert [verdict.passed for verdict in verdicts] == [True] * 3, verdicts
        (estimate,) = estimate_trainings(smallest, placement)
        jobs = slurm("squeue", "-h", "-t", "all", "--sort=i", "-p", "gpu", "-o", "%T %j").splitlines()
    assert jobs[0].startswith("CANCELLED") and "-train-" in jobs[0] and "-time-" in jobs[-1]
    assert estimate.fits and estimate.hours > 0
