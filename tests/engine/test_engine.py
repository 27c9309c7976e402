import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import wait_for, write
from stand_ins import attempts, schedule, step

from orchestrator import OrchestratorError
from orchestrator.engine.devices import find_gpus, usable_cores
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "support"))
    return Store(tmp_path)


@pytest.fixture
def four_gpus(tmp_path, monkeypatch):
    rows = "".join(f"echo '{index}, GPU-{index}, Stand-in, 16384'\n" for index in range(4))
    write(tmp_path / "bin/nvidia-smi", f"#!/bin/sh\n{rows}").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def run(store, *targets, jobs=2, gpus=()):
    return schedule(store, targets, lambda steps: LocalExecutor(store, steps, jobs, list(gpus)))


def result(store, each):
    return store.step(each.key).result()


def test_only_kind_settings_and_inputs_are_hashed():
    one = step("a", step("data"))
    assert replace(one, label="x", context={"path": "/y"}, gpu_counts=(4,), cost=3).key == one.key
    assert len({one.key, step("a", step("data", seconds=1)).key, step("a", step("data"), seconds=1).key}) == 3


def test_order_jobs_and_cores(store):
    data = step("data", stage="prepare")
    models = [step(name, data, seconds=0.3) for name in "abcd"]
    assert run(store, *models) == {}
    spans = [result(store, each)["span"] for each in models]
    assert result(store, data)["span"][1] <= min(start for start, _ in spans)
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= 2
    assert result(store, models[0])["threads"] == max(1, min(16, usable_cores() // 2))


def test_independent_steps_outlive_a_failure(store):
    broken, fine = step("broken", fails=True), step("fine")
    after = step("after", broken)
    assert run(store, after, fine, jobs=1) == {"broken": "It broke."}
    assert [store.step(each.key).is_done() for each in (broken, after, fine)] == [False, False, True]


def test_bad_data_stops_all_training(store):
    model = step("model")
    assert run(store, step("data", stage="prepare", fails=True), model) == {"data": "It broke."}
    assert attempts(store, model) == 0


def test_a_second_run_waits_for_the_first(store, tmp_path):
    shared = step("shared", gate=str(tmp_path / "gate"))
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(run, store, step(name, shared)) for name in "ab"]
        wait_for(lambda: attempts(store, shared))
        runs.append(pool.submit(run, store, shared))
        (tmp_path / "gate").touch()
        assert [each.result() for each in runs] == [{}] * 3
    assert attempts(store, shared) == 1


def test_which_gpus_are_used(four_gpus, monkeypatch):
    assert [gpu.index for gpu in find_gpus()] == list("0123")
    assert find_gpus("none") == []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,GPU-1")
    assert [gpu.index for gpu in find_gpus()] == ["3", "1"]
    assert [gpu.uuid for gpu in find_gpus("1")] == ["GPU-1"]
    with pytest.raises(OrchestratorError, match="GPU '0' is not available"):
        find_gpus("0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert find_gpus() == []


@pytest.mark.parametrize(
    ("names", "visible"),
    [("0,-1,1", "0"), ("2,7,1", "2"), ("1,,0", "1"), ("0,0", ""), ("0,GPU-0", ""), ("GPU-", ""), ("NoDevFiles", "")],
)
def test_invalid_and_repeated_gpus_follow_cudas_rule(four_gpus, monkeypatch, names, visible):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", names)
    assert [gpu.index for gpu in find_gpus()] == list(visible)


def test_small_models_share_a_gpu_and_large_ones_wait(store, four_gpus, tmp_path):
    gate = str(tmp_path / "gate")
    small = [step(f"small{n}", gpu_gb=3, gate=gate) for n in range(3)]
    large, cpu = step("large", gpu_gb=12), step("cpu")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, store, *small, large, cpu, jobs=8, gpus=find_gpus("2"))
        wait_for(lambda: all(attempts(store, each) for each in [*small, cpu]))
        assert attempts(store, large) == 0
        Path(gate).touch()
        running.result()
    assert [result(store, each)["gpus"] for each in (*small, large, cpu)] == ["GPU-2"] * 4 + [""]


def test_a_transformer_takes_the_gpus_that_others_do_not_need(store, four_gpus):
    wide, other, alone = (
        step(name, gpu_gb=12, gpu_counts=counts) for name, counts in [("a", (1, 2, 4)), ("b", (1,)), ("c", (1, 2, 4))]
    )
    run(store, wide, other, gpus=find_gpus())
    run(store, alone, gpus=find_gpus())
    assert [result(store, each)["gpus"] for each in (wide, other, alone)] == [
        "GPU-0,GPU-1",
        "GPU-2",
        "GPU-0,GPU-1,GPU-2,GPU-3",
    ]
