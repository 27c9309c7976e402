"""The character language model that guides a recognizer's search."""

from typing import Any

from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.specs.espnet import LmSpec
from orchestrator.specs.routes import RECOGNITION
from orchestrator.systems.espnet.data import lm_text_step, speech_step
from orchestrator.systems.espnet.training import ESPNET_CHANGES, UPDATES_IN_AN_EPOCH, run_training, training_step
from orchestrator.systems.kind import Configs, Kind, Model, Seed, Setup
from orchestrator.toolkits.configs import espnet


@revised(*ESPNET_CHANGES)
def train(job: Job) -> dict[str, Any]:
    spec = LmSpec.model_validate(job.settings["spec"])
    return run_training(
        job, espnet.lm_config(spec, job.settings["seed"], job.result_of("data")["lines"]), ["lm"], "lm_epochs"
    )


def lm_training(setup: Setup, name: str, spec: LmSpec, seed: int, speech: Step) -> Step:
    """The LM for the recognizer whose listed speech this is, since the two must share their characters."""
    data = lm_text_step(speech, setup.lm_text(), setup.route.source)
    characters = (spec.max_updates or spec.lm_epochs * UPDATES_IN_AN_EPOCH) * spec.lm_batchsize * 80
    label, parameters = setup.label(seed, name), 8 * spec.lm_layers * spec.lm_units**2
    return setup.keep(training_step(label, train, spec, seed, {"data": data}, parameters, characters), name)


class CharacterLm(Kind[LmSpec]):
    spec = LmSpec
    purposes = (RECOGNITION,)  # it learns the characters of the speech data
    gives = "probabilities"

    def models(self, spec: LmSpec, setup: Setup) -> dict[Seed, Model]:
        speech = speech_step(setup.training_data())
        return {
            seed: Model(spec, {"model": lm_training(setup, setup.name, spec, seed, speech)}, setup.routes)
            for seed in setup.seeds
        }

    def configs(self, spec: LmSpec, seed: int, with_lm: bool) -> Configs:
        return {"train": espnet.lm_config(spec, seed), "decode": espnet.LM_DECODE_CONFIG}
