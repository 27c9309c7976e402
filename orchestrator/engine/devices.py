"""The cores and GPUs that this process may use."""

import os
import subprocess
from dataclasses import dataclass

from orchestrator.errors import OrchestratorError


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str  # what steps are given: CUDA and nvidia-smi may number GPUs differently
    name: str
    memory_gb: float


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _installed() -> list[Gpu]:
    query = ["nvidia-smi", "--query-gpu=index,uuid,name,memory.total", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [[cell.strip() for cell in line.split(",")] for line in listing.splitlines() if line.strip()]
    # A GPU that shares the host's memory reports no size.
    return [Gpu(row[0], row[1], row[2], int(row[3]) / 1024 if row[3].isdigit() else 16.0) for row in rows]


def find_gpus(chosen: str | None = None) -> list[Gpu]:
    """The GPUs that CUDA_VISIBLE_DEVICES allows, narrowed to the indices in chosen (--gpus)."""
    if chosen is not None and chosen.strip().lower() in ("", "none"):
        return []
    gpus = _installed()
    if (inherited := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        allowed = []
        for name in filter(None, map(str.strip, inherited.split(","))):
            allowed += [gpu for gpu in gpus if name == gpu.index or gpu.uuid.startswith(name)]
            if name.startswith("MIG-"):  # a slice, which the listing does not show
                allowed.append(Gpu(name, name, "MIG slice", 0.0))
        gpus = allowed
    if chosen is None:
        return gpus
    by_index = {gpu.index: gpu for gpu in gpus}
    wanted = dict.fromkeys(map(str.strip, chosen.split(",")))
    for index in wanted:
        if index not in by_index:
            limit = f" CUDA_VISIBLE_DEVICES is '{inherited}'." if inherited is not None else ""
            raise OrchestratorError(
                f"--gpus: GPU '{index}' is not available (available: {', '.join(by_index) or 'none'}).{limit} "
                "Leave --gpus out to use what there is."
            )
    return [by_index[index] for index in wanted]
