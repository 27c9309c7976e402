"""The cores and GPUs that this process may use."""

import os
import subprocess
from dataclasses import dataclass

from orchestrator.errors import OrchestratorError
from orchestrator.messages import log


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str  # what steps are given: CUDA and nvidia-smi may number GPUs differently
    name: str
    memory_gb: float
    driver: int | None = None  # the major version
    capability: float | None = None  # CUDA's compute capability, such as 7.5


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _query(fields: str) -> list[list[str]]:
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return [[cell.strip() for cell in line.split(",")] for line in listing.splitlines() if line.strip()]


def _gpu(index: str, uuid: str, name: str, mebibytes: str, driver: str = "", capability: str = "") -> Gpu:
    major = driver.partition(".")[0]
    return Gpu(
        index,
        uuid,
        name,
        int(mebibytes) / 1024 if mebibytes.isdigit() else 16.0,  # one that shares the host's memory reports no size
        int(major) if major.isdigit() else None,
        float(capability) if capability.replace(".", "", 1).isdigit() else None,
    )


def _installed() -> list[Gpu]:
    fields = "index,uuid,name,memory.total,driver_version"
    # An old driver refuses the whole query for the one field that it does not know.
    return [_gpu(*row) for row in _query(f"{fields},compute_cap") or _query(fields)]


def _visible(gpus: list[Gpu], names: str) -> list[Gpu]:
    """CUDA reads its variable up to the first entry that names no GPU, and shows none if an entry is repeated."""
    visible = []
    for name in map(str.strip, names.split(",")):
        named = [gpu for gpu in gpus if name == gpu.index or (name.startswith("GPU-") and gpu.uuid.startswith(name))]
        if name.startswith("MIG-"):  # a slice, which the listing does not show
            named = [Gpu(name, name, "MIG slice", 0.0, gpus[0].driver if gpus else None)]
        if len(named) != 1:
            break
        if named[0] in visible:
            log.warning(f"CUDA_VISIBLE_DEVICES is '{names}'. It names a GPU twice, so CUDA shows none.")
            return []
        visible += named
    return visible


def find_gpus(chosen: str | None = None) -> list[Gpu]:
    """The GPUs that CUDA_VISIBLE_DEVICES allows, narrowed to the indices in chosen (--gpus)."""
    if chosen is not None and chosen.strip().lower() in ("", "none"):
        return []
    gpus = _installed()
    if (inherited := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        gpus = _visible(gpus, inherited)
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
