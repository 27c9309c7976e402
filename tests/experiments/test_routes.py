"""Routes of speech: a kind that translates by itself needs nothing of the planner."""

from typing import Literal

import numpy as np
import pytest
import soundfile
from helpers import write
from stand_in_project import Project

from orchestrator.errors import OrchestratorError
from orchestrator.specs.recipe import load_recipe
from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.systems.kind import Kind, Model
from orchestrator.systems.table import KINDS

SAID = {"en": "we meet at the station", "de": "Wir treffen uns am Bahnhof ."}
RECIPE = """
task: speech-cascade
data: {asr_dev: dev.tsv, test: test.tsv, mt_train: train, mt_dev: dev, mt_test: test}
systems:
  asr: {model: parrot.yaml}
  direct: {like: asr, target: de}
  transformer: {model: transformer}
  final: {best_of: [asr+transformer, direct]}
  joined: {best_of: [asr+transformer]}
"""


class ParrotSpec(SystemSpec):
    type: Literal["parrot"]


class Parrot(Kind[ParrotSpec]):
    spec = ParrotSpec
    purposes = (RECOGNITION, SPEECH_TRANSLATION)

    def models(self, spec, setup):
        return {None: Model(spec, {}, setup.routes)}

    def open_clip_recognizer(self, spec, place, route):
        return lambda path: SAID[route.target]


@pytest.mark.whole
def test_a_direct_translator_is_scored_beside_the_cascades_and_chosen_among_them(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(KINDS, "parrot", Parrot())
    project = Project(tmp_path, monkeypatch, caplog)
    for part, seconds in (("dev", 1), ("test", 2)):
        soundfile.write(tmp_path / f"{part}.wav", np.sin(np.arange(16_000 * seconds)), 16_000)
        write(tmp_path / f"{part}.tsv", ["audio\ten\tde", "\t".join([f"{part}.wav", *SAID.values()])])
    write(tmp_path / "parrot.yaml", "type: parrot")
    write(project.recipe, RECIPE)
    results = project.run()
    systems = results.record.systems
    assert (systems["direct"].takes, systems["direct"].direction) == ("speech", ("en", "de"))
    assert (results.value("asr", "wer"), results.value("direct", "chrf")) == (0, 100)
    assert [systems[name].choice.chosen for name in ("final", "joined")] == ["direct", "asr+transformer"]
    assert results.value("joined", "chrf") == results.value("asr+transformer", "chrf") < results.value("final", "chrf")
    assert {name for name in systems if "+" in name} == {"asr+transformer", "gold+transformer"}
    shown = " ".join(project.command("report").split())
    assert "`direct` is best, with" in shown and "So the direct model is ahead of the cascade." in shown


def test_a_recognizer_that_cannot_translate_takes_no_target(monkeypatch):
    monkeypatch.setattr(type(KINDS["rnn-recognizer"]), "purposes", (RECOGNITION,))
    with pytest.raises(OrchestratorError, match=r"system asr: .*cannot have the target 'de'"):
        system_specs(load_recipe("speech-cascade", "demo", ["systems.asr.target=de"]))
