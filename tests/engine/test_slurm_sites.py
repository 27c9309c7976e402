"""What the test cluster cannot show, since it has neither accounting nor AMD's cards. Scripts stand in for Slurm."""

import os

import pytest
from helpers import lines, write
from stand_ins import step

from orchestrator.engine import runs
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.slurm.executor import SlurmExecutor
from orchestrator.engine.slurm.job import _granted_gpus
from orchestrator.engine.slurm.queue import QueuedJob, job_prefix
from orchestrator.engine.store import Store
from orchestrator.specs.cluster import ClusterSpec

MISFITS = """QOSMinGRES QOSMaxGRESPerJob AssocMaxGRESPerJob QOSMaxCpuPerJobLimit QOSMaxMemoryPerJob QOSMaxGRESPerNode
InvalidQOS InvalidAccount AssocMaxWallDurationPerJobLimit QOSNotAllowed AccountNotAllowed PartitionConfig"""


@pytest.mark.parametrize(
    ("reasons", "remedy"),
    [
        (MISFITS.split(), "change the cluster file"),
        (["JobHeldUser", "JobHeldAdmin", "JobHoldMaxRequeue", "launch failed requeued held"], "scontrol release 7"),
        (["None", "Priority", "Resources", "QOSMaxJobsPerUserLimit", "QOSMaxGRESPerUser", "AssocGrpGRES"], None),
    ],
)
def test_which_waiting_jobs_need_the_user(reasons, remedy):
    for job in (QueuedJob(7, "PENDING", reason) for reason in reasons):
        assert remedy in job.remedy if remedy else job.remedy is None, job


def test_a_job_on_another_cluster_is_seen_explained_and_cancelled(tmp_path, monkeypatch):
    store, training = Store(tmp_path / "work"), step("training")
    listing = f"CLUSTER: far\\nJOBID STATE NAME REASON\\n7 PENDING {job_prefix(store)}{training.key} QOSMinGRES\\n"
    scripts = {
        "sbatch": "echo Submitted batch job 7 on cluster far",
        "squeue": f"case \"$*\" in *--clusters=near,far*) printf '{listing}';; esac",
        "scancel": f"echo \"$*\" > '{tmp_path}/cancelled'",
        "srun": "",
    }
    for name, script in scripts.items():
        write(tmp_path / "bin" / name, ["#!/bin/sh", script]).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    spec = ClusterSpec(default={"sbatch": {"clusters": "near,far"}})
    store.create()
    runs.record_run(store, store.run("mine"), {"system": runs.SystemSteps([training], [training])}, [], on_cluster=True)

    def driver():
        return SlurmExecutor(store, spec.job, 5, LocalExecutor(store, [], 1, []))

    assert driver().start(training) and driver().is_active(training)
    (state,) = runs.system_states(store, "mine")
    assert state.state == "queued" and "Slurm job 7 (QOSMinGRES). Use `stop`" in state.detail
    assert runs.stop_run(store, "mine") and lines(tmp_path / "cancelled") == ["--clusters=far 7"]


@pytest.mark.parametrize(
    ("cuda", "rocm", "granted"), [("", "2,3", ["0", "1"]), ("2,3", "2,3", ["2", "3"]), ("1", "", ["1"]), ("", "", [])]
)
def test_a_job_gets_its_gpus_from_either_variable(monkeypatch, cuda, rocm, granted):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", cuda)
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", rocm)
    assert _granted_gpus() == granted
