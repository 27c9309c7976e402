"""Runs one kernel on each GPU. torch reports a GPU as available even if it has no code for it."""

import os
import subprocess
from collections.abc import Sequence

from orchestrator.engine.devices import Gpu, find_gpus
from orchestrator.errors import OrchestratorError
from orchestrator.toolkits import runtime
from orchestrator.toolkits.machine.torch_builds import describe, fitting, why_none_fits

_KERNEL = """
import sys, torch
try:
    for index in range(int(sys.argv[1])):
        print(index, flush=True)
        assert (torch.ones(8, device=f"cuda:{index}") * 2).sum().item() == 16, "the result is wrong"
except Exception as error:
    sys.exit((str(error).strip() or repr(error)).splitlines()[0])
"""
_PATIENCE_SECONDS = 600  # torch is slow to import from a cold network file system


def _remedy(gpus: Sequence[Gpu]) -> str:
    suitable = fitting(gpus)
    if not suitable:
        return why_none_fits(gpus)
    if os.environ.get(runtime.OWN_PYTHON):
        return f"Install torch's {suitable[0]} build in {runtime.OWN_PYTHON}, or unset that variable."
    if runtime.build() not in suitable:
        return (
            f"It needs the {suitable[0]} build: write 'torch: {suitable[0]}' in the cluster file, "
            f"or set {runtime.NAMED_BUILD}={suitable[0]}."
        )
    return "That build should fit. Check with nvidia-smi that the GPU is healthy and free, or leave it out with --gpus."


def check_gpus(gpus: Sequence[Gpu] | None = None) -> None:
    """Raise, with the remedy, unless the runtime computes on each GPU. The default is all that are visible."""
    gpus = find_gpus() if gpus is None else gpus
    if not gpus:
        return
    if not (fitting(gpus) or runtime.is_ready()):  # spare a download that cannot help
        raise OrchestratorError(why_none_fits(gpus))
    runtime.ensure()
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ",".join(gpu.uuid for gpu in gpus)}
    if not os.environ.get(runtime.OWN_PYTHON):
        environment.pop("PYTHONPATH", None)
    command = [str(runtime.python()), "-c", _KERNEL, str(len(gpus))]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=_PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        raise OrchestratorError("A test kernel did not return. Check the GPUs with nvidia-smi.") from None
    if done.returncode:
        reached = done.stdout.split()
        gpu = gpus[int(reached[-1]) if reached and reached[-1].isdigit() else 0]
        cause = done.stderr.strip().rpartition("\n")[2].rstrip(".") or f"exit status {done.returncode}"
        torch = "The toolkits' torch" if os.environ.get(runtime.OWN_PYTHON) else f"torch's {runtime.build()} build"
        raise OrchestratorError(f"{torch} cannot compute on GPU {gpu.index}, {describe(gpu)}: {cause}. {_remedy(gpus)}")
