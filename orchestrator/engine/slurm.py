"""Runs steps as Slurm jobs. The queue itself is the record of what was submitted."""

import hashlib
import math
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.engine import worker
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.scheduler import Outcome
from orchestrator.engine.step import Step
from orchestrator.engine.store import StepFolder, Store
from orchestrator.errors import OrchestratorError
from orchestrator.files import locked

_ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
_QUEUE_SECONDS = 2.0
_MARKER_GRACE_SECONDS = 60.0  # a network file system may show a new file this late
_EARLY_SIGNAL_SECONDS = 60  # Slurm may send its warning this much before it is due


def _too_short(minutes: int) -> str:
    return (
        f"The time limit of {minutes} min is too short to reach a checkpoint. Raise 'minutes' in the "
        "cluster file, or lower the system's checkpoint_steps."
    )


@dataclass(frozen=True)
class QueuedJob:
    id: int
    state: str

    @property
    def active(self) -> bool:
        return self.state not in _ENDED


def _job_prefix(store: Store) -> str:
    return f"mt-{hashlib.sha256(bytes(store.root)).hexdigest()[:8]}-"


def read_queue(store: Store) -> dict[str, QueuedJob]:
    """This work folder's newest job for each step key. squeue, since not every cluster has sacct."""
    query = ["squeue", f"--user={os.getuid()}", "--states=all", "--noheader", "--format=%A %T %j"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError:
        raise OrchestratorError("squeue was not found. Run this on the cluster's login node.") from None
    except subprocess.CalledProcessError as error:
        raise OrchestratorError(f"squeue failed: {error.stderr.strip()}") from None
    prefix = _job_prefix(store)
    rows = [line.split(" ", 2) for line in listing.splitlines()]
    ours = sorted((int(number), state, name) for number, state, name in rows if name.startswith(prefix))
    return {name.removeprefix(prefix): QueuedJob(number, state) for number, state, name in ours}


def cancel(store: Store, keys: Iterable[str]) -> int:
    queue = read_queue(store)
    ids = [str(queue[key].id) for key in keys if key in queue and queue[key].active]
    if ids:
        subprocess.run(["scancel", *ids], check=False)
    return len(ids)


class StepJob:
    """What runs on the node. submitit calls checkpoint() at the time limit and on preemption."""

    def __init__(self, folder: Path, cpus: int, gpus: int, minutes: int, warning_seconds: int) -> None:
        self.arguments = (folder, cpus, gpus, minutes, warning_seconds)

    def __call__(self) -> None:
        path, cpus, gpus, *_ = self.arguments
        self._folder = StepFolder(path)
        self._started, self._saved = time.monotonic(), self._folder.progress().get("saved", 0)
        granted = list(filter(None, os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")))
        self._process = worker.start(self._folder, cpus, granted[:gpus])
        # poll() rather than wait(): checkpoint() runs inside this call, and must wait too.
        while self._process.poll() is None:
            time.sleep(0.2)
        if self._process.returncode == worker.DISK_FULL:
            raise OrchestratorError(worker.explain_exit(self._folder, worker.DISK_FULL))

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        *_, minutes, warning_seconds = self.arguments
        if hasattr(self, "_process"):
            self._process.terminate()
            at_limit = time.monotonic() - self._started > 60 * minutes - warning_seconds - _EARLY_SIGNAL_SECONDS
            advanced = self._folder.is_done() or self._folder.progress().get("saved", 0) > self._saved
            if at_limit and not advanced:
                self._folder.record_failure(_too_short(minutes))
                return None
        return DelayedSubmission(StepJob(*self.arguments))


class SlurmExecutor:
    def __init__(self, store: Store, job_for: Callable[[str], Any], max_jobs: int, local: LocalExecutor) -> None:
        """job_for gives the cluster file's settings for a stage."""
        self._store, self._job_for, self._max_jobs, self._local = store, job_for, max_jobs, local
        self._queue, self._queue_read = read_queue(store), time.monotonic()
        self._saved_at_start: dict[str, int] = {}
        self._gone_since: dict[str, float] = {}
        self._refused: dict[str, str] = {}

    def _refresh(self, max_age: float) -> bool:
        """Returns whether the queue is known. A busy controller does not end a run."""
        if time.monotonic() - self._queue_read >= max_age:
            try:
                self._queue = read_queue(self._store)
            except OrchestratorError:
                return False
            finally:
                self._queue_read = time.monotonic()
        return True

    def _is_full(self) -> bool:
        return sum(job.active for job in self._queue.values()) >= self._max_jobs

    def is_active(self, step: Step) -> bool:
        job = self._queue.get(step.key)
        if job and job.active:
            self._saved_at_start[step.key] = self._store.step(step.key).progress().get("saved", 0)
        return bool(job and job.active)

    def start(self, step: Step) -> bool:
        if self._job_for(step.stage).local:
            return self._local.start(step)
        if not self._refresh(_QUEUE_SECONDS) or self._is_full():
            return False
        with locked(self._store.lock):  # another driver may be about to submit the same step
            if not self._refresh(0) or self._is_full():
                return False
            if not self.is_active(step):
                self._submit(step)
        return True

    def _submit(self, step: Step) -> None:
        import submitit

        wanted, folder = self._job_for(step.stage), self._store.step(step.key)
        folder.describe(step)
        self._saved_at_start[step.key] = folder.progress().get("saved", 0)
        gpus = max((count for count in step.gpu_counts if step.gpu_gb and count <= wanted.gpus), default=0)
        executor = submitit.SlurmExecutor(
            self._store.slurm / step.key, max_num_timeout=sys.maxsize, python=shlex.quote(sys.executable)
        )
        executor.update_parameters(
            job_name=_job_prefix(self._store) + step.key,
            partition=wanted.partition,
            account=wanted.account,
            time=wanted.minutes,
            mem=f"{math.ceil(wanted.memory_gb * 1024)}M" if wanted.memory_gb else None,
            cpus_per_task=wanted.cpus,
            gres=f"gpu:{gpus}" if gpus else None,
            signal_delay_s=wanted.warning_seconds,
            setup=wanted.setup,
            stderr_to_stdout=True,
            wckey=None,
            srun_args=[f"--cpus-per-task={wanted.cpus}"],
            additional_parameters={"requeue": True} | wanted.sbatch,
        )
        try:
            job = executor.submit(StepJob(folder.path, wanted.cpus, gpus, wanted.minutes, wanted.warning_seconds))
            self._queue[step.key] = QueuedJob(int(job.job_id), "PENDING")
        except submitit.core.utils.FailedJobError as error:
            self._refused[step.key] = f"Slurm refused the job. Check the cluster file.\n{str(error).strip()}"

    def poll(self, step: Step) -> Outcome | None:
        if step.key not in self._saved_at_start:
            return self._local.poll(step)
        if step.key in self._refused:
            return Outcome(failure=self._refused[step.key])
        self._refresh(_QUEUE_SECONDS)
        folder, job = self._store.step(step.key), self._queue.get(step.key)
        if folder.is_done():
            return Outcome()
        if job and job.active:
            return None
        state = job.state if job else "COMPLETED"
        # When Slurm ends a job, the worker may blame the signal that killed its trainer.
        if state in ("COMPLETED", "FAILED") and (failure := folder.failure_message()):
            return Outcome(failure=failure)
        if state == "COMPLETED":
            if time.monotonic() - self._gone_since.setdefault(step.key, time.monotonic()) < _MARKER_GRACE_SECONDS:
                return None
            del self._gone_since[step.key]
        return self._judge(step, state, folder.progress().get("saved", 0) > self._saved_at_start[step.key])

    def _judge(self, step: Step, state: str, advanced: bool) -> Outcome:
        """What to do about a job that ended with neither a result nor a failure of its own."""
        if state in ("PREEMPTED", "NODE_FAIL") or (advanced and state in ("TIMEOUT", "COMPLETED")):
            return Outcome(again=True)
        reasons = {
            "CANCELLED": "The Slurm job was cancelled. The same command resumes it.",
            "TIMEOUT": _too_short(self._job_for(step.stage).minutes),
            "OUT_OF_MEMORY": "The Slurm job ran out of memory. Raise 'memory_gb' in the cluster file.",
        }
        unknown = f"The Slurm job ended ({state}) before the step did. See {self._store.slurm / step.key}."
        return Outcome(failure=reasons.get(state, unknown))

    def close(self) -> None:
        """Jobs stay in the queue: the next driver attaches to them."""
        self._local.close()
