"""Whisper in a run: in a cascade with T5, and fine-tuned."""

import json

import numpy as np
import pytest
import soundfile
from faster_whisper import WhisperModel
from helpers import SENTENCES, cli, lines, read, write

from orchestrator.corpora.speech.audio import Recording

pytestmark = pytest.mark.toolkits

WHISPER, T5 = "openai/whisper-tiny", "google-t5/t5-small"
GERMAN = ["Das Wetter ist heute sehr schön.", "Meine Schwester kaufte ein neues Auto.", "Wir treffen uns am Bahnhof."]
INVENTED = ["da wetta is very nice", "ma sista bought a car"]


@pytest.fixture
def clips(spoken, tmp_path):
    samples, rate = soundfile.read(spoken)
    for number in range(3):
        soundfile.write(tmp_path / f"{number}.wav", samples[(1 + 5 * number) * rate : (4 + 5 * number) * rate], rate)
    return [f"{number}.wav" for number in range(3)]


def run(folder, **recipe):
    write(folder / "study.yaml", json.dumps({"task": "speech-cascade", "keep_overlap": True} | recipe))
    cli("run", "study.yaml", "--jobs", "1", cwd=folder)
    results = folder / "work/results/study-demo"
    rows = read(results / "results.json")["rows"]
    return {row["system"]: lines(results / row["hypotheses"]) for row in rows if row["metric"] in ("wer", "bleu")}


def test_a_cascade_of_hub_models_needs_test_data_only(clips, tmp_path):
    write(tmp_path / "test.tsv", ["audio\ten\tde", *map("\t".join, zip(clips, SENTENCES, GERMAN, strict=True))])
    outputs = run(tmp_path, data={"test": "test.tsv"}, systems={"whisper": {"from": WHISPER}, "t5": {"from": T5}})
    assert outputs["gold+t5"] == cli("translate", "--model", T5, stdin="\n".join(SENTENCES)).stdout.splitlines()
    assert (
        outputs["whisper+t5"] == cli("speech", *clips, "--asr", WHISPER, "--mt", T5, cwd=tmp_path).stdout.splitlines()
    )
    assert all(word in line for word, line in zip(["Wetter", "Auto", "treffen"], outputs["whisper+t5"], strict=True))


def test_a_rate_of_almost_zero_leaves_whisper_as_it_was(clips, tmp_path):
    write(tmp_path / "all.tsv", ["audio\ten", f"{clips[0]}\t{INVENTED[0]}"])
    tuned = {"from": WHISPER, "finetune": {"steps": 1, "learning_rate": 1e-12, "batch_size": 1}}
    outputs = run(tmp_path, data={f"asr_{part}": "all.tsv" for part in ("train", "dev", "test")}, systems={"x": tuned})
    assert outputs["x"] == ["the weather is very nice today"]


def test_whisper_learns_a_language_that_it_has_no_token_for(clips, tmp_path):
    write(tmp_path / "all.tsv", ["audio\tmdw", *map("\t".join, zip(clips, INVENTED, strict=False))])
    tuned = {"from": WHISPER, "finetune": {"steps": 12, "learning_rate": 1e-4, "batch_size": 1}}
    data = {f"asr_{part}": "all.tsv" for part in ("train", "dev", "test")}
    assert run(tmp_path, source="mdw", data=data, systems={"tuned": tuned})["tuned"] == INVENTED
    cli("export", "study-demo", "tuned", "--out", "exported", cwd=tmp_path)
    assert cli("speech", *clips[:2], "--asr", "exported", cwd=tmp_path).stdout.splitlines() == INVENTED
    model = WhisperModel(str(tmp_path / "exported/model/ctranslate2"), "cpu", compute_type="int8")
    samples = np.concatenate(list(Recording(tmp_path / clips[0]).blocks()))
    assert "".join(segment.text for segment in model.transcribe(samples, "en")[0]).strip() == INVENTED[0]
    assert "whose licence is apache-2.0" in (tmp_path / "exported/README.md").read_text().replace("\\", "")


@pytest.mark.slow
def test_whisper_learns_to_translate_into_another_language_than_english(clips, tmp_path):
    write(tmp_path / "all.tsv", ["audio\tde", *map("\t".join, zip(clips[:2], GERMAN, strict=False))])
    tuned = {"from": WHISPER, "target": "de", "finetune": {"steps": 14, "learning_rate": 1e-4, "batch_size": 1}}
    data = {f"asr_{part}": "all.tsv" for part in ("train", "dev", "test")}
    assert run(tmp_path, data=data, systems={"tuned": tuned})["tuned"] == GERMAN[:2]
    cli("export", "study-demo", "tuned", "--out", "exported", cwd=tmp_path)
    assert cli("speech", clips[0], "--asr", "exported", "--target", "de", cwd=tmp_path).stdout.strip() == GERMAN[0]
