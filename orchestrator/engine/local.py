"""Runs steps on this machine, sharing out its cores and GPUs."""

import subprocess
from dataclasses import dataclass

from orchestrator.engine import worker
from orchestrator.engine.devices import Gpu, usable_cores
from orchestrator.engine.scheduler import Outcome
from orchestrator.engine.step import Step
from orchestrator.engine.store import Store

MAX_STEPS_PER_GPU = 4
MAX_THREADS = 16  # beyond this, these models get slower


@dataclass(frozen=True)
class _Running:
    step: Step
    process: "subprocess.Popen[bytes]"
    gpus: list[Gpu]


class LocalExecutor:
    def __init__(self, store: Store, steps: list[Step], jobs: int | None, gpus: list[Gpu]) -> None:
        self._store, self._gpus = store, gpus
        self._running: dict[str, _Running] = {}
        self._trainings = {step.key for step in steps if step.stage == "train"}
        self.jobs = jobs or usable_cores()
        # Fixed for the whole run, so that the same command gives the same numbers.
        heavy = len(self._trainings) or sum(step.stage == "decode" for step in steps)
        self.threads = max(1, min(MAX_THREADS, usable_cores() // max(1, min(self.jobs, heavy))))

    def _place(self, step: Step) -> list[Gpu] | None:
        """The GPUs for a step, or None if it must wait for some."""
        if not (step.gpu_gb and self._gpus):
            return []
        tenants = {gpu: [run for run in self._running.values() if gpu in run.gpus] for gpu in self._gpus}
        idle = [gpu for gpu in self._gpus if not tenants[gpu]]
        if idle:
            # Several GPUs only when that leaves one for each training still to start.
            spare = max(1, len(idle) - len(self._trainings - {step.key}))
            return idle[: max(count for count in step.gpu_counts if count <= spare)]
        roomy = [
            gpu
            for gpu, runs in tenants.items()
            if len(runs) < MAX_STEPS_PER_GPU
            and all(len(run.gpus) == 1 for run in runs)
            and sum(run.step.gpu_gb for run in runs) + step.gpu_gb <= 0.8 * gpu.memory_gb
        ]
        return [min(roomy, key=lambda gpu: len(tenants[gpu]))] if roomy else None

    def is_active(self, step: Step) -> bool:
        return False

    def start(self, step: Step) -> bool:
        gpus = self._place(step) if len(self._running) < self.jobs else None
        if gpus is None:
            return False
        folder = self._store.step(step.key)
        folder.describe(step)
        self._trainings.discard(step.key)
        process = worker.start(folder, self.threads, [gpu.uuid for gpu in gpus])
        self._running[step.key] = _Running(step, process, gpus)
        return True

    def poll(self, step: Step) -> Outcome | None:
        process = self._running[step.key].process
        if process.poll() is None:
            return None
        worker.stop(self._running.pop(step.key).process)
        folder = self._store.step(step.key)
        return Outcome() if folder.is_done() else Outcome(failure=worker.explain_exit(folder, process.returncode))

    def close(self) -> None:
        for run in self._running.values():
            worker.stop(run.process)
        self._running.clear()
