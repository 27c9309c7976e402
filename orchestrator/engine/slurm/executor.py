"""Runs steps as Slurm jobs. The queue itself is the record of what was submitted."""

import math
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.scheduler import Outcome
from orchestrator.engine.slurm.job import StepJob, too_short
from orchestrator.engine.slurm.queue import QueuedJob, QueueView, job_prefix
from orchestrator.engine.step import Step
from orchestrator.engine.store import Store
from orchestrator.files import locked
from orchestrator.messages import log

_LOOK_SECONDS = 0.5  # between looks at a step's folder, which lies on a shared file system
_MARKER_GRACE_SECONDS = 60.0  # a network file system may show a new file this late
_OF_AN_ALLOCATION = (
    *("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_", "PMI_", "PMIX_"),
    *("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"),
)
_OF_THE_SITE = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT")
# The SBATCH_* variables that overrule or contradict an option, besides the one of its own name.
_RIVALS = {
    "time": ["TIMELIMIT"],
    "mem": ["MEM_PER_NODE", "MEM_PER_CPU", "MEM_PER_GPU"],
    "mem_per_cpu": ["MEM_PER_NODE", "MEM_PER_GPU"],
    "mem_per_gpu": ["MEM_PER_NODE", "MEM_PER_CPU"],
    "cpus_per_task": ["CPUS_PER_GPU"],
    "gres": ["GPUS", "GPUS_PER_NODE", "GPUS_PER_SOCKET", "GPUS_PER_TASK"],
    "requeue": ["NO_REQUEUE"],
}
_SET_BY_SUBMITIT = ("signal", "output", "error", "open_mode", "array_inx", "wait")  # the last two by leaving them out


def _sbatch_options(wanted: Any, gpus: int) -> dict[str, Any]:
    options = {
        "partition": wanted.partition,
        "account": wanted.account,
        "time": wanted.minutes,
        "mem": wanted.memory_gb and f"{math.ceil(wanted.memory_gb * 1024)}M",
        "cpus_per_task": wanted.cpus,
        "gres": gpus and ":".join(filter(None, ["gpu", wanted.gpu_type, str(gpus)])),
        "requeue": True,
    }
    own = {name.replace("-", "_"): value for name, value in wanted.sbatch.items()}
    return {name: value for name, value in (options | own).items() if value}  # a flag that is false is left out


@contextmanager
def _outside_any_allocation(options: Iterable[str]) -> Iterator[None]:
    """Hide the variables of the allocation that the driver may be in: srun would take them for the new job's.

    SBATCH_* variables are the user's defaults and stay, except where they would overrule the options in the script.
    """
    names = [name for name in os.environ if name.startswith(_OF_AN_ALLOCATION) and not name.startswith(_OF_THE_SITE)]
    for option in (*options, *_SET_BY_SUBMITIT):
        names += [f"SBATCH_{name}" for name in (option.upper(), *_RIVALS.get(option, []))]
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


@dataclass
class _Watch:
    """What the driver has seen of a step that Slurm has."""

    saved_at_start: int
    other_place: Any | None  # its settings, if they are not its stage's
    refusal: str | None = None
    looked: float = 0.0
    has_run: bool = False
    warned: bool = False
    ending_since: float | None = None  # when its worker was first seen to have failed or gone
    gone_since: float | None = None  # when its job was first seen to have left no result


class SlurmExecutor:
    def __init__(self, store: Store, job_for: Callable[..., Any], max_jobs: int, local: LocalExecutor) -> None:
        """job_for(stage, uses_gpu=True) gives the cluster file's settings for a step."""
        self._store, self._job_for, self._max_jobs, self._local = store, job_for, max_jobs, local
        self._queue = QueueView(store)
        self._watches: dict[str, _Watch] = {}
        self._finished_since: dict[str, float] = {}
        self._unwelcome: list[Any] = []  # settings that we chose for steps without a GPU, and the site refused

    def _gpus(self, step: Step) -> int:
        allowed = self._job_for(step.stage).gpus
        return max((count for count in step.gpu_counts if step.gpu_gb and count <= allowed), default=0)

    def _other_place(self, step: Step) -> Any | None:
        """Settings that keep a step without a GPU off its stage's GPU partition, unless they were refused."""
        wanted = self._job_for(step.stage, uses_gpu=self._gpus(step) > 0)
        return None if wanted in (self._job_for(step.stage), *self._unwelcome) else wanted

    def _is_full(self) -> bool:
        return sum(job.active for job in self._queue.jobs.values()) >= self._max_jobs

    def _watch(self, step: Step) -> _Watch:
        saved = self._store.step(step.key).progress().get("saved", 0)
        self._watches[step.key] = _Watch(saved, self._other_place(step))
        return self._watches[step.key]

    def is_active(self, step: Step) -> bool:
        if self._is_queued(step.key):
            self._watch(step)
        return self._is_queued(step.key)

    def start(self, step: Step) -> bool:
        if self._job_for(step.stage).local:
            return self._local.start(step)
        if self._is_full():  # the job of a finished step is about to make room
            finished = (since for key, since in self._finished_since.items() if self._is_queued(key))
            self._queue.refresh(max(finished, default=None))
            if self._is_full():
                return False
        with locked(self._store.lock):  # another driver may be about to submit the same step
            if not self._queue.knows_every_job() or self._is_full():
                return False
            if not self.is_active(step):
                self._place(step)
        return True

    def _is_queued(self, key: str) -> bool:
        return key in self._queue.jobs and self._queue.jobs[key].active

    def _place(self, step: Step) -> None:
        self._store.step(step.key).describe(step)
        watch = self._watch(step)
        self._queue.announce_submission()
        if watch.other_place:
            if self._submit(step, watch.other_place) is None:
                return
            self._unwelcome.append(watch.other_place)
            watch.other_place = None
        if reason := self._submit(step, self._job_for(step.stage)):
            hint = "" if self._gpus(step) else " This step uses no GPU: `prepare` names the partition for such steps."
            watch.refusal = f"Slurm refused the job. Check the cluster file.{hint}\n{reason}"

    def _submit(self, step: Step, wanted: Any) -> str | None:
        """Returns what sbatch said, if it refused the job."""
        import submitit

        gpus, folder = self._gpus(step), self._store.step(step.key)
        # A warning that is due at once would end the job before it has begun.
        warning_seconds = min(wanted.warning_seconds, 60 * wanted.minutes // 4)
        executor = submitit.SlurmExecutor(
            self._store.slurm / step.key, max_num_timeout=sys.maxsize, python=shlex.quote(sys.executable)
        )
        options = _sbatch_options(wanted, gpus) | {"job_name": job_prefix(self._store) + step.key}
        executor.update_parameters(
            signal_delay_s=warning_seconds,
            setup=wanted.setup,
            stderr_to_stdout=True,
            wckey=None,
            # Otherwise srun starts as many tasks as fit, where a job is given whole cores or a whole node.
            srun_args=["--ntasks=1", f"--cpus-per-task={wanted.cpus}"],
            additional_parameters=options,
        )
        clusters = options.get("clusters") or os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS")
        if clusters:
            self._queue.include(clusters)
        try:
            with _outside_any_allocation(options):
                job = executor.submit(StepJob(folder.path, wanted.cpus, gpus, wanted.minutes, warning_seconds))
        except submitit.core.utils.FailedJobError as error:
            return str(error).strip() or "sbatch gave no reason."
        self._queue.jobs[step.key] = QueuedJob(int(job.job_id), "PENDING")
        return None

    def poll(self, step: Step) -> Outcome | None:
        """A result is seen in the step's folder. The queue is needed only to learn why there is none."""
        watch, now = self._watches.get(step.key), time.monotonic()
        if watch is None:
            return self._local.poll(step)
        if watch.refusal:
            return Outcome(failure=watch.refusal)
        if now - watch.looked < _LOOK_SECONDS:
            return None
        watch.looked, folder = now, self._store.step(step.key)
        running = folder.is_running()
        if folder.is_done():
            self._finished_since[step.key] = now
            return Outcome()
        if running:
            watch.has_run, watch.ending_since = True, None
        elif watch.ending_since is None and (watch.has_run or folder.failure.exists()):
            watch.ending_since = now
        self._queue.refresh(watch.ending_since)
        job = self._queue.jobs.get(step.key)
        if job and job.does_not_fit and watch.other_place:
            self._unwelcome.append(watch.other_place)
            self._queue.withdraw(step.key)
            return Outcome(again=True)
        if job and job.remedy and not watch.warned:
            watch.warned = True
            log.warning(f"Slurm will not start job {job.id} ({step.label}) as it is: {job.reason}. {job.remedy}")
        if job and job.active:
            return None
        return Outcome() if folder.is_done() else self._ended(step, watch, job.state if job else "COMPLETED")

    def _ended(self, step: Step, watch: _Watch, state: str) -> Outcome | None:
        """What to do about a job that left no result."""
        folder = self._store.step(step.key)
        # When Slurm ends a job, the worker may blame the signal that killed its trainer.
        if state in ("COMPLETED", "FAILED") and (failure := folder.failure_message()):
            return Outcome(failure=failure)
        if state == "COMPLETED":
            watch.gone_since = watch.gone_since or time.monotonic()
            if time.monotonic() - watch.gone_since < _MARKER_GRACE_SECONDS:
                return None
        advanced = folder.progress().get("saved", 0) > watch.saved_at_start
        if state in ("PREEMPTED", "NODE_FAIL") or (advanced and state in ("TIMEOUT", "COMPLETED")):
            return Outcome(again=True)
        reasons = {
            "CANCELLED": "The Slurm job was cancelled. The same command resumes it.",
            "TIMEOUT": too_short(self._job_for(step.stage).minutes),
            "OUT_OF_MEMORY": "The Slurm job ran out of memory. Raise 'memory_gb' in the cluster file.",
        }
        unknown = f"The Slurm job ended ({state}) before the step did. See {self._store.slurm / step.key}."
        return Outcome(failure=reasons.get(state, unknown))

    def close(self) -> None:
        """Jobs stay in the queue: the next driver attaches to them."""
        self._local.close()
