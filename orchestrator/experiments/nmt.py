"""Training and decoding an OpenNMT-py model: the steps, and what they do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.corpora.corpus import SOURCE, TARGET
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.experiments import text_data
from orchestrator.files import read_json, stored_lines, write_lines
from orchestrator.scoring.metrics import score
from orchestrator.specs.systems import NmtSpec, restored
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.text.codec import make_codec
from orchestrator.toolkits import opennmt, runtime
from orchestrator.toolkits.decoders import CTranslate2Decoder, Decoder, OpenNmtDecoder
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.line_translator import LineTranslator, Oddities

_LINES_AT_ONCE = 1000


def prepare_step(label: str, spec: NmtSpec, corpora: dict[str, Step]) -> Step:
    size = sum(corpus.disk_bytes for corpus in corpora.values())
    return Step(
        "tokenize",
        label,
        "prepare",
        text_data.prepare,
        {"text": spec.text.settings()},
        corpora,
        disk_bytes=1.2 * size,
        cost=size,
    )


@dataclass(frozen=True)
class Model:
    """One system trained with one seed."""

    spec: NmtSpec
    steps: dict[str, Step]  # "model", and "penalty" if the length penalty is chosen on dev

    def translate(self, label: str, sets: dict[str, Step], languages: dict[str, str] | None = None) -> Step:
        """One step for all sets, since starting OpenNMT-py takes longer than a small set does."""
        inputs = self.steps | {f"set-{name}": step for name, step in sets.items()}
        return _decoding_step("translate", label, translate, self.spec, inputs, languages=languages or {})


def _decoding_step(kind: str, label: str, action: Any, spec: NmtSpec, inputs: dict[str, Step], **more: Any) -> Step:
    fast = opennmt.decodes_with_ctranslate2(spec)
    return Step(
        kind,
        label,
        "decode",
        action,
        {"spec": spec.settings("max_gpus"), **more},
        inputs,
        needs=() if fast else ("runtime",),
        gpu_gb=0 if fast else opennmt.estimated_gpu_gb(spec),
        cost=1,
    )


def model(keep: Callable[[Step], Step], label: str, spec: NmtSpec, seed: int, data: Step, dev: Step | None) -> Model:
    parameters = opennmt.estimated_parameters(spec)
    tokens = spec.batch_size * spec.batches_per_update * (1 if spec.batch_unit == "tokens" else 20)
    settings = {
        "spec": spec.settings("decoding", "max_gpus"),
        "seed": seed,
        "versions": [runtime.pinned("opennmt-py"), runtime.pinned("torch")],
    }
    trained = Step(
        "train",
        label,
        "train",
        train,
        settings,
        {"data": data},
        needs=("runtime",),
        gpu_gb=opennmt.estimated_gpu_gb(spec),
        gpu_counts=opennmt.gpu_counts(spec),
        disk_bytes=4 * parameters * (2 + (2 + spec.average) * (3 if spec.optimizer == "adam" else 1)),
        cost=parameters * tokens * spec.steps,
    )
    trained = keep(trained)
    steps = {"model": trained}
    if len(opennmt.length_penalties(spec)) > 1:
        if dev is None:
            raise OrchestratorError(f"{label}: a multilingual model takes one decoding.length_penalty, not a list.")
        steps["penalty"] = _decoding_step("choose-penalty", label, choose_penalty, spec, {"model": trained, "dev": dev})
    return Model(spec, steps)


def train(job: Job) -> dict[str, Any]:
    spec, data = restored(job.settings["spec"]), job.result_of("data")
    config = opennmt.train_config(spec, job.settings["seed"], opennmt.TrainingSize(data["lines"], data["tokens"]))
    Path("train.yaml").write_text(dump_yaml(config))
    options = [f"--gpus={job.gpus}", f"--precision={spec.precision}", f"--average={spec.average}"]
    options += ["--convert"] * opennmt.is_convertible(spec) + ["--vectors"] * opennmt.starts_from_cooccurrence(spec)
    Launched("opennmt", ["train", "train.yaml", *options], job).wait()
    return dict(read_json(Path("training.json")))


def _translator(job: Job, spec: NmtSpec) -> LineTranslator:
    Path("decode.yaml").write_text(dump_yaml(opennmt.decode_config(spec)))
    decoder: Decoder
    if opennmt.decodes_with_ctranslate2(spec):
        decoder = CTranslate2Decoder(
            Path("model/ctranslate2"), spec.decoding.beam_size, spec.decoding.max_length, job.threads
        )
    else:
        decoder = OpenNmtDecoder(Launched("opennmt", ["decode", "decode.yaml", f"--gpus={job.gpus}"], job))
    codec = make_codec(spec.text.units, spec.text.source_style, spec.text.target_style, Path("model/data"))
    chosen = job.result_of("penalty")["chosen"] if "penalty" in job.inputs else opennmt.length_penalties(spec)[0]
    return LineTranslator(
        codec, decoder, opennmt.longest_input(spec), spec.decoding.max_length, chosen, spec.decoding.split_sentences
    )


def _translated(
    job: Job, translator: LineTranslator, folder: str, oddities: Oddities, language: str | None = None
) -> list[str]:
    lines = list(enumerate(stored_lines(Path(folder, SOURCE)), 1))
    output = []
    for start in range(0, len(lines), _LINES_AT_ONCE):
        job.report(start, len(lines))
        output += [
            best for best, *_ in translator.translate(lines[start : start + _LINES_AT_ONCE], oddities, 1, language)
        ]
    return output


def choose_penalty(job: Job) -> dict[str, Any]:
    spec = restored(job.settings["spec"])
    translator = _translator(job, spec)
    references = [translator.codec.style_target(line) for line in stored_lines(Path("dev", TARGET))]
    metric, sign = ("ned", -1) if spec.text.units in ("characters", "name-words") else ("bleu", 1)
    scores = {
        penalty: score(
            metric,
            _translated(job, replace(translator, length_penalty=penalty), "dev", Oddities()),
            references,
        ).value
        for penalty in opennmt.length_penalties(spec)
    }
    return {
        "chosen": max(scores, key=lambda penalty: sign * scores[penalty]),
        "dev_scores": list(scores.items()),
    }


def translate(job: Job) -> dict[str, Any]:
    translator = _translator(job, restored(job.settings["spec"]))
    words_file = Path("model/data", text_data.KNOWN_WORDS)
    known = set(stored_lines(words_file)) if words_file.exists() else None
    warnings, unknown_words = [], {}
    for folder in (name for name in job.inputs if name.startswith("set-")):
        name, oddities = folder.removeprefix("set-"), Oddities()
        write_lines(f"{name}.hyp", _translated(job, translator, folder, oddities, job.settings["languages"].get(name)))
        warnings += [f"{name}: {warning}" for warning in Oddities(oddities.long_inputs).warnings()]
        if known is not None:
            words = [
                word
                for line in stored_lines(Path(folder, SOURCE))
                for word in translator.codec.style_source(line).split()
            ]
            unknown_words[name] = {"unknown": sum(word not in known for word in words), "words": len(words)}
    return {"warnings": warnings, "unknown_words": unknown_words}
