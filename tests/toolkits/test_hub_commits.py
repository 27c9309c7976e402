"""Hub models are known by their commit. The hub is a folder that stands in for the client's cache."""

import os
import shutil

import pytest
import soundfile
from helpers import lines, write
from stand_in_toolkits import StandInToolkits

import orchestrator
from orchestrator.toolkits.hub import hub_cache
from testbed.tone_language import tones

pytestmark = pytest.mark.whole

MODEL, FIRST, SECOND = "some/whisper", "1" * 40, "2" * 40


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a commit in the client's cache, as a download by any program does."""
    StandInToolkits(monkeypatch)
    repository = tmp_path / "hf/models--some--whisper"
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda _, revision, **__: repository / "snapshots" / revision
    )

    def publish(commit):
        write(repository / "snapshots" / commit / "config.json", '{"model_type": "whisper"}')
        write(repository / "snapshots" / commit / "model.safetensors", commit)
        write(repository / "snapshots" / commit / "tokenizer.json", "{}")
        write(repository / "refs/main", commit)
        return repository / "snapshots" / commit

    return publish


def converted(model=MODEL):
    return (hub_cache.ensure_converted(str(model))[0] / "model.bin").read_text()


def test_each_commit_has_its_conversion_and_a_run_holds_one(publish, tmp_path):
    assert hub_cache.known_commit(MODEL) is None
    publish(FIRST)
    with hub_cache.holding({}):
        assert hub_cache.commits_in(hub_cache.versions(MODEL)) == {MODEL: FIRST}
        publish(SECOND)
        assert (hub_cache.known_commit(MODEL), converted()) == (FIRST, FIRST)
    os.utime(tmp_path / f"cache/hub/some--whisper@{FIRST}/family.json", (1, 1))
    assert (hub_cache.known_commit(MODEL), converted()) == (SECOND, SECOND)
    shutil.rmtree(tmp_path / "hf")
    assert (hub_cache.known_commit(MODEL), converted()) == (SECOND, SECOND)


def test_what_an_earlier_converter_wrote_is_converted_again(publish, tmp_path):
    publish(FIRST)
    write(tmp_path / f"cache/hub/some--whisper@{FIRST}/family.json", '"whisper"')
    write(tmp_path / f"cache/hub/some--whisper@{FIRST}/model.bin", "faulty")
    assert converted() == FIRST


def test_a_folder_is_known_by_its_content(publish, tmp_path):
    folder = publish(FIRST)
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert hub_cache.known_commit(str(copy)) == hub_cache.known_commit(str(folder)) and converted(copy) == FIRST
    write(copy / "model.safetensors", "other weights")
    assert hub_cache.known_commit(str(copy)) != hub_cache.known_commit(str(folder))
    assert converted(copy) == "other weights"


def test_results_name_their_commit_and_follow_a_new_one(publish, tmp_path):
    soundfile.write(tmp_path / "clip.wav", tones("abc"), 16000)
    write(tmp_path / "speech.tsv", ["audio\ten\tde", "clip.wav\ta b c\tc b a"])
    data = "{asr_train: speech.tsv, asr_dev: speech.tsv, asr_test: speech.tsv}"
    systems = f"{{whisper: {{model: whisper, hub_id: {MODEL}}}}}"
    recipe = write(tmp_path / "recipe.yaml", f"format: 1\ntask: speech-cascade\ndata: {data}\nsystems: {systems}")
    heard = []
    for commit in (FIRST, SECOND):
        publish(commit)
        results = orchestrator.run(recipe, only="whisper", workdir=tmp_path / "work")
        (model,) = results.details["systems"]["whisper"]["hub_models"]
        assert (model["id"], model["commit"]) == (MODEL, commit)
        heard.append(lines(results.rows[0].hypotheses))
    assert heard[0] != heard[1]
