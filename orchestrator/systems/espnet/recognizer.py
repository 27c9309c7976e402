"""Recognizers and direct translators of speech that ESPnet trains, from scratch or from a parent."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import yaml

from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import link
from orchestrator.specs.espnet import AsrSpec, ConformerAsrSpec, DirectTranslation, RnnAsrSpec
from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, Route
from orchestrator.systems.espnet.data import speech_step
from orchestrator.systems.espnet.direct import encoders, translated_speech_step
from orchestrator.systems.espnet.language_model import lm_training
from orchestrator.systems.espnet.training import ESPNET_CHANGES, UPDATES_IN_AN_EPOCH, run_training, training_step
from orchestrator.systems.kind import (
    Configs,
    Demands,
    Engine,
    Kind,
    LeftOut,
    Model,
    ModelPlace,
    Seed,
    Setup,
    TrainingData,
    with_seed,
)
from orchestrator.text.tokenizing.codec import SUBWORD_MODEL
from orchestrator.toolkits.configs import espnet, portability
from orchestrator.toolkits.decoding.servers import decoding_server
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.versions import toolkit_versions

if TYPE_CHECKING:
    from orchestrator.inference.speech.recognizer import Recognizer

S = TypeVar("S", bound=AsrSpec)
_FRAMES_IN_A_CLIP = 300  # for an estimate


@revised(*ESPNET_CHANGES)
def train(job: Job) -> dict[str, Any]:
    values, lines = job.settings["spec"], job.result_of("data")["lines"]
    given = (RnnAsrSpec if values["type"] == "rnn-recognizer" else ConformerAsrSpec).model_validate(values)
    spec = espnet.fitted(given, lines)
    options = ["st" if spec.translation else "asr", f"--average={spec.average}"]
    if spec.opt == "muon" and "optim" not in spec.toolkit:
        options.append("--muon")
    if "parent" in job.inputs:
        options += ["--start-from=parent", f"--statistics=parent/{espnet.FEATURE_STATISTICS}"]
    elif "recognizer" in job.inputs:
        options.append("--encoder-from=recognizer")
    return run_training(job, espnet.asr_config(spec, job.settings["seed"], lines), options, "epochs")


def _training(setup: Setup, spec: AsrSpec, seed: int, data: TrainingData, parent: Model | None) -> Step:
    """Of a parent that only recognizes, a direct translator takes the encoder."""
    inputs = (
        {"recognizer" if spec.translation and not parent.spec.translation else "parent": parent.steps["model"]}
        if parent
        else {}
    )
    if spec.translation:
        inputs["data"] = translated_speech_step(data, spec, parent)
    else:
        inputs["data"] = speech_step(data, spec.style, inputs.get("parent"))
    updates = (spec.finetune.steps or 1000) if spec.finetune else spec.max_updates or spec.epochs * UPDATES_IN_AN_EPOCH
    parameters, frames = 12 * spec.elayers * spec.eunits * spec.adim, updates * spec.batchsize * _FRAMES_IN_A_CLIP
    if espnet.is_branchformer(spec):  # its blocks are lighter, and nothing heavy sees the frames that it skips
        parameters, frames = parameters // 4, frames // 2
    return setup.keep(training_step(setup.label(seed), train, spec, seed, inputs, parameters, frames))


def _check_parts(folder: Path) -> None:
    for config in folder.glob("*/config.yaml"):
        try:
            part = portability.foreign_part(yaml.safe_load(config.read_bytes()))
        except (yaml.YAMLError, AttributeError):
            raise OrchestratorError(f"{config} is not a plain ESPnet config. Export the model again.") from None
        if part:
            raise OrchestratorError(f"{config}: '{part}' can load code from elsewhere, so the model was not loaded.")


class EspnetKind(Kind[S]):
    purposes = (RECOGNITION, SPEECH_TRANSLATION)
    fixed_keys = (
        *("encoder", "elayers", "eunits", "eprojs", "etype", "subsample", "dlayers", "dunits", "adim", "atype"),
        *("aheads", "kernel", "aconv_chans", "aconv_filts", "mels", "mtlalpha"),
        *("epochs", "max_updates", "learning_rate", "warmup_steps", "average"),
    )

    def for_route(self, spec: S, route: Route) -> S:
        is_bare = route.purpose is SPEECH_TRANSLATION and not spec.translation
        return spec.model_copy(update={"translation": DirectTranslation()}) if is_bare else spec

    def models(self, spec: S, setup: Setup) -> dict[Seed, Model]:
        if spec.translation and setup.route.purpose is RECOGNITION:
            raise LeftOut("it has settings under 'translation', but no target other than the spoken language.")
        data, starts = setup.training_data(), encoders(spec, setup)
        lm = setup.language_model() if spec.decoding.lm_weight and not spec.translation else None
        models: dict[Seed, Model] = {}
        for seed in setup.seeds:
            steps = {"model": _training(setup, spec, seed, data, with_seed(starts, seed) if starts else None)}
            if lm:  # with the recognizer's own characters, also where an upgrade has kept only one of the two
                speech = steps["model"].as_read(speech_step(data, spec.style))
                steps["lm"] = lm_training(setup, *lm, seed, speech)
            models[seed] = Model(spec, steps, setup.routes, data=data.train)
        return models

    def tuned(self, spec: S, setup: Setup, parent: Model, seed: int) -> Model:
        assert spec.finetune
        if (parent.spec.translation or spec.translation) and setup.route.purpose is RECOGNITION:
            raise setup.refusal("a direct translator cannot become a recognizer. Give it a target.")
        if spec.translation and spec.finetune.mix and not parent.spec.translation:
            raise setup.refusal("its parent has learnt no translations, so finetune.mix has none to mix in.")
        data = setup.training_data(parent, spec.finetune.mix)
        steps = ({} if spec.translation else parent.steps) | {"model": _training(setup, spec, seed, data, parent)}
        return Model(spec, steps, setup.routes, data=data.train)

    def configs(self, spec: S, seed: int, with_lm: bool) -> Configs:
        return {
            "train": espnet.asr_config(espnet.fitted(spec, None), seed),
            "decode": espnet.decode_config(spec, with_lm and spec.decoding.lm_weight > 0),
        }

    def target_style(self, spec: S) -> str | None:
        return None if spec.translation else spec.style

    def demands(self, model: Model) -> Demands:
        return Demands(("runtime",), versions=toolkit_versions("espnet"), gpu_gb=4)

    def check_export(self, folder: Path) -> None:
        _check_parts(folder)

    def _server(self, spec: S, place: ModelPlace) -> Launched:
        if place.job:
            link(Path("stats"), Path("model/stats"))
        config = espnet.decode_config(spec, (place.folder / "lm").is_dir())
        return decoding_server("espnet", config, place.folder, place.gpus, place.job, [], *espnet.decode_options(spec))

    def open_clip_recognizer(self, spec: S, place: ModelPlace, route: Route) -> Callable[[str], str]:
        server = self._server(spec, place)
        return lambda path: str(server.ask([path])[0])

    def open_recognizer(self, spec: S, place: ModelPlace, source: str | None, target: str | None) -> "Recognizer":
        from orchestrator.inference.speech.recognizer import EspnetRecognizer

        assert source
        return EspnetRecognizer(self._server(spec, place), source, target)

    def export_obstacle(self, spec: S) -> str | None:
        if part := portability.foreign_part(spec.toolkit):
            return f"toolkit.{part} can load code from elsewhere, which a model folder may not."
        return portability.unsafe_search_option(spec.decoding.toolkit)

    def has_weights(self, spec: S) -> bool:
        return True

    def engine(self, spec: S) -> Engine:
        return "espnet"

    def exported_files(self, spec: S, roles: dict[str, Path]) -> dict[str, Path]:
        files = {f"{role}/{name}": step / name for role, step in roles.items() for name in ("config.yaml", "model.pth")}
        if spec.translation:  # for further fine-tuning
            files[SUBWORD_MODEL] = roles["model"] / "data" / SUBWORD_MODEL
        return files | {espnet.FEATURE_STATISTICS: roles["model"] / espnet.FEATURE_STATISTICS}


class RnnRecognizer(EspnetKind[RnnAsrSpec]):
    spec = RnnAsrSpec


class ConformerRecognizer(EspnetKind[ConformerAsrSpec]):
    spec = ConformerAsrSpec
