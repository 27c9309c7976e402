"""The part of a Slurm job that runs on the node."""

import os
import re
import time
from pathlib import Path
from typing import Any

from orchestrator.engine import worker
from orchestrator.engine.store import StepFolder
from orchestrator.errors import OrchestratorError

_EARLY_SIGNAL_SECONDS = 60  # Slurm may send its warning this much before it is due


def too_short(minutes: int) -> str:
    return (
        f"The time limit of {minutes} min is too short to reach a checkpoint. Raise 'minutes' in the "
        "cluster file, or lower the system's checkpoint_steps."
    )


def _granted_gpus() -> list[str]:
    """For AMD's cards Slurm may set only ROCm's variable. CUDA's then counts among the cards that this leaves."""
    cuda, rocm = (re.findall(r"[^,]+", os.environ.get(f"{name}_VISIBLE_DEVICES", "")) for name in ("CUDA", "ROCR"))
    return [str(index) for index in range(len(rocm))] if rocm and not cuda else cuda


class StepJob:
    """What runs on the node. submitit calls checkpoint() at the time limit and on preemption."""

    def __init__(self, folder: Path, cpus: int, gpus: int, minutes: int, warning_seconds: int) -> None:
        self.arguments = (folder, cpus, gpus, minutes, warning_seconds)
        # They choose the runtime and the cache, and a site may start jobs with an empty environment.
        self.variables = {name: value for name, value in os.environ.items() if name.startswith("ORCHESTRATOR_")}

    def __call__(self) -> None:
        for name, value in self.variables.items():
            os.environ.setdefault(name, value)
        path, cpus, gpus, *_ = self.arguments
        self._folder = StepFolder(path)
        self._started, self._saved = time.monotonic(), self._folder.progress().get("saved", 0)
        self._process = worker.start(self._folder, cpus, _granted_gpus()[:gpus])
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
                self._folder.record_failure(too_short(minutes))
                return None
        return DelayedSubmission(StepJob(*self.arguments))
