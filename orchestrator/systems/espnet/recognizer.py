"""Speech recognizers that ESPnet trains, from scratch or from a parent."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import yaml

from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import link
from orchestrator.specs.routes import RECOGNITION, Route
from orchestrator.specs.systems import AsrSpec, ConformerAsrSpec, RnnAsrSpec
from orchestrator.systems.espnet.data import speech_step
from orchestrator.systems.espnet.language_model import lm_training
from orchestrator.systems.espnet.training import ESPNET_CHANGES, UPDATES_IN_AN_EPOCH, run_training, training_step
from orchestrator.systems.kind import Configs, Demands, Engine, Kind, Model, ModelPlace, Seed, Setup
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
    options = ["asr", f"--average={spec.average}"]
    if spec.opt == "muon" and "optim" not in spec.toolkit:
        options.append("--muon")
    if "parent" in job.inputs:
        options += ["--start-from=parent", f"--statistics=parent/{espnet.FEATURE_STATISTICS}"]
    return run_training(job, espnet.asr_config(spec, job.settings["seed"], lines), options, "epochs")


def _training(setup: Setup, spec: AsrSpec, seed: int, inputs: dict[str, Step]) -> Step:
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
    purposes = (RECOGNITION,)
    fixed_keys = (
        *("encoder", "elayers", "eunits", "eprojs", "etype", "subsample", "dlayers", "dunits", "adim", "atype"),
        *("aheads", "kernel", "aconv_chans", "aconv_filts", "mels", "mtlalpha"),
        *("epochs", "max_updates", "learning_rate", "warmup_steps", "average"),
    )

    def models(self, spec: S, setup: Setup) -> dict[Seed, Model]:
        data = setup.training_data()
        speech, lm = speech_step(data, spec.style), setup.language_model() if spec.decoding.lm_weight else None
        models: dict[Seed, Model] = {}
        for seed in setup.seeds:
            steps = {"model": _training(setup, spec, seed, {"data": speech})}
            if lm:  # with the recognizer's own characters, also where an upgrade has kept only one of the two
                steps["lm"] = lm_training(setup, setup.label(seed, lm[0]), lm[1], seed, steps["model"].as_read(speech))
            models[seed] = Model(spec, steps, setup.routes, data=data.train)
        return models

    def tuned(self, spec: S, setup: Setup, parent: Model, seed: int) -> Model:
        assert spec.finetune
        data = setup.training_data(parent, spec.finetune.mix)
        inputs = {"data": speech_step(data, spec.style, parent.steps["model"]), "parent": parent.steps["model"]}
        return Model(
            spec, parent.steps | {"model": _training(setup, spec, seed, inputs)}, setup.routes, data=data.train
        )

    def configs(self, spec: S, seed: int, with_lm: bool) -> Configs:
        return {
            "train": espnet.asr_config(espnet.fitted(spec, None), seed),
            "decode": espnet.decode_config(spec, with_lm and spec.decoding.lm_weight > 0),
        }

    def target_style(self, spec: S) -> str | None:
        return spec.style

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
        return EspnetRecognizer(self._server(spec, place), source)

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
        return files | {espnet.FEATURE_STATISTICS: roles["model"] / espnet.FEATURE_STATISTICS}


class RnnRecognizer(EspnetKind[RnnAsrSpec]):
    spec = RnnAsrSpec


class ConformerRecognizer(EspnetKind[ConformerAsrSpec]):
    spec = ConformerAsrSpec
