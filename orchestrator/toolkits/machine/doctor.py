"""What the machine has, with advice where something is missing."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator import __version__
from orchestrator.engine.devices import Gpu, find_gpus, usable_cores
from orchestrator.errors import OrchestratorError
from orchestrator.files import cache_folder, free_space
from orchestrator.messages import size
from orchestrator.specs.cluster import load_cluster
from orchestrator.toolkits import runtime
from orchestrator.toolkits.machine.gpu_check import check_gpus
from orchestrator.toolkits.machine.torch_builds import fitting, why_none_fits

_ROOM_FOR_A_DEMO = 2e9


@dataclass(frozen=True)
class Finding:
    subject: str
    found: str
    advice: str = ""
    broken: bool = False


def _runtime(build: bool) -> Iterator[Finding]:
    if not (build or runtime.is_ready() or os.environ.get(runtime.OWN_PYTHON)):
        room = size(runtime.expected_bytes())
        advice = f"The first `run` builds it, with torch's {runtime.build()} build: about {room}."
        yield Finding("Runtime", f"not built yet ({runtime.folder()})", advice)
        pins = (f"{name} {runtime.pinned(name)} (pinned)" for name in (*runtime.TOOLKITS, "torch"))
        yield Finding("Toolkits", ", ".join(pins))
        return
    try:
        runtime.ensure()
        versions = runtime.installed_versions()
    except OrchestratorError as error:
        yield Finding("Runtime", f"unusable ({runtime.python()})", str(error), broken=True)
        return
    origin = runtime.OWN_PYTHON if os.environ.get(runtime.OWN_PYTHON) else f"torch's {runtime.build()} build"
    yield Finding("Runtime", f"{runtime.python()} ({origin})")
    advice = "" if all(versions.values()) else f"Delete {runtime.folder()}; the next run builds it again."
    installed = ", ".join(f"{name} {found or 'missing'}" for name, found in versions.items())
    yield Finding("Toolkits", installed, advice, broken=bool(advice))


def _gpus(gpus: list[Gpu]) -> Iterator[Finding]:
    if not gpus:
        advice = "The demo and small profiles need none. With one, check nvidia-smi and CUDA_VISIBLE_DEVICES."
        yield Finding("GPUs", "none", advice)
        return
    for gpu in gpus:
        facts = f"driver {gpu.driver or 'unknown'}, compute capability {gpu.capability or 'unknown'}"
        yield Finding("GPUs", f"{gpu.index}: {gpu.name} ({gpu.memory_gb:.0f} GB), {facts}")
    if not runtime.is_ready():
        if not fitting(gpus):
            yield Finding("Kernel", "cannot run", why_none_fits(gpus), broken=True)
        return
    try:
        check_gpus(gpus)
        yield Finding("Kernel", "runs on each GPU")
    except OrchestratorError as error:
        yield Finding("Kernel", "fails", str(error), broken=True)
    if runtime.load_cuda_libraries():
        yield Finding("cuBLAS 12", "found, for CTranslate2")
    else:
        advice = "Transformers and Whisper will decode on the CPU. Install this package's `gpu` extra."
        yield Finding("cuBLAS 12", "not found", advice)


def _slurm(needed: bool) -> Finding:
    if sbatch := shutil.which("sbatch"):
        return Finding("Slurm", sbatch)
    if needed:
        return Finding("Slurm", "not found", "Run this on the cluster's login node.", broken=True)
    return Finding("Slurm", "not found; only --cluster needs it")


def _disk(folder: Path, needed: float, setting: str) -> Finding:
    free = free_space(folder)
    advice = f"About {size(needed)} are needed. Free some, or point {setting} at another disk." if free < needed else ""
    return Finding("Disk", f"{size(free)} free in {folder.absolute()}", advice, broken=bool(advice))


def examine(
    workdir: Path, chosen_gpus: str | None = None, cluster_file: Path | None = None, build: bool = False
) -> Iterator[Finding]:
    """The findings for a run with these options. With build, a missing runtime is built."""
    cluster = load_cluster(cluster_file) if cluster_file else None
    gpus = [] if cluster else find_gpus(chosen_gpus)
    runtime.select(cluster.torch if cluster else None, bool(cluster), gpus)
    yield Finding("Package", f"mt-orchestrator {__version__} on {platform.platform()}")
    yield Finding("Python", f"{platform.python_version()} ({sys.executable})")
    yield from _runtime(build and bool(fitting(gpus)))
    yield Finding("Cores", str(usable_cores()))
    if cluster:
        yield Finding("GPUs", "those of the cluster's nodes, which only --train tries")
    else:
        yield from _gpus(gpus)
    yield _slurm(needed=bool(cluster))
    yield _disk(workdir, _ROOM_FOR_A_DEMO, "--workdir")
    yield _disk(cache_folder(), 0 if runtime.is_ready() else runtime.expected_bytes(), "ORCHESTRATOR_CACHE")
