"""A cluster file: what each kind of step asks of Slurm."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from orchestrator.specs.base import Spec, validate
from orchestrator.specs.yaml_files import read_yaml

# sbatch options that, beside a request for GPUs, choose the nodes that have them.
_CHOOSES_NODES = re.compile(r"constraint|gres.*|gpus.*|.*per.gpu|nodelist|partition|qos|reservation")


class JobSpec(Spec):
    local: bool = False
    partition: str | None = None
    account: str | None = None
    minutes: PositiveInt = 240
    memory_gb: PositiveFloat | None = None
    cpus: PositiveInt = 1
    gpus: NonNegativeInt = 0
    gpu_type: str | None = None
    warning_seconds: PositiveInt = 90
    setup: list[str] = Field(default_factory=list)
    sbatch: dict[str, str | bool] = Field(default_factory=dict)

    @field_validator("setup", mode="before")
    @classmethod
    def _one_line_or_many(cls, setup: Any) -> Any:
        return setup.splitlines() if isinstance(setup, str) else setup


class ClusterSpec(Spec):
    format: Literal[1] = 1
    max_jobs: PositiveInt = 20
    torch: str | None = None  # the build for the compute nodes: a login node has no GPU to choose it by
    default: JobSpec = JobSpec()
    prepare: JobSpec = JobSpec()
    train: JobSpec = JobSpec()
    decode: JobSpec = JobSpec()
    score: JobSpec = JobSpec()

    @field_validator("torch")
    @classmethod
    def _names_a_build(cls, torch: str | None) -> str | None:
        if torch is not None and not re.fullmatch(r"default|cpu|cu\d{3}|rocm\d+(\.\d+)+", torch):
            raise ValueError(f"'torch' is {torch!r}. Name a build of torch, such as cpu, cu126, cu128 or cu130.")
        return torch

    def job(self, stage: str, uses_gpu: bool = True) -> JobSpec:
        """The settings for a step of this stage.

        Many sites refuse a job without a GPU on a GPU partition. So where the stage is set up for GPUs, a step
        that uses none keeps the stage's resources, but runs where the file's other steps without a GPU do.
        """
        job = self.default.model_copy(update=getattr(self, stage).model_dump(exclude_unset=True))
        if uses_gpu or not self._is_placed_for_gpus(stage):
            return job
        places = [self.job(other) for other in ("default", "prepare", "score") if not self._is_placed_for_gpus(other)]
        named = [place for place in places if place.partition]
        if place := next(iter(named or places), None):
            return job.model_copy(update=place.model_dump(include={"partition", "account", "sbatch"}))
        sbatch = {name: value for name, value in job.sbatch.items() if not _CHOOSES_NODES.fullmatch(name)}
        return job.model_copy(update={"partition": None, "sbatch": sbatch})

    def _is_placed_for_gpus(self, stage: str) -> bool:
        own: JobSpec = getattr(self, stage)
        if own.gpus or (stage in ("train", "decode") and self.job(stage).gpus):
            return True
        return not own.partition and self.default.gpus > 0


def load_cluster(path: Path) -> ClusterSpec:
    return validate(ClusterSpec, read_yaml(path), str(path))
