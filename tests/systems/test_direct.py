"""Direct translators of speech: how they are planned, and one that ESPnet really trains."""

import json
import random
from itertools import permutations

import pytest
import soundfile
import stand_in_hub
import yaml
from annotated_files import textgrid
from helpers import cli, lines, read, start, wait_for, write
from stand_in_project import Project

import orchestrator
from orchestrator.errors import OrchestratorError
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.resolving import Definitions, system_specs
from orchestrator.systems.exports.export import export
from testbed.processes import processes_in
from testbed.tone_language import tones

WORDS = {"a": "été", "b": "nuit", "c": "pluie", "d": "vent", "e": "ciel"}
SAID = random.Random(1).sample(["".join(each) for count in (2, 3) for each in permutations(WORDS, count)], 80)


def french(text):
    """In the opposite order."""
    return " ".join(WORDS[letter] for letter in reversed(text)).capitalize() + "."


def write_clips(folder, *languages, untranscribed=0):
    for text in SAID:
        soundfile.write(folder / f"{text}.wav", tones(text), 16000)
    for part, texts in (("train", SAID[16:]), ("dev", SAID[:8]), ("test", SAID[8:16])):
        blank = texts[:untranscribed] if part == "train" else []
        rows = [{"audio": f"{each}.wav", "mdw": "" if each in blank else each, "fr": french(each)} for each in texts]
        columns = ["audio", *languages]
        write(folder / f"{part}.tsv", ["\t".join(columns), *("\t".join(map(row.get, columns)) for row in rows)])


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    project = Project(tmp_path, monkeypatch, caplog)

    def run(systems=None, **data):
        systems = {"whisper": None, "transformer": None} | (systems or {})
        recipe = {"extends": "speech-cascade-tuned", "source": "mdw", "target": "fr", "systems": systems}
        write(project.recipe, yaml.dump(recipe | {"data": {"asr_train": "."} | data}, sort_keys=False))
        return project.run().record

    project.run_with = run
    return project


@pytest.mark.whole
def test_it_learns_from_every_translated_clip_and_starts_with_the_recognizers_encoder(project, tmp_path):
    write_clips(tmp_path, "mdw", "fr", untranscribed=24)
    project.run_with()
    direct, asr = project.model("direct"), project.model("asr")
    assert (direct / "recognizer").resolve() == asr
    assert lines(direct / "data/characters.txt") == lines(asr / "data/tokens.txt")
    assert len(lines(asr / "data/train.text")) == 40
    transcripts, texts = (
        [line[10:] for line in lines(direct / f"data/train.{each}")] for each in ("transcripts", "text")
    )
    assert transcripts == [""] * 24 + SAID[40:]
    assert [text.replace(" ", "").replace("▁", " ").strip() for text in texts] == list(map(french, SAID[16:]))
    assert {piece for text in texts for piece in text.split()} < set(lines(direct / "data/tokens.txt"))


@pytest.mark.whole
def test_what_the_speech_has_no_text_for_is_left_out(project, tmp_path):
    write_clips(tmp_path, "fr")
    record = project.run_with(asr_train="train.tsv")
    assert project.toolkits.trained == ["direct"] and record.systems["final"].choice.chosen == "direct"
    assert "speech has no transcripts in 'mdw'" in project.said
    write_clips(tmp_path, "mdw")
    assert set(project.run_with().systems) == {"asr", "lm"}
    assert "speech has no translations in 'fr'" in project.said


@pytest.mark.whole
def test_untranscribed_clips_are_never_held_out_from_a_recognizer(project, tmp_path):
    write_clips(tmp_path, "mdw", "fr", untranscribed=24)
    project.run_with(asr_train="train.tsv")
    data = project.model("direct") / "data"
    assert [len(lines(data / f"{part}.transcripts")) for part in ("train", "dev")] == [56, 4]
    assert all(line[10:] for line in lines(data / "dev.transcripts"))


@pytest.mark.whole
def test_exports_are_trained_further_with_their_own_tokens(project, tmp_path):
    write_clips(tmp_path, "mdw", "fr")
    project.run_with()
    for name in ("asr", "direct"):
        project.command("export", "mine", name, "--out", tmp_path / f"old-{name}")
    more = {"more": {"from": "old-direct", "finetune": {}}, "new": {"from": "old-asr", "target": "fr", "finetune": {}}}
    project.run_with(more)
    assert sorted(project.toolkits.trained) == ["more", "new"]
    for name in ("tokens.txt", "characters.txt", "train.text"):
        assert lines(project.model("more") / "data" / name) == lines(project.model("direct") / "data" / name)
    assert (project.model("more") / "parent").exists() and (project.model("new") / "recognizer").exists()
    with pytest.raises(OrchestratorError, match="encoder of asr has another design"):
        project.run_with({"direct": {"elayers": 3}})


@pytest.mark.whole
def test_a_cascade_with_a_hub_model_is_marked_and_its_export_says_how_to_run_it(project, tmp_path):
    write_clips(tmp_path, "mdw", "fr")
    for part in ("train", "dev", "test"):
        write(tmp_path / f"{part}.tsv", (tmp_path / f"{part}.tsv").read_text().replace("mdw", "en"))
    stand_in_hub.write_model(tmp_path / "heard", "whisper")
    systems = {"whisper": {"from": "heard"}, "mt": {"model": "transformer"}, "final": {"best_of": ["whisper+mt"]}}
    data = {"asr_train": ".", "mt_train": "train.tsv"}
    write(project.recipe, yaml.dump({"task": "speech-cascade", "target": "fr", "data": data, "systems": systems}))
    run = MeasuredRun(project.run())
    (hub,) = run.systems["whisper"].hub_models
    assert list(map(run.title, ("final", "whisper+mt", "gold+mt"))) == [
        f"final ({hub.id})",
        f"whisper+mt ({hub.id})",
        "gold+mt",
    ]
    with pytest.raises(
        OrchestratorError, match=r"export mine mt --out mt && orchestrator speech AUDIO --asr \S*heard --mt mt"
    ):
        export(project.work, "mine", "final", tmp_path / "out")


@pytest.mark.whole
def test_a_cascade_that_ran_alone_exports_its_best_seed(project, tmp_path):
    write_clips(tmp_path, "mdw", "fr")
    data = {"asr_train": "."} | {f"mt_{part}": f"{part}.tsv" for part in ("train", "dev", "test")}
    systems = {"asr": {"model": "conformer"}, "mt": {"model": "transformer"}, "final": {"best_of": ["asr+mt"]}}
    recipe = {"task": "speech-cascade", "source": "mdw", "target": "fr", "seeds": [1, 2]}
    write(project.recipe, yaml.dump(recipe | {"data": data, "systems": systems}))
    results = project.run(only="final", no_test=True)
    assert {row.system for row in results.rows} == {"asr+mt", "final"}
    for best in (1, 2):
        rows = [row | {"value": 20 if row["seed"] == best else 10} for row in results.details["rows"]]
        write(results.path, json.dumps(results.details | {"rows": rows}))
        export(project.work, "mine", "final", tmp_path / str(best))
        cards = [path.read_text() for path in (tmp_path / str(best)).glob("*/README.md")]
        assert [f"seed {best}." in card for card in cards] == [True, True]


@pytest.mark.whole
def test_other_speakers_give_another_split_and_so_another_training(project, tmp_path):
    write_clips(tmp_path)
    for name, pattern in (("wav.scp", "{0} {0}.wav"), ("text", "{0} {0}")):
        write(tmp_path / "kaldi" / name, list(map(pattern.format, SAID)))
    for speakers, trained in ((0, ["asr"]), (10, ["asr"]), (10, []), (11, ["asr"])):
        if speakers:
            write(tmp_path / "kaldi/utt2spk", [f"{each} s{at % speakers}" for at, each in enumerate(SAID)])
        project.run_with({"lm": None}, asr_train="kaldi")
        assert project.toolkits.trained == trained


@pytest.mark.whole
def test_the_warning_about_digits_needs_digits_and_comes_once(project, tmp_path):
    write_clips(tmp_path, "mdw", "fr")
    tables = {f"mt_{part}": f"{part}.tsv" for part in ("train", "dev", "test")}
    translator = {"transformer": {"text": {"clean": False}, "decoding": {"length_penalty": 1.0}}}
    project.run_with(translator, **tables)
    assert "digits stay" not in project.said
    for name in tables.values():
        write(tmp_path / name, [line.replace("\ta", "\t7a").replace("\tb", "\t7b") for line in lines(tmp_path / name)])
    project.run_with(translator, **tables)
    assert project.said.count("digits stay as they are") == 1


@pytest.mark.parametrize(
    ("setting", "candidates"),
    [
        ("systems.whisper=null", ["asr+transformer", "direct"]),
        ("systems.asr=null", ["whisper+transformer"]),
        ("systems.asr.model=whisper", ["asr+transformer", "whisper+transformer"]),
        ("systems.asr.model=conformer", ["asr+transformer", "whisper+transformer", "direct"]),
    ],
)
def test_the_shipped_choice_goes_on_without_what_the_user_removes(setting, candidates):
    final = Definitions(load_recipe("speech-cascade-tuned", "demo", [setting])).get("final", None)
    assert [each.name for each in final.candidates] == candidates


@pytest.mark.parametrize("profile", ["demo", "small", "thesis"])
def test_only_the_shipped_direct_model_translates(profile):
    specs = system_specs(load_recipe("speech-cascade-tuned", profile, ["target=fr"]))
    assert (specs["asr"].translation, specs["direct"].translation.encoder_from) == (None, "asr")


@pytest.mark.toolkits
def test_it_learns_without_transcripts_survives_a_kill_and_is_exported(tmp_path, toolkit_python):
    write_clips(tmp_path, "fr")
    direct = {"model": "conformer", "target": "fr", "encoder": "branchformer", "mels": 16, "elayers": 1, "dlayers": 1}
    direct |= {"adim": 48, "eunits": 64, "dunits": 64, "aheads": 2, "kernel": 7, "dropout": 0.0, "batchsize": 8}
    direct |= {"specaugment": False, "speed_perturbation": False, "opt": "muon", "learning_rate": 0.01, "anneal": True}
    direct |= {"epochs": 40, "warmup_steps": 20, "average": 2, "decoding": {"beam_size": 2}}
    direct["translation"] = {"ctc_weight": 0.1}
    recipe = {"task": "speech-cascade", "source": "mdw", "target": "fr", "data": {"asr_train": "."}}
    write(tmp_path / "tones.yaml", yaml.dump(recipe | {"systems": {"direct": direct}}))
    command = ["run", tmp_path / "tones.yaml", "--no-test", "--workdir", tmp_path / "work"]

    step, driver = tmp_path / "work/runs/tones-demo/direct", start(*command)
    wait_for(lambda: driver.poll() is not None or read(step / "progress.json").get("saved"))
    driver.kill()
    assert "rror" not in driver.communicate()[1]
    wait_for(lambda: not processes_in(tmp_path))
    cli(*command)
    assert (step / "log.txt").read_text().count(" 1/40epoch started") == 1
    assert [point["epoch"] for point in read(step / "done.json")["curve"]] == list(range(1, 41))
    results = orchestrator.read_results(tmp_path / "work/results/tones-demo")
    written = lines(results.rows[0].hypotheses)
    assert sum(map(str.__eq__, written, map(french, SAID))) >= 4  # these eight were not in training

    cli("export", "tones-demo", "direct", "--out", "model", cwd=tmp_path)
    seconds = len(tones(SAID[0])) / 16000
    write(tmp_path / f"{SAID[0]}.TextGrid", textgrid({"tx": [(0, seconds, "?")]}))
    used = cli("speech", f"{SAID[0]}.TextGrid", "--asr", "model", "--target", "fr", "--format", "txt", cwd=tmp_path)
    assert used.stdout.strip() == written[0]
