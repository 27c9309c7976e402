"""LSTMs and Transformers that OpenNMT-py trains, from scratch or from a parent."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.files import read_json
from orchestrator.migrations.trainings import FIRST_OPENNMT, before_auto_gpu, before_revisions
from orchestrator.specs.opennmt import LstmSpec, NmtSpec, TransformerSpec
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.systems.kind import Configs, Model, Setup, TrainingData
from orchestrator.systems.opennmt.kind import OpenNmtKind
from orchestrator.systems.opennmt.tokenizing import BORROWED, tokenize_step
from orchestrator.systems.opennmt.transfer import vocabulary_step
from orchestrator.systems.opennmt.vocabulary import NEW_TOKENS
from orchestrator.toolkits.configs import opennmt
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.versions import toolkit_versions

S = TypeVar("S", bound=NmtSpec)
_CPU_FLOPS = 4e10  # roughly what one thread reaches in these trainings
_HIGHEST_ADAM_RATE = 0.1
_SCALED_KEYS = {
    *("steps", "checkpoint_steps", "learning_rate", "decay_method", "warmup_steps"),
    *("start_decay_steps", "decay_steps", "average"),
}


def _as_trained(spec: S, trained: Step) -> S:
    """With a kept training's own precision, so that its decodings are kept too."""
    return spec if "precision" in trained.settings["spec"] else before_auto_gpu(spec)


def _training_step(label: str, spec: NmtSpec, seed: int, inputs: dict[str, Step]) -> Step:
    parameters = opennmt.estimated_parameters(spec)
    tokens = spec.batch_size * spec.batches_per_update * (1 if spec.batch_unit == "tokens" else 20)
    steps = (spec.finetune.steps or spec.steps // 4) if spec.finetune else spec.steps
    settings = spec.settings("decoding", "max_gpus")
    settings.get("text", {}).pop("vocabulary_from", None)  # a name; the vocabulary itself comes with the data
    return Step(
        "train",
        label,
        "train",
        train,
        {"spec": settings, "seed": seed, "versions": FIRST_OPENNMT},
        inputs,
        needs=("runtime",),
        versions=toolkit_versions("opennmt-py"),
        gpu_gb=opennmt.estimated_gpu_gb(spec),
        gpu_counts=opennmt.gpu_counts(spec),
        disk_bytes=4 * parameters * (2 + (2 + spec.average) * (1 if spec.optimizer == "sgd" else 3)),
        cost=parameters * tokens * steps,
        cpu_seconds=6 * opennmt.products_for_a_token(spec) * tokens * steps / _CPU_FLOPS,
        alike=_training_step(label, before_auto_gpu(spec), seed, inputs) if spec.precision == "auto-gpu" else None,
    )


def _data_label(setup: Setup, data: TrainingData) -> str:
    return data.train[0].corpus.label if len(data.train) == 1 else setup.name


class Nmt(OpenNmtKind[S]):
    fixed_keys = (
        *("layers", "units", "embeddings", "bidirectional", "d_model", "d_ff", "heads", "tie_embeddings"),
        *("text.units", "text.source_style", "text.target_style", "text.vocabulary", "text.vocabulary_from"),
        *("multilingual", "passes", "learning_rate_decay", *_SCALED_KEYS),
    )

    def _borrowed_vocabulary(self, spec: S, setup: Setup, data: TrainingData) -> Step | None:
        if not (name := spec.text.vocabulary_from):
            return None
        owner = next(iter(setup.models_of(name, "text.vocabulary_from").values()))
        if owner.vocabulary is None:
            raise setup.refusal(f"text.vocabulary_from: {name} has no vocabulary that it can share.")
        if owner.spec.text.units != spec.text.units:
            raise setup.refusal(f"text.vocabulary_from: {name} has text.units: {owner.spec.text.units}. Set the same.")
        if spec.text.units != "subwords" and owner.routes[0].direction == data.routes[0].direction.reversed():
            raise setup.refusal(f"text.vocabulary_from: only subwords serve both directions, and {name} goes backward.")
        if missing := {route.tag for route in data.routes} - {None, *(route.tag for route in owner.routes)}:
            raise setup.refusal(f"text.vocabulary_from: {name} has no token for the language '{missing.pop()}'.")
        return owner.vocabulary

    def models(self, spec: S, setup: Setup) -> dict[int | None, Model]:
        if spec.decay_method == "linear" and spec.optimizer != "sgd" and spec.learning_rate > _HIGHEST_ADAM_RATE:
            raise setup.refusal(
                f"under decay_method: linear, learning_rate is the peak itself, and {spec.learning_rate:g} would "
                "diverge. Try 0.005, or set decay_method: noamwd, under which it is a factor."
            )
        data = setup.training_data()
        borrowed = self._borrowed_vocabulary(spec, setup, data)

        def training(spec: NmtSpec, seed: int) -> Step:
            tokens = tokenize_step(_data_label(setup, data), spec.text, data, borrowed)
            return _training_step(setup.label(seed), spec, seed, {"data": tokens})

        models: dict[int | None, Model] = {}
        for seed in setup.seeds:
            formerly = training(before_revisions(spec), seed) if spec.text.fit_vocabulary else None
            trained = setup.keep(replace(training(spec, seed), formerly=formerly))
            models[seed] = Model(
                _as_trained(spec, trained),
                {"model": trained},
                data.routes,
                borrowed or trained.inputs["data"],
                data=data.train,
            )
        return models

    def tuned(self, spec: S, setup: Setup, parent: Model, seed: int) -> Model:
        assert spec.finetune
        if parent.vocabulary is None:
            raise setup.refusal(
                "this export is from an earlier release, and lacks the files that fine-tuning needs. "
                "Export the model again from its work folder."
            )
        data = setup.training_data(parent, spec.finetune.mix)
        tokens = tokenize_step(setup.name, spec.text, data, vocabulary_step(setup.name, spec.text, data, parent))
        inputs = {"data": tokens, "parent": parent.steps["model"]}
        trained = setup.keep(_training_step(setup.label(seed), spec, seed, inputs))
        vocabulary = trained.inputs["data"].inputs[BORROWED]
        return Model(_as_trained(spec, trained), {"model": trained}, data.routes, vocabulary, data=data.train)

    def configs(self, spec: S, seed: int, with_lm: bool) -> Configs:
        return {"train": opennmt.train_config(spec, seed), "decode": opennmt.decode_config(spec)}


class Lstm(Nmt[LstmSpec]):
    spec = LstmSpec


class Transformer(Nmt[TransformerSpec]):
    spec = TransformerSpec

    def decodes_with_ctranslate2(self, spec: TransformerSpec) -> bool:
        return opennmt.is_convertible(spec) and spec.decoding.engine == "auto" and not spec.decoding.toolkit

    def warnings(self, spec: TransformerSpec) -> list[str]:
        if obstacle := opennmt.conversion_obstacle(spec):
            return [f"{obstacle} blocks export to CTranslate2. The model will need the runtime, and be slower."]
        return []


def _launcher_options(job: Job, spec: NmtSpec) -> list[str]:
    options = [f"--gpus={job.gpus}", f"--precision={spec.precision}", f"--average={spec.average}"]
    if spec.optimizer == "muon" and "optim" not in spec.toolkit:
        options.append("--muon")
    if spec.decay_method == "linear" and "decay_method" not in spec.toolkit:
        options.append("--linear-decay")
    if spec.r_drop:
        options.append(f"--r-drop={spec.r_drop}")
    if opennmt.is_convertible(spec):
        options.append("--convert")
    if opennmt.starts_from_cooccurrence(spec):
        options.append("--vectors")
    if "parent" in job.inputs:
        options.append("--start-from=parent/model.pt")
    if spec.choose_checkpoint_by != "token_accuracy":
        judge = [sys.executable, "-m", "orchestrator.systems.opennmt.judge", spec.choose_checkpoint_by]
        options.append(f"--judge={shlex.join([*judge, spec.text.units, spec.text.target_style])}")
    return options


@revised(
    "Checkpoint averaging gives tied embeddings their true mean. The order of the data follows from the seed and "
    "the step, and repeated sentences are no longer dropped from a batch.",
    "In bf16 on a CPU, Muon rounds otherwise and is quicker. Nothing changes for other trainings.",
)
def train(job: Job) -> dict[str, Any]:
    values, data = job.settings["spec"], job.result_of("data")
    spec = (LstmSpec if values["type"] == "lstm" else TransformerSpec).model_validate(values)
    size = opennmt.TrainingSize(
        data["lines"], data["tokens"], data.get("vocabulary", 0), Path("data", NEW_TOKENS).exists()
    )
    fitted = opennmt.fitted(spec, size)
    Path("train.yaml").write_text(dump_yaml(opennmt.train_config(spec, job.settings["seed"], size)))
    Launched("opennmt", ["train", "train.yaml", *_launcher_options(job, fitted)], job).wait()
    facts: dict[str, Any] = {"trained_with": fitted.model_dump(include=_SCALED_KEYS)}
    if spec.fit_dropout:
        facts["trained_with"]["dropout"] = fitted.dropout
    if spec.text.units == "subwords" and size.vocabulary:
        facts["trained_with"]["text.vocabulary"] = size.vocabulary
    if spec.choose_checkpoint_by != "token_accuracy":
        facts["chosen_by"] = spec.choose_checkpoint_by
    return dict(read_json(Path("training.json"))) | facts
