"""The steps that fine-tune a hub model, or a model that was fine-tuned from one."""

import json
from dataclasses import asdict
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


def _parent_settings(parent: Model) -> dict[str, Any]:
    """Another commit of a hub id is an upgrade, but a folder with other content is another model."""
    if parent.steps:
        return {}
    hub_id = parent.spec.hub_id
    return {"parent": hub_cache.known_commit(hub_id) if Path(hub_id).is_dir() else hub_id}


def _parent_inputs(parent: Model) -> dict[str, Step]:
    return {"parent": parent.steps["model"]} if parent.steps else {}


def examples_step(
    label: str, takes: str, finetune: HubFinetune, parent: Model, data: TrainingData, prefix: str | None
) -> Step:
    given = {"stand_in": finetune.stand_in, "prefix": prefix}
    hub_id, is_speech = parent.spec.hub_id, takes == "speech"
    return Step(
        "encode-speech" if is_speech else "encode-pairs",
        label,
        "prepare",
        prepare_speech if is_speech else prepare_pairs,
        part_settings(data) | _parent_settings(parent) | {key: each for key, each in given.items() if each is not None},
        part_inputs(data) | _parent_inputs(parent),
        part_context(data) | ({} if parent.steps else {"converted": str(hub_cache.converted_folder(hub_id))}),
        needs=() if parent.steps else (f"{'whisper' if is_speech else 'hub'}:{hub_id}",),
        libraries=("tokenizers", "sentencepiece"),
        versions={} if parent.steps else hub_cache.versions(hub_id),
        points_to_inputs=is_speech,
    )


def _expected_shape(takes: str, hub_id: str) -> Shape:
    """The hub model of an export may never have been on this machine."""
    config = hub_cache.config_at_hand(hub_id)
    return Shape.of(config) if config else Shape("whisper" if takes == "speech" else "t5")


def training_step(label: str, takes: str, finetune: HubFinetune, parent: Model, examples: Step, seed: int) -> Step:
    hub_id = parent.spec.hub_id
    shape = _expected_shape(takes, hub_id)
    expected = schedule(finetune, shape, _USUAL_EXAMPLES[takes])
    versions = toolkit_versions("transformers", *(["peft"] if finetune.lora else []))
    context = {}
    if not parent.steps:
        context = {
            "source": str(hub_cache.source_folder(hub_id)),
            "id": hub_id,
            "commit": hub_cache.known_commit(hub_id),
        }
    return Step(
        "train",
        label,
        "train",
        train,
        {"spec": {"type": parent.spec.type, "finetune": finetune.settings()}, "seed": seed} | _parent_settings(parent),
        {"data": examples} | _parent_inputs(parent),
        context,
        needs=("runtime",) if parent.steps else ("runtime", f"hub-source:{hub_id}"),
        versions=versions if parent.steps else versions | hub_cache.versions(hub_id),
        gpu_gb=shape.gpu_gb(expected.batch_size, finetune.lora is not None),
        disk_bytes=4 * shape.parameters * (2 if finetune.lora else 9),  # up to three checkpoints with Adam's moments
        cost=shape.parameters * expected.examples * 20,
        cpu_seconds=shape.cpu_seconds(expected.examples),
    )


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
