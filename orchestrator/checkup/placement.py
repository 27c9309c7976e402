"""Where the checkup runs: the same choices that `run` takes."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Placement:
    workdir: Path
    gpus: str | None = None
    cluster: Path | None = None

    def run_options(self) -> list[str]:
        options = ["--workdir", str(self.workdir)]
        if self.gpus is not None:
            options += ["--gpus", self.gpus]
        if self.cluster:
            options += ["--cluster", str(self.cluster)]
        return options
