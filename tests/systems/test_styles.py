"""The text that recognizers and a cascade's translators learn, in a language whose tones are signs."""

import json

import pytest
import soundfile
from helpers import lines, read, write
from stand_in_project import Project

import orchestrator
from testbed.tone_language import tones

pytestmark = pytest.mark.whole

RECIPE = """
task: speech-cascade
source: mdw
target: fr
data: {asr_train: a.csv, mt_train: a.csv}
keep_overlap: true  # every clip is the same sound
systems:
  asr: {model: vggblstmp}
  lm: {model: character-lm}
  mt: {model: transformer, text: {units: characters, source_style: spoken}}
"""


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    project = Project(tmp_path, monkeypatch, caplog)
    soundfile.write(tmp_path / "a.wav", tones("abc"), 16000)
    rows = [f"a.wav,0,0.5,s{number // 2},Ma˥ ka:li{number}!,eau {number}" for number in range(20)]
    write(tmp_path / "a.csv", ["audio,start,end,speaker,mdw,fr", *rows])
    write(project.recipe, RECIPE)
    return project


@pytest.mark.parametrize(("style", "learned"), [(None, "ma˥ ka:li"), ("raw", "Ma˥ ka:li!")])
def test_a_recognizer_and_its_lm_learn_and_are_scored_in_their_style(project, style, learned):
    results = project.run(
        only="asr", settings={"systems.asr.decoding.lm_weight": 0.3} | ({"systems.asr.style": style} if style else {})
    )
    texts = [lines(path)[0].split(" ", 1)[1] for path in project.work.glob("steps/list-*/train.text")]
    texts += [lines(row.references)[0] for row in results.rows if row.metric == "wer"]
    assert ["".join(each for each in text if not each.isdecimal()) for text in texts] == [learned] * 4
    assert "are of speakers that training does not hear" in project.said


def test_an_export_reads_text_as_it_was_trained(project, tmp_path):
    project.run(only="mt", no_test=True)
    project.command("export", "mine", "mt", "--out", tmp_path / "out")

    def tells_tones_apart():
        high, low = orchestrator.load_model(tmp_path / "out").translate(["ma˥ ka:li ma˥ ka:li", "ma˩ ka li ma˩ ka li"])
        return high != low

    assert tells_tones_apart()
    facts, manifest = read(tmp_path / "out/text.json"), read(tmp_path / "out/model.json")
    del facts["keeps_spelling"]  # as in a folder from before spelling was kept
    manifest["files"]["text.json"] = write(tmp_path / "out/text.json", json.dumps(facts)).stat().st_size
    write(tmp_path / "out/model.json", json.dumps(manifest))
    assert not tells_tones_apart()
