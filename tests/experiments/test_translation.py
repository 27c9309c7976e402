"""The translation recipe and its models, through the real OpenNMT-py."""

import json
import os
import pickle
import re
import shutil
from pathlib import Path

import pytest
import sacrebleu
from helpers import TINY_LSTM, TINY_NMT, cli, lines, parallel_text, read, sets, write

import orchestrator

pytestmark = pytest.mark.toolkits

LEARNS = {
    "all.steps": 250,
    "all.warmup_steps": 60,
    "all.checkpoint_steps": 100,
    "all.layers": 1,
    "all.decoding.max_length": 30,
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, toolkit_python):
    """A finished run, with a function that repeats its command."""
    folder = tmp_path_factory.mktemp("translation") / "my 'work' папка"
    data = {
        f"data.{part}": parallel_text(folder / "data #1" / part, part, size)
        for part, size in [("train", 2000), ("dev", 40), ("test", 60)]
    }
    for side in ("en", "de"):
        with (folder / f"data #1/train.{side}").open("a") as file:
            file.write("<s> a￨b </s> ｟newline｠ \u00a0 <blank> ￭\n" + ("\n" if side == "en" else "allein\n"))

    def run(*more, **options):
        settings = [word for key, path in data.items() for word in ("--set", f"{key}={path}")]
        return cli(
            "run",
            "translation",
            *settings,
            *sets(LEARNS, {"systems.lstm": None}),
            "--workdir",
            folder / "work",
            *more,
            **options,
        )

    run.work, run.data, run.first = folder / "work", folder / "data #1", run()
    return run


def results(trained, name="translation-demo"):
    return orchestrator.read_results(trained.work / "results" / name)


def test_both_models_learn(trained):
    assert min(results(trained).value(system, "bleu") for system in ("blstm", "transformer")) > 50
    for text in ("demo profile", "1 empty side", "--profile thesis"):
        assert text in trained.first.stdout
    assert {row.in_training for row in results(trained).record.rows} == {0}


def test_anyone_can_check_a_number(trained):
    for row in results(trained).rows:
        hypotheses, references = lines(row.hypotheses), [lines(row.references)]
        checked = {
            "bleu": sacrebleu.BLEU(),
            "bleu_tok": sacrebleu.BLEU(tokenize="none", smooth_method="none", force=True),
            "chrf": sacrebleu.CHRF(),
        }[row.metric].corpus_score(hypotheses, references)
        assert (row.value, row.n) == (pytest.approx(checked.score), len(hypotheses))


def test_provenance(trained):
    system = results(trained).details["systems"]["transformer"]
    (training,) = system["runs"]
    assert [point["step"] for point in training["curve"]] == [100, 200, 250]
    assert training["chosen"] == [max(training["curve"][::-1], key=lambda point: point["accuracy"])["step"]]
    assert (training["seed"], training["versions"]["OpenNMT-py"], system["spec"]["steps"]) == (1, "3.5.1", 250)
    assert training["device"] and training["training_seconds"] > 0
    assert [source["checksums"][0][:7] for source in system["data"]] == ["sha256:"] * 3
    assert {"train.yaml", "command.sh", "log.txt"} <= set(
        os.listdir(trained.work / "runs/translation-demo/transformer")
    )


def test_a_rerun_reads_no_corpus_and_starts_nothing(trained, tmp_path):
    spy = (
        "import sys\nsys.addaudithook(lambda event, what: event in ('open', 'subprocess.Popen') and print('SPY', "
        "event, what[0], file=sys.stderr))"
    )
    write(tmp_path / "sitecustomize.py", spy)
    before = results(trained).rows
    seen = trained("--only", "blstm", env={"PYTHONPATH": str(tmp_path)}).stderr
    assert "SPY open" in seen and "data #1" not in seen
    assert set(re.findall(r"Popen (.*)", seen)) <= {"nvidia-smi"}
    assert results(trained).rows == before


def test_a_decoding_setting_decodes_again_in_a_moved_folder(trained, tmp_path):
    moved = shutil.copytree(trained.work, tmp_path / "moved", symlinks=True)
    changed = sets({"systems.transformer.decoding.engine": "opennmt"})
    log = trained(*changed, "--workdir", moved).stderr
    assert "translate done" in log and "train" not in log
    ours, stock = (
        next(
            row
            for row in orchestrator.read_results(work / "results/translation-demo").rows
            if (row.system, row.split) == ("transformer", "test")
        )
        for work in (trained.work, moved)
    )
    assert ours.hypotheses.parent.name != stock.hypotheses.parent.name
    assert sum(a == b for a, b in zip(lines(ours.hypotheses), lines(stock.hypotheses), strict=True)) >= 57

    steps = set(os.listdir(moved / "steps"))
    assert "No run refers to" in cli("clean", "--workdir", moved, stdin="n\n").stdout
    assert set(os.listdir(moved / "steps")) == steps
    cli("clean", "--workdir", moved, stdin="y\n")
    assert sorted(name.split("-")[0] for name in steps - set(os.listdir(moved / "steps"))) == [
        "score",
        "score",
        "translate",
        "translate",
    ]
    assert "steps to do" not in trained(*changed, "--workdir", moved).stderr


def test_status_and_logs(trained):
    assert "2 of 2 systems done" in cli("status", "translation-demo", "--workdir", trained.work).stdout
    assert "Step 200" in cli("logs", "translation-demo", "blstm", "--workdir", trained.work).stdout
    assert (
        "Did you mean 'blstm'" in cli("logs", "translation-demo", "lstm", "--workdir", trained.work, fails=True).stderr
    )
    assert "without '/'" in trained("--name", "../outside", fails=True).stderr


def test_failures_name_their_cause_and_the_rest_goes_on(tmp_path, toolkit_python):
    data = parallel_text(tmp_path / "data", "train", 40)
    faults = {
        "systems.lstm.toolkit.rnn_size": 5,
        "systems.blstm.learning_rate": 1e37,
        "systems.transformer.toolkit": {"position_encoding": False, "max_relative_positions": 4},
    }
    given = sets(TINY_NMT, TINY_LSTM, {"data.train": data, "data.test": data, "keep_overlap": True}, faults)
    log = cli("run", "translation", *given, "--workdir", tmp_path, fails=True).stderr
    assert re.search(r"lstm: train failed. OpenNMT-py has no option 'rnn_size'.*\n  Log: .*log.txt", log)
    assert "blstm: train failed. Training diverged" in log
    assert log.index("blocks export") < log.index("also training data") < log.index("train started")
    assert {row["system"] for row in read(tmp_path / "results/translation-demo/results.json")["rows"]} == {
        "transformer"
    }
    assert re.search("blstm +failed", cli("status", "--workdir", tmp_path).stdout)


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    work = shutil.copytree(trained.work, folder / "work", symlinks=True)
    for system in ("blstm", "transformer"):
        cli("export", "translation-demo", system, "--out", folder / system, "--workdir", work)
    shutil.rmtree(work)
    return folder


@pytest.mark.parametrize(
    ("system", "env"), [("blstm", {}), ("transformer", {"ORCHESTRATOR_TOOLKIT_PYTHON": "/missing"})]
)
def test_an_exported_model_gives_the_runs_output(trained, exported, system, env):
    row = next(row for row in results(trained).rows if (row.system, row.split, row.metric) == (system, "test", "bleu"))
    sources, expected = lines(row.sources), lines(row.hypotheses)
    odd = ["", f"{sources[0]} {sources[1]}", "We buy a 日本\rlamp.", "the red " * 200]
    command = ("translate", "--model", exported / system)
    done = cli(*command, "--no-safeguards", stdin="\n".join([*sources, *odd]), env=env)
    output = done.stdout.split("\n")[:-1]
    assert (output[:62], len(output)) == ([*expected, "", f"{expected[0]} {expected[1]}"], 64)
    assert "never saw: '日', '本'" in done.stderr and "translated in parts: line 64" in done.stderr
    assert f"{row.value:.2f}" in (exported / system / "README.md").read_text()
    real = f"{sources[0].upper()} 🍕 We buy 1,234 {{things}} at https://example.org/en from Łukasz."
    shouted, _, rest = cli(*command, stdin=real, env=env).stdout.partition(" 🍕 ")
    assert shouted == expected[0].upper()
    assert all(rest.count(kept) == 1 for kept in ("{things}", "https://example.org/en", "Łukasz", "1.234"))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_a_folder_runs_none_of_it(exported, tmp_path):
    model = shutil.copytree(exported / "blstm", tmp_path / "model")
    write(model / "model/model.pt", pickle.dumps(Trap(tmp_path / "ran"), protocol=2))
    assert "missing or has changed" in cli("translate", "--model", model, fails=True).stderr
    manifest = read(model / "model.json") | {"files": {}}
    write(model / "model.json", json.dumps(manifest))
    assert "holds code" in cli("translate", "--model", model, fails=True).stderr
    manifest["spec"]["decoding"]["toolkit"] = {"log_file": str(tmp_path / "ran")}
    write(model / "model.json", json.dumps(manifest))
    assert "log_file is not among" in cli("translate", "--model", model, fails=True).stderr
    assert not (tmp_path / "ran").exists()
    write(model / "model.json", json.dumps(manifest | {"format": 99}))
    assert "Upgrade" in cli("translate", "--model", model, fails=True).stderr


def test_export_overwrites_nothing(trained, exported):
    assert (
        "not empty"
        in cli("export", "translation-demo", "blstm", "--out", exported, "--workdir", trained.work, fails=True).stderr
    )


def test_the_tuned_recipe(trained, tmp_path):
    data = {f"data.{part}": trained.data / part for part in ("train", "dev", "test")}
    tuned = {key: value for key, value in LEARNS.items() if "checkpoint" not in key} | {"all.checkpoint_steps": 25}
    found = orchestrator.run("translation-tuned", settings=data | tuned, workdir=trained.work)
    (training,) = found.details["systems"]["transformer"]["runs"]
    assert found.value("transformer", "bleu") > 50
    assert "pre_word_vecs_enc: embeddings.src.pt" in lines(
        trained.work / "runs" / found.name / "transformer/train.yaml"
    )
    assert len(training["chosen"]) == 3 and training["length_penalty"] in (0.6, 1.0, 1.4)
    assert "Runs compared" in cli("report", "translation-demo", found.name, "--workdir", trained.work).stdout
    cli("export", found.name, "transformer", "--int8", "--out", tmp_path / "m", "--workdir", trained.work)
    output = orchestrator.load_model(tmp_path / "m").translate(lines(trained.data / "test.en"))
    assert orchestrator.score("bleu", output, lines(trained.data / "test.de")).value == pytest.approx(
        found.value("transformer", "bleu"), abs=5
    )

    agreed = {"systems.agreed": {"from": "transformer", "decoding": {"consensus": 8}}}
    found = orchestrator.run("translation-tuned", settings=data | tuned | agreed, workdir=trained.work)
    assert found.value("agreed", "chrf") == pytest.approx(found.value("transformer", "chrf"), abs=8)
    cli("export", found.name, "agreed", "--out", tmp_path / "agreed", "--workdir", trained.work)
    row = next(row for row in found.rows if (row.system, row.split) == ("agreed", "test"))
    assert orchestrator.load_model(tmp_path / "agreed").translate(lines(row.sources)) == lines(row.hypotheses)
