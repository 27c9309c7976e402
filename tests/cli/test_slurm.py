"""Against a real Slurm on loopback."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import TINY_LSTM, TINY_NMT, cli, parallel_text, processes_in, read, sets, start, wait_for, write
from slurm_cluster import running_cluster, slurm
from stand_ins import attempts, schedule, step

from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.slurm import SlurmExecutor, read_queue
from orchestrator.engine.store import Store
from orchestrator.specs.cluster import ClusterSpec


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with running_cluster():
        yield


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    return Store(tmp_path / "my work")


def run(store, *targets, should_stop=lambda: False, **settings):
    spec = ClusterSpec(**settings)
    return schedule(
        store,
        targets,
        lambda steps: SlurmExecutor(store, spec.job, spec.max_jobs, LocalExecutor(store, steps, 1, [])),
        should_stop,
    )


def job_of(store, key):
    return str(wait_for(lambda: read_queue(store).get(key)).id)


def test_a_real_recipe_outlives_its_driver_a_requeue_and_a_stop(tmp_path, toolkit_python):
    file = write(
        tmp_path / "cluster.yaml",
        "default: {partition: main, setup: 'echo set up here', memory_gb: 0.5}\nprepare: {local: true}",
    )
    settings = {
        "data.train": parallel_text(tmp_path / "data", "train", 200),
        "all.steps": 1200,
        "all.checkpoint_steps": 50,
        "all.batch_size": 16,
    }
    command = [
        "run",
        "translation",
        "--only",
        "lstm",
        *sets(TINY_NMT, TINY_LSTM, settings),
        "--workdir",
        tmp_path,
        "--cluster",
        file,
    ]
    folder, store, driver = tmp_path / "runs/translation-demo/lstm", Store(tmp_path), start(*command)
    wait_for(lambda: read(folder / "progress.json").get("saved"))
    driver.kill()
    driver.communicate()
    job = job_of(store, folder.resolve().name)
    assert f"Slurm job {job}" in cli("status", "--workdir", tmp_path).stdout

    slurm("scontrol", "requeue", job)
    driver = start(*command)
    wait_for(lambda: "Loading checkpoint" in (folder / "log.txt").read_text())
    assert job_of(store, folder.resolve().name) == job
    cli("stop", "--workdir", tmp_path)
    assert "Stopped on request" in driver.communicate()[1]
    wait_for(lambda: not processes_in(tmp_path) and not slurm("squeue", "-h"))

    cli(*command)
    assert [point["step"] for point in read(folder / "done.json")["curve"]] == list(range(50, 1201, 50))
    assert len(read(tmp_path / "results/translation-demo/results.json")["rows"]) == 6
    assert sorted(Counter(slurm("squeue", "-h", "-t", "all", "-o", "%j").split()).values()) == [1, 1, 1, 2]
    assert "set up here" in next(store.slurm.glob("train-*/*_log.out")).read_text()


def test_at_the_time_limit_only_a_job_that_advances_is_requeued(store, tmp_path):
    gate = tmp_path / "gate"
    advancing, stuck = step("advancing", gate=str(gate), saves=True), step("stuck", gate=str(gate))
    with ThreadPoolExecutor() as pool:
        # A warning 60 s before a limit of 2 minutes; we send the same signal ourselves, sooner.
        running = pool.submit(run, store, advancing, stuck, default={"minutes": 2, "warning_seconds": 60})
        for each, attempt in [(stuck, 1), (advancing, 1), (advancing, 2)]:
            wait_for(lambda each=each, attempt=attempt: attempts(store, each) == attempt)
            if each is advancing:
                wait_for(lambda attempt=attempt: store.step(advancing.key).progress().get("saved") == attempt)
            slurm("scancel", "--signal=USR2", job_of(store, each.key))
        wait_for(lambda: attempts(store, advancing) == 3)
        gate.touch()
        failures = running.result()
    assert list(failures) == ["stuck"] and "too short to reach a checkpoint" in failures["stuck"]
    assert store.step(advancing.key).is_done() and attempts(store, stuck) == 1


def test_gpus_the_queue_cap_and_a_job_cancelled_while_pending(store, tmp_path):
    gate = tmp_path / "gate"
    wide = step("wide", gpu_gb=1, gpu_counts=(1, 2, 4), gate=str(gate))
    pending, capped, cpu = step("pending", gpu_gb=1), step("capped", gpu_gb=1), step("cpu")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, store, wide, pending, capped, cpu, max_jobs=2, train={"gpus": 2})
        wait_for(lambda: attempts(store, wide))
        job = job_of(store, pending.key)
        assert set(read_queue(store)) == {wide.key, pending.key}
        slurm("scancel", job)
        gate.touch()
        assert "was cancelled" in running.result()["pending"]
    assert [store.step(each.key).result()["gpus"] for each in (wide, capped, cpu)] == ["0,1", "0", ""]


def test_a_refused_job_says_why(store):
    assert "nvalid partition" in run(store, step("a"), default={"partition": "missing"})["a"]
