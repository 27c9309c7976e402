"""Against a real Slurm on loopback."""

import multiprocessing
import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import TINY_LSTM, TINY_NMT, cli, parallel_text, read, sets, start, wait_for, write
from slurm_cluster import running_cluster, slurm
from stand_ins import attempts, schedule, step

from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.slurm.executor import SlurmExecutor
from orchestrator.engine.slurm.queue import cancel, job_prefix, read_queue
from orchestrator.engine.store import Store
from orchestrator.files import write_json
from orchestrator.specs.cluster import ClusterSpec
from testbed.processes import processes_in

pytestmark = pytest.mark.whole


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with running_cluster(), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "support"))  # for the stand-in steps
        yield


@pytest.fixture
def store(tmp_path):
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


def jobs(store, field="%j", states="all"):
    """One field of squeue for each of the work folder's jobs, oldest first."""
    listing = slurm("squeue", "-h", "-t", states, "--sort=i", "-o", f"%j {field}")
    return [line.split(" ", 1)[1] for line in listing.splitlines() if line.startswith(job_prefix(store))]


def is_gone(store):
    return not jobs(store, states="pending,running,completing")


def steps_for_one_minute(store):
    gate = str(store.root / "gate")
    return step("advancing", gate=gate, saves=True), step("stuck", gate=gate)


def run_for_one_minute(store, settings):
    """Jobs with a limit of one minute, and steps that end only once the advancing one has been started again."""
    advancing, stuck = steps_for_one_minute(store)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, store, advancing, stuck, default={"minutes": 1} | settings)
        wait_for(lambda: attempts(store, advancing) > 1 or running.done(), 300)
        wait_for(lambda: not read_queue(store)[stuck.key].active or time.sleep(1))
        (store.root / "gate").touch()
        write_json(store.root / "failures.json", running.result())


@pytest.fixture(scope="module", autouse=True)
def time_limits(request, cluster, tmp_path_factory):
    """Starts the runs of the last test, so that their minutes pass beside the other tests."""
    runs = {}
    if any("really_reaches" in item.name for item in request.session.items):
        for name, settings in {"warned": {}, "killed": {"sbatch": {"signal": "CONT@1"}}}.items():
            store = Store(tmp_path_factory.mktemp(name))
            driver = multiprocessing.get_context("spawn").Process(target=run_for_one_minute, args=(store, settings))
            driver.start()
            runs[name] = store, driver
    yield runs
    for _, driver in runs.values():
        driver.kill()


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
    wait_for(lambda: not processes_in(tmp_path) and is_gone(store))

    cli(*command)
    assert [point["step"] for point in read(folder / "done.json")["curve"]] == list(range(50, 1201, 50))
    assert len(read(tmp_path / "results/translation-demo/results.json")["rows"]) == 6
    assert sorted(Counter(jobs(store)).values()) == [1, 1, 1, 1, 2]  # dev and test are decoded and scored
    assert "set up here" in next(store.slurm.glob("train-*/*_log.out")).read_text()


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


def test_a_driver_inside_an_allocation(store, monkeypatch):
    """srun refuses these variables in another job. The user's own defaults must reach sbatch all the same."""
    allocation = {"SLURM_JOB_ID": "999", "SLURM_CPU_BIND": "mask_cpu:0x0F00", "SLURM_MEM_PER_CPU": "9000"}
    allocation |= {"SLURM_MEM_PER_NODE": "9000", "SLURM_NTASKS": "7", "SRUN_CPUS_PER_TASK": "9"}
    defaults = {"SBATCH_PARTITION": "cpu", "SBATCH_JOB_NAME": "mine", "SQUEUE_PARTITION": "short"}
    first = step("first", stage="prepare")
    with monkeypatch.context() as patch:
        for name, value in (allocation | defaults).items():
            patch.setenv(name, value)
        assert run(store, step("second", first), train={"partition": "main"}) == {}
        assert (allocation | defaults).items() <= os.environ.items()
    assert jobs(store, "%P") == ["cpu", "main"]


def test_a_job_with_an_empty_environment_gets_the_drivers_choices(store, monkeypatch, tmp_path):
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "chosen"))
    waiting = step("waiting", gate=str(tmp_path / "gate"))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, store, waiting, default={"setup": "unset ORCHESTRATOR_CACHE"})
        wait_for(lambda: attempts(store, waiting))
        variables = processes_in(store.steps)[0].environ()
        (tmp_path / "gate").touch()
        assert running.result() == {} and variables["ORCHESTRATOR_CACHE"] == str(tmp_path / "chosen")


def test_only_steps_with_a_gpu_go_to_the_gpu_partition(store):
    training = step("training", gpu_gb=1)
    counting = step("counting", training)
    decoding = step("decoding", counting, stage="decode", gpu_gb=1)
    assert run(store, decoding, default={"partition": "cpu"}, train={"partition": "gpu", "gpus": 1}) == {}
    assert jobs(store, "%P") == ["gpu", "cpu", "cpu"]
    assert [store.step(each.key).result()["gpus"] for each in (training, counting, decoding)] == ["0", "", ""]


@pytest.mark.parametrize(("other", "tried"), [("missing", []), ("short", ["short"])])
def test_a_step_that_the_other_partition_will_not_run_goes_where_the_file_says(store, other, tried):
    second = step("second", step("first"))
    assert run(store, second, default={"partition": "gpu", "gpus": 1}, prepare={"partition": other}) == {}
    assert jobs(store, "%P") == [*tried, "gpu", "gpu"]


def test_a_job_that_can_never_start_is_pointed_out(store, caplog):
    run(store, step("long"), default={"partition": "short"}, should_stop=lambda: "will not start" in caplog.text)
    assert "PartitionTimeLimit" in caplog.text and cancel(store, [step("long").key]) == 1


def test_a_held_job_is_pointed_out_and_stays_where_it_is(store, caplog):
    held, settings = step("held"), {"default": {"sbatch": {"hold": True}}, "train": {"partition": "gpu", "gpus": 1}}
    run(store, held, **settings, should_stop=lambda: "will not start" in caplog.text)
    assert f"scontrol release {job_of(store, held.key)}" in caplog.text
    assert jobs(store, "%P") == ["main"] and cancel(store, [held.key]) == 1


def test_a_step_starts_once_on_a_whole_node_with_one_gpu_of_its_type(store):
    training = step("training", gpu_gb=1)
    assert run(store, training, train={"gpus": 2, "gpu_type": "a100", "sbatch": {"exclusive": True}}) == {}
    assert len(list(store.slurm.glob("*/*_log.out"))) == 1  # each task has its own
    assert jobs(store, "%b")[0].endswith("gpu:a100:1") and store.step(training.key).result()["gpus"] == "0"


def test_the_cluster_file_overrules_sbatch_variables_and_a_false_flag_is_left_out(store, monkeypatch):
    variables = {"TIMELIMIT": "3", "MEM_PER_NODE": "99", "WAIT": "1", "PARTITION": "cpu"}
    for name, value in variables.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    wanted = {"minutes": 7, "memory_gb": 0.5, "sbatch": {"exclusive": False}}
    assert run(store, step("a"), default=wanted) == {}
    assert jobs(store, "%l %m %C %P") == ["7:00 512M 1 cpu"]


def test_two_drivers_submit_a_step_once(store, tmp_path):
    shared = step("shared")
    store.create()
    drivers = [SlurmExecutor(store, ClusterSpec().job, 5, LocalExecutor(store, [], 1, [])) for _ in range(2)]
    assert all(driver.start(shared) for driver in drivers)
    assert all(wait_for(lambda driver=driver: driver.poll(shared)).failure is None for driver in drivers)
    assert len(jobs(store)) == 1


def test_a_failure_is_seen_soon_when_squeue_is_asked_only_once_a_minute(store, tmp_path, monkeypatch):
    asked = tmp_path / "asked"
    counting = write(
        tmp_path / "bin/squeue", ["#!/bin/sh", f"echo >> '{asked}'", f'exec {shutil.which("squeue")} "$@"']
    )
    counting.chmod(0o755)
    monkeypatch.setenv("PATH", f"{counting.parent}:{os.environ['PATH']}")
    store.create()
    driver = SlurmExecutor(store, ClusterSpec().job, 5, LocalExecutor(store, [], 1, []))
    driver._queue._opened -= 3600
    good, bad = step("good"), step("bad", fails=True)
    assert driver.start(good) and wait_for(lambda: driver.poll(good)).failure is None
    assert len(asked.read_text()) == 1  # when the driver started
    assert driver.start(bad)
    wait_for(store.step(bad.key).failure.exists)
    assert wait_for(lambda: driver.poll(bad), 30).failure == "It broke."


@pytest.mark.parametrize(("end", "states"), [("warned", ["COMPLETED"]), ("killed", ["TIMEOUT", "COMPLETED"])])
def test_a_job_that_really_reaches_its_time_limit_goes_on_only_if_it_advanced(time_limits, end, states):
    """Warned by Slurm, a job requeues itself. If the warning never comes, the driver submits it again."""
    store, driver = time_limits[end]
    driver.join(400)
    advancing, stuck = steps_for_one_minute(store)
    failures = read(store.root / "failures.json")
    assert list(failures) == ["stuck"] and "1 min is too short to reach a checkpoint" in failures["stuck"]
    assert store.step(advancing.key).is_done() and (attempts(store, advancing), attempts(store, stuck)) == (2, 1)
    wait_for(lambda: is_gone(store))
    assert [job.split()[1] for job in jobs(store, "%j %T") if advancing.key in job] == states
