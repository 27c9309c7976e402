"""Each recipe's thesis profile, from archives on a loopback server to results.json, with sizes and steps cut."""

import json
import shutil

import miniatures
import pytest
import soundfile
import yaml
from helpers import TINY_LSTM, TINY_NMT, cli, lines, sets, write

import orchestrator
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.thesis.comparability import differences
from orchestrator.toolkits.launch import Launched
from testbed.tone_language import tones

pytestmark = pytest.mark.toolkits

TINY_SPEECH = {
    "systems.asr": {
        "mels": 16, "elayers": 1, "eunits": 32, "eprojs": 32, "dunits": 32, "adim": 32, "batchsize": 4,
        "opt": "adam", "learning_rate": 0.002, "epochs": 18, "patience": None, "mtlalpha": 0.8,
        # CTC hears words that it was not taught. Accuracy on six clips peaks by luck, long before the loss has fallen.
        "decoding": {"lm_weight": 0.1, "ctc_weight": 0.9},
        "toolkit": {"best_model_criterion": [["valid", "loss", "min"]]},
    },
    "systems.lm": {"lm_layers": 1, "lm_units": 16, "lm_batchsize": 8, "lm_epochs": 6},
    "systems.whisper": {"hub_id": "openai/whisper-tiny", "beam_size": 1},
}  # fmt: skip


@pytest.fixture(scope="module")
def thesis(web, tmp_path_factory, toolkit_python):
    folder = tmp_path_factory.mktemp("thesis")
    env = miniatures.serve(web, folder)

    def run(recipe, *more):
        done = cli(
            "run",
            recipe,
            "--profile",
            "thesis",
            "--gpus",
            "none",
            "--workdir",
            folder,
            "--data-dir",
            folder / "data",
            *more,
            env=env,
        )
        return orchestrator.read_results(folder / "results" / f"{recipe}-thesis"), done.stderr

    run.work = folder
    return run


def test_translit(thesis):
    results, log = thesis(
        "translit",
        "--only",
        "be-x-old/lstm",
        "--only",
        "ru/transformer-baseline",
        *sets(TINY_NMT, TINY_LSTM, {"systems.transformer-baseline.heads": 2}),
    )
    assert {(row.system, row.n) for row in results.rows} == {("be-x-old/lstm", 3), ("ru/transformer-baseline", 6)}
    assert (
        len([system for system in results.details["systems"].values() if system["spec"]["type"] != "romanizer"]) == 91
    )
    assert "the published count is 229,680" in log and "meant for GPUs" in log


def test_translation(thesis):
    results, log = thesis("translation", *sets(TINY_NMT, TINY_LSTM))
    assert {(row.system, row.split, row.n) for row in results.rows} == {
        (system, split, 6) for system in ("lstm", "blstm", "transformer") for split in ("dev", "test")
    }
    assert "wmt14 has 91 entries; the published count is 4,500,000" in log
    assert results.details["systems"]["lstm"]["differences"][0].startswith("an override")
    assert not list(thesis.work.glob("steps/unpack-*/files/training/*.fr"))


@pytest.fixture(scope="module")
def cascade(thesis):
    said = [text for utterances in miniatures.iwslt_segments("tst2015").values() for text in utterances]
    transcripts = {"data.transcripts.tst2015": write(thesis.work / "said.txt", said)}
    return thesis("speech-cascade", *sets(TINY_NMT, TINY_LSTM, TINY_SPEECH, transcripts))[0]


def test_the_recognizer_and_its_lm_learn(cascade):
    assert max(cascade.value("asr", "wer", split) for split in ("dev", "test", "tst2013", "tst2015")) < 30
    curve = cascade.details["systems"]["lm"]["runs"][0]["curve"]
    assert curve[-1]["loss"] < 0.8 * curve[0]["loss"]  # with the thesis' SGD at 1.0


def test_every_pair_of_table_11_is_scored_by_talk(cascade):
    pairs = {(row.system, row.split): row for row in cascade.rows if "+" in row.system and row.metric == "bleu"}
    sources = [(first, split) for first in ("asr", "whisper", "gold") for split in ("tst2013", "tst2015")] + [
        ("transcripts", "tst2015")
    ]
    assert set(pairs) == {
        (f"{first}+{second}", split) for first, split in sources for second in ("blstm", "transformer")
    }
    row = pairs["transcripts+blstm", "tst2015"]
    assert lines(row.references) == ["wir sehen das buch", "er kauft es"] * 2
    assert "resegmented" in row.signature and row.unknown_words["unknown"] == row.unknown_words["words"] > 0
    assert cascade.value("transcripts", "wer", "tst2015") == 0
    assert any("2017 training text" in note for note in cascade.details["notes"])


def test_the_report_names_the_stand_in_for_ims_speech(cascade, thesis):
    shown = cli("report", "--all", cascade.name, "--workdir", thesis.work).stdout
    for text in (
        "whisper (openai/whisper-tiny)",
        "[19.42]",
        "another recognizer",
        "Where the cascade loses",
        "Table 14",
    ):
        assert text in shown


@pytest.fixture(scope="module")
def recognizer(cascade, thesis):
    cli("export", cascade.name, "asr", "--out", thesis.work / "asr", "--workdir", thesis.work)
    return thesis.work / "asr"


def test_the_exported_recognizer_is_the_runs_and_batching_changes_no_text(cascade, thesis, recognizer):
    step = next(
        path.parent
        for path in thesis.work.glob("steps/recognize-*/step.json")
        if json.loads(path.read_text())["label"] == "asr test"
    )
    clips = [str((step / line.split("\t")[0]).resolve()) for line in lines(step / "speech/clips.tsv")]
    stock = Launched("espnet", ["decode", str(step / "decode.yaml"), "--unbatched"], folder=recognizer)
    assert [text.strip() for text in stock.ask(clips)] == lines(step / "source.txt")


def test_speech_with_our_own_models(cascade, thesis, recognizer, spoken, tmp_path):
    cli("export", cascade.name, "transformer", "--out", tmp_path / "mt", "--workdir", thesis.work)
    soundfile.write(tmp_path / "silence.wav", 0 * tones("abcde"), 16000)
    done = cli(
        "speech", spoken, tmp_path / "silence.wav", "--asr", recognizer, "--mt", tmp_path / "mt", "--format", "json"
    )
    talk, silence = (json.loads(line)["cues"] for line in done.stdout.splitlines())
    assert talk and all(set(cue["text"]) <= set("abcde ") and cue["translation"] for cue in talk)
    assert silence == []


def test_an_exported_recognizer_is_a_system_and_can_be_tuned(recognizer, tmp_path):
    """At a rate of almost zero, the whole path must give the parent's own text."""
    texts = [f"{a}{b} {c}" for a, b, c in zip("abcdeabcdeab", "bcdeacdeabde", "cdeabeabcdca", strict=True)]
    for text in texts:
        soundfile.write(tmp_path / f"{text}.wav", tones(text), 16000)
    write(tmp_path / "dev.tsv", ["audio\ten", *(f"{text}.wav\t{text}" for text in texts)])
    write(tmp_path / "new.tsv", ["audio\ten", *(f"{text}.wav\t{text}z" for text in texts)])
    recipe = write(
        tmp_path / "tuning.yaml",
        f"task: speech-cascade\ndata: {{asr_dev: dev.tsv}}\nsystems:\n  same: {{from: {recognizer}}}\n"
        "  still: {from: same, finetune: {steps: 3, learning_rate: 1.0e-12}, data: {train: new.tsv}}",
    )
    results = orchestrator.run(recipe, settings={"keep_overlap": True}, workdir=tmp_path / "work")
    same, still = (lines(row.hypotheses) for row in results.rows if row.metric == "wer")
    assert (still, results.value("same", "cer", "dev") < 30) == (same, True)
    assert any("cannot spell 20.00% of the characters: 'z'" in warning for warning in results.record.warnings)
    refused = cli("run", recipe, "--set", "source=fr", "--set", "systems.still=null", "--dry-run", fails=True)
    assert "its model knows en, which does not meet fr" in refused.stderr


def test_a_recognizer_that_would_load_code_is_refused(recognizer, tmp_path):
    model = shutil.copytree(recognizer, tmp_path / "model")
    config = yaml.safe_load((model / "model/config.yaml").read_text())
    write(model / "model/config.yaml", yaml.dump(config | {"frontend": "s3prl"}))
    with pytest.raises(orchestrator.OrchestratorError, match="frontend: s3prl"):
        orchestrator.load_model(model)


def test_only_the_thesis_own_settings_are_comparable(tmp_path):
    def reasons(*settings):
        run = Run(RunOptions("speech-cascade", "thesis", settings, workdir=tmp_path, data_dir=tmp_path))
        return differences(run.recipe, run.plan)

    assert {name for name, found in reasons("seeds=[1,2]", "all.max_gpus=1").items() if found} == {
        "whisper",
        "whisper+blstm",
        "whisper+transformer",
    }
    changed = reasons("systems.lm.lm_units=8", "data.mt_train=wmt14")
    assert changed["asr"] == ["an override (lm_units)"]
    assert changed["asr+blstm"] == ["an override (lm_units)", "other data (data.mt_train)"]
