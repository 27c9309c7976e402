"""A cluster file: what each kind of step asks of Slurm."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from orchestrator.specs.base import Spec, validate
from orchestrator.specs.yaml_files import read_yaml


class JobSpec(Spec):
    local: bool = False
    partition: str | None = None
    account: str | None = None
    minutes: PositiveInt = 240
    memory_gb: PositiveFloat | None = None
    cpus: PositiveInt = 1
    gpus: NonNegativeInt = 0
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
        if torch is not None and not re.fullmatch(r"cpu|cu\d{3}|rocm\d+(\.\d+)+", torch):
            raise ValueError(f"'torch' is {torch!r}. Name a build of torch, such as cpu, cu126, cu128 or cu130.")
        return torch

    def job(self, stage: str) -> JobSpec:
        return self.default.model_copy(update=getattr(self, stage).model_dump(exclude_unset=True))


def load_cluster(path: Path) -> ClusterSpec:
    return validate(ClusterSpec, read_yaml(path), str(path))
