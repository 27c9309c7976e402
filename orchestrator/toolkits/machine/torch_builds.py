"""Which build of the pinned torch runs on which driver and card."""

from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.engine.devices import Gpu

DEFAULT = "default"  # the package index's own build, which on Linux is for CUDA 13
CPU = "cpu"


@dataclass(frozen=True)
class CudaBuild:
    name: str
    oldest_driver: int
    oldest_card: float  # compute capability
    newest_card: float

    def runs_on(self, gpu: Gpu) -> bool:
        """What nvidia-smi does not report is taken to fit; the kernel check has the last word."""
        driver_fits = gpu.driver is None or gpu.driver >= self.oldest_driver
        return driver_fits and (gpu.capability is None or self.oldest_card <= gpu.capability <= self.newest_card)


# In order of preference. These limits are torch 2.11's: revise them with its pin.
CUDA_BUILDS = (
    CudaBuild(DEFAULT, 580, 7.5, float("inf")),
    CudaBuild("cu126", 525, 5.0, 9.0),
    CudaBuild("cu128", 525, 7.5, 12.1),
)


def fitting(gpus: Sequence[Gpu]) -> list[str]:
    """The builds that run on all of these GPUs, best first."""
    return [build.name for build in CUDA_BUILDS if all(map(build.runs_on, gpus))]


def describe(gpu: Gpu) -> str:
    return f"{gpu.name} (driver {gpu.driver or 'unknown'}, compute capability {gpu.capability or 'unknown'})"


def why_none_fits(gpus: Sequence[Gpu]) -> str:
    """The cause and the remedy, for GPUs that have no build in common."""
    oldest_driver = min(build.oldest_driver for build in CUDA_BUILDS)
    for gpu in gpus:
        if gpu.driver is not None and gpu.driver < oldest_driver:
            return (
                f"No build of torch runs on {describe(gpu)}. "
                f"Update the driver to {oldest_driver} or later, or pass --gpus none."
            )
        if not fitting([gpu]):
            return f"No build of torch runs on {describe(gpu)}. Leave it out with --gpus, or pass --gpus none."
    cards = " and ".join(dict.fromkeys(map(describe, gpus)))
    return f"No one build of torch runs on {cards}. Choose cards of one kind with --gpus."
