"""The step in which ESPnet trains a recognizer or a language model."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.files import read_json
from orchestrator.migrations.trainings import FIRST_ESPNET
from orchestrator.specs.espnet import AsrSpec, LmSpec
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.versions import toolkit_versions

_CPU_FLOPS = 2e10  # roughly what one thread reaches in these trainings
ESPNET_CHANGES = (
    "A language model's batch is split when one very long line would make it huge, "
    "and speed perturbation no longer depends on the machine.",
    "On an A100 or a newer GPU, all products are computed in TF32. Nothing changes on a CPU.",
)
UPDATES_IN_AN_EPOCH = 3000  # for an estimate before the data is read: about that of the thesis' corpus


def training_step(
    label: str,
    action: Callable[[Job], dict[str, Any]],
    spec: AsrSpec | LmSpec,
    seed: int,
    inputs: dict[str, Step],
    parameters: int,
    positions: int,
) -> Step:
    """positions is a rough count of the frames or characters that the whole training reads."""
    return Step(
        "train",
        label,
        "train",
        action,
        {"spec": spec.settings("decoding"), "seed": seed, "versions": FIRST_ESPNET},
        inputs,
        needs=("runtime",),
        versions=toolkit_versions("espnet"),
        gpu_gb=1000,  # its memory depends on the data, so it gets a GPU to itself
        disk_bytes=80 * parameters,
        cost=1000 * parameters * positions,
        cpu_seconds=6 * parameters * positions / _CPU_FLOPS,
    )


def run_training(job: Job, config: dict[str, Any], options: list[str], epochs_key: str) -> dict[str, Any]:
    Path("train.yaml").write_text(dump_yaml(config))
    Launched("espnet", [*options, f"--gpus={job.gpus}", "train.yaml"], job).wait()
    trained_with = {epochs_key: config["max_epoch"], "learning_rate": config.get("optim_conf", {}).get("lr")}
    return dict(read_json(Path("training.json"))) | {"trained_with": trained_with}
