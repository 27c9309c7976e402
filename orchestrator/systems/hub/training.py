"""The steps that fine-tune a hub model, or a model that was fine-tuned from one."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypedDict

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.files import read_json, read_mapping, write_json, write_lines
from orchestrator.specs.base import validate
from orchestrator.systems.hub.examples import CONVERTED, Examples, prepare_pairs, prepare_speech
from orchestrator.systems.kind import Model, TrainingData
from orchestrator.systems.parts import part_context, part_inputs, part_settings
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.schedule import HubFinetune, Schedule, Shape, schedule
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.versions import toolkit_versions

WEIGHTS = "model-transformers"  # in a training's folder: the model in the hub's layout
ANCESTOR = "ancestor.json"  # beside it: the hub model at the start of its line
_ORDERED = {"train": Path("train.jsonl"), "dev": Path("dev.jsonl")}
_USUAL_EXAMPLES = {"speech": 200, "text": 5000}  # for estimates, before the data is read


class Ancestor(TypedDict):
    id: str
    commit: str | None
    licence: str | None


def _from_parent(step: Step, parent: Model, need: str) -> Step:
    """The step, made to start from the parent's training, or else from the hub model that the driver has as `need`."""
    if parent.steps:
        return replace(step, inputs=step.inputs | {"parent": parent.steps["model"]})
    hub_id = parent.spec.hub_id
    commit = hub_cache.known_commit(hub_id)
    folders = {"source": str(hub_cache.source_folder(hub_id)), "converted": str(hub_cache.converted_folder(hub_id))}
    return replace(
        step,
        # Another commit of a hub id is an upgrade, but a folder with other content is another model.
        settings=step.settings | {"parent": commit if Path(hub_id).is_dir() else hub_id},
        context=step.context | folders | {"id": hub_id, "commit": commit},
        needs=(*step.needs, f"{need}:{hub_id}"),
        versions=step.versions | hub_cache.versions(hub_id),
    )


def examples_step(
    label: str, takes: str, finetune: HubFinetune, parent: Model, data: TrainingData, prefix: str | None
) -> Step:
    given, is_speech = {"stand_in": finetune.stand_in, "prefix": prefix}, takes == "speech"
    step = Step(
        "encode-speech" if is_speech else "encode-pairs",
        label,
        "prepare",
        prepare_speech if is_speech else prepare_pairs,
        part_settings(data) | {key: each for key, each in given.items() if each is not None},
        part_inputs(data),
        part_context(data),
        libraries=("tokenizers", "sentencepiece"),
        points_to_inputs=is_speech,
    )
    return _from_parent(step, parent, "whisper" if is_speech else "hub")


def training_step(label: str, takes: str, finetune: HubFinetune, parent: Model, examples: Step, seed: int) -> Step:
    config = hub_cache.config_at_hand(parent.spec.hub_id)  # that of an export may never have been on this machine
    shape = Shape.of(config) if config else Shape("whisper" if takes == "speech" else "t5")
    expected = schedule(finetune, shape, _USUAL_EXAMPLES[takes])
    step = Step(
        "train",
        label,
        "train",
        train,
        {"spec": {"type": parent.spec.type, "finetune": finetune.settings()}, "seed": seed},
        {"data": examples},
        needs=("runtime",),
        versions=toolkit_versions("transformers", *(["peft"] if finetune.lora else [])),
        gpu_gb=shape.gpu_gb(expected.batch_size, finetune.lora is not None),
        disk_bytes=4 * shape.parameters * (2 if finetune.lora else 9),  # up to three checkpoints with Adam's moments
        cost=shape.parameters * expected.examples * 20,
        cpu_seconds=shape.cpu_seconds(expected.examples),
    )
    return _from_parent(step, parent, "hub-source")


def _ancestor(job: Job) -> Ancestor:
    """A training that is only repaired keeps the commit that it really started from."""
    if known := read_json(Path(ANCESTOR)) or read_json(Path("parent", ANCESTOR)):
        return Ancestor(id=known["id"], commit=known["commit"], licence=known["licence"])
    hub_id, commit = job.context["id"], job.context["commit"]
    return Ancestor(id=hub_id, commit=commit, licence=hub_cache.licence(job.context["source"], commit))


def _launcher_settings(job: Job, finetune: HubFinetune, plan: Schedule, parent: Path) -> dict[str, Any]:
    lora = finetune.lora
    return asdict(plan) | {
        "parent": str(parent),
        "weights": WEIGHTS,
        "converted": CONVERTED,
        **{name: str(path) for name, path in _ORDERED.items()},
        "dropout": plan.has_dropout,
        "lora": {"rank": lora.rank, "alpha": lora.alpha or 2 * lora.rank} if lora else None,
        "precision": finetune.precision,
        "seed": job.settings["seed"],
        "gpus": job.gpus,
    }


def train(job: Job) -> dict[str, Any]:
    finetune = validate(HubFinetune, job.settings["spec"]["finetune"], "finetune")
    parent = Path("parent", WEIGHTS) if "parent" in job.inputs else Path(job.context["source"])
    shape = Shape.of(read_mapping(Path(WEIGHTS, "config.json")) or read_mapping(parent / "config.json"))
    examples = Examples(Path("data"), shape.family == "whisper", job.settings["seed"])
    plan, ancestor = schedule(finetune, shape, examples.in_a_pass()), _ancestor(job)
    write_json(Path(ANCESTOR), ancestor)
    write_lines(_ORDERED["train"], map(json.dumps, examples.training(plan.examples, plan.batch_size)))
    write_lines(_ORDERED["dev"], map(json.dumps, examples.dev()))
    settings = Path("train.json")
    write_json(settings, _launcher_settings(job, finetune, plan, parent))
    Launched("transformers", [str(settings)], job).wait()
    for path in (*_ORDERED.values(), settings):  # they name this machine's paths and devices
        path.unlink()
    facts: dict[str, Any] = {"trained_with": asdict(plan), "hub_model": ancestor}
    if plan.passes < 1 and not finetune.steps:
        facts["notes"] = [
            f"its {plan.steps:,} steps cover {plan.passes:.0%} of the data. "
            f"For one pass over all of it, set finetune.steps={round(plan.steps / plan.passes)}."
        ]
    return dict(read_json(Path("training.json"))) | facts
