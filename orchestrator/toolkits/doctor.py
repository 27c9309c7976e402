"""What the machine has, with advice where something is missing."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator.engine.devices import find_gpus, usable_cores
from orchestrator.errors import OrchestratorError
from orchestrator.files import cache_folder, free_space
from orchestrator.messages import size
from orchestrator.toolkits import runtime

_ROOM_FOR_A_DEMO = 2e9


@dataclass(frozen=True)
class Finding:
    subject: str
    found: str
    advice: str = ""
    broken: bool = False


def _runtime() -> Iterator[Finding]:
    if not (runtime.is_ready() or os.environ.get(runtime.OWN_PYTHON)):
        yield Finding(
            "Runtime",
            f"not built yet ({runtime.folder()})",
            f"The first `run` builds it: about {size(runtime.expected_bytes())}. "
            "UV_TORCH_BACKEND=cpu makes it smaller.",
        )
        yield Finding(
            "Toolkits",
            ", ".join(f"{name} {runtime.pinned(name)} (pinned)" for name in (*runtime.TOOLKITS, "torch")),
        )
        return
    try:
        runtime.ensure()
        versions = runtime.installed_versions()
    except OrchestratorError as error:
        yield Finding("Runtime", f"unusable ({runtime.python()})", str(error), broken=True)
        return
    missing = [name for name, version in versions.items() if not version]
    advice = f"Delete {runtime.folder()}; the next run builds it again." if missing else ""
    yield Finding("Runtime", str(runtime.python()))
    yield Finding(
        "Toolkits",
        ", ".join(f"{name} {version or 'missing'}" for name, version in versions.items()),
        advice,
        bool(missing),
    )


def _gpus() -> Finding:
    gpus = find_gpus()
    if not gpus:
        return Finding(
            "GPUs",
            "none",
            "The demo and small profiles need none. With one, check nvidia-smi and CUDA_VISIBLE_DEVICES.",
        )
    found = ", ".join(f"{gpu.index}: {gpu.name} ({gpu.memory_gb:.0f} GB)" for gpu in gpus)
    probe = [str(runtime.python()), "-c", "import torch; assert torch.cuda.is_available()"]
    if runtime.is_ready() and subprocess.run(probe, capture_output=True).returncode:
        return Finding(
            "GPUs",
            found,
            "The runtime's torch cannot use them. Set UV_TORCH_BACKEND=auto, or update the driver.",
            True,
        )
    return Finding("GPUs", found)


def examine(workdir: Path) -> Iterator[Finding]:
    yield Finding("Python", f"{platform.python_version()} ({sys.executable})")
    yield from _runtime()
    yield Finding("Cores", str(usable_cores()))
    yield _gpus()
    yield Finding("Slurm", shutil.which("sbatch") or "not found; only --cluster needs it")
    wanted = 0 if runtime.is_ready() else runtime.expected_bytes()
    for folder, needed, setting in (
        (workdir, _ROOM_FOR_A_DEMO, "--workdir"),
        (cache_folder(), wanted, "ORCHESTRATOR_CACHE"),
    ):
        free = free_space(folder)
        advice = (
            f"About {size(needed)} are needed. Free some, or point {setting} at another disk." if free < needed else ""
        )
        yield Finding("Disk", f"{size(free)} free in {folder.absolute()}", advice, free < needed)
