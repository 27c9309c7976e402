"""Each family of hub translator, as a tiny model in its layout: used as it is, fine-tuned, and exported."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import ctranslate2
import pytest
from helpers import ROOT, cli, lines, read, start, wait_for, write

import orchestrator
from orchestrator.errors import OrchestratorError
from testbed.processes import processes_in

pytestmark = pytest.mark.toolkits

KNOWN = {
    "The dog sleeps.": "Der Hund schläft.",
    "A cat sees the bird.": "Eine Katze sieht den Vogel.",
    "We drink tea.": "Wir trinken Tee.",
}
NEW = {
    "The dog sleeps.": "Der Vogel schläft.",
    "A cat sees the bird.": "Wir trinken den Tee.",
    "We see the dog.": "Eine Katze sieht den Hund.",
}
REVERSED = [" ".join(reversed(source.split())) for source in KNOWN]
QUICKLY = {"steps": 120, "learning_rate": 0.01, "batch_size": 3}
# With a length penalty, CTranslate2 may stop on a few poor short candidates, whatever the model has learnt.
LIKELIEST = {"decoding": {"length_penalty": 0}}


@pytest.fixture(scope="module")
def home(tmp_path_factory, toolkit_python):
    """The current folder, with the models and a cache of its own. `clinic` holds NEW, in every language."""
    folder = tmp_path_factory.mktemp("hub")
    text = [*KNOWN, *KNOWN.values(), *NEW, *NEW.values(), "translate English to German: Spanish"]
    write(folder / "pairs.json", json.dumps([list(KNOWN.items()), text]))
    subprocess.run([toolkit_python, Path(__file__).parents[1] / "support/tiny_hub_models.py"], cwd=folder, check=True)
    for part in ("train", "dev", "test"):
        write(folder / f"clinic/{part}.en", list(NEW))
        for language in ("de", "fr", "mdw"):
            write(folder / f"clinic/{part}.{language}", list(NEW.values()))
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("ORCHESTRATOR_TOOLKIT_PYTHON", str(toolkit_python))
        monkeypatch.setenv("ORCHESTRATOR_CACHE", str(folder / "cache"))
        monkeypatch.chdir(folder)
        yield folder


def recipe(name, target, **systems):
    data = {part: f"clinic/{part}" for part in ("train", "dev", "test")}
    values = {"task": "translation", "target": target, "data": data, "keep_overlap": True, "systems": systems}
    return write(Path(f"{name}.yaml"), json.dumps(values))


def output(name, system):
    folder = Path("work/results", f"{name}-demo")
    rows = read(folder / "results.json")["rows"]
    return lines(folder / next(row["hypotheses"] for row in rows if (row["system"], row["split"]) == (system, "test")))


@pytest.mark.parametrize(("model", "other"), [("t5", "es"), ("m2m100", "es"), ("nllb", "aym")])
def test_a_model_is_told_the_direction(home, model, other):
    assert orchestrator.load_model(model).translate(list(KNOWN)) == list(KNOWN.values())
    assert orchestrator.load_model(model, target=other).translate(list(KNOWN)) == REVERSED
    with pytest.raises(OrchestratorError, match=r"not en into mdw|no token for the language 'mdw'"):
        orchestrator.load_model(model, target="mdw")


def test_marian_knows_its_direction_and_its_code_is_not_run(home):
    shutil.copytree("marian", "with-code")
    write(Path("with-code/own.py"), f"open({str(home / 'ran')!r}, 'w')")
    own = {"AutoConfig": "own.A", "AutoModelForSeq2SeqLM": "own.B", "AutoTokenizer": ["own.C", None]}
    for path in map(Path, ("with-code/config.json", "with-code/tokenizer_config.json")):
        write(path, json.dumps(read(path) | {"auto_map": own}))
    translator = orchestrator.load_model("with-code")
    assert (translator.source, translator.target) == ("en", "fr")
    assert translator.translate(list(KNOWN)) == list(KNOWN.values())
    assert not (home / "ran").exists()


def test_the_recipe_of_the_manual(home):
    """At a rate of almost zero nothing changes, and a run's output is that of `translate`."""
    page = (ROOT / "docs/fine-tuning.md").read_text()
    write(Path("clinic.yaml"), re.search(r"```yaml\n(.*?)```", page, re.S)[1].replace("google-t5/t5-small", "t5"))
    run, export, translate = (command.split() for command in re.findall(r"    python -m orchestrator (.*)", page))
    run += ["--set", "keep_overlap=true"]
    cli(*run, "--set", "systems.tuned.finetune.learning_rate=1e-12", "--set", "systems.tuned.finetune.steps=4")
    cli(*export)
    stock = cli("translate", "--model", "t5", "clinic/test.en").stdout.splitlines()
    assert stock[:2] == list(KNOWN.values())[:2]
    assert output("clinic", "stock") == output("clinic", "tuned") == cli(*translate).stdout.splitlines() == stock


def test_a_killed_fine_tuning_resumes_learns_and_is_tuned_again_from_its_export(home):
    path = recipe("killed", "fr", tuned={"from": "marian", "finetune": QUICKLY | {"steps": 300}} | LIKELIEST)
    driver = start("run", path, "--jobs", "1")
    seal = wait_for(lambda: next(home.glob("work/steps/train-*/checkpoints/*/whole.json"), None), 600)
    driver.kill()
    driver.communicate()
    step = seal.parents[2]
    wait_for(lambda: not processes_in(step))
    assert not (step / "done.json").exists()
    saved = max((read(each) for each in step.glob("checkpoints/*/whole.json")), key=lambda each: each["step"])
    write(step / "checkpoints/checkpoint-299/trainer_state.json", "cut sho")
    write(step / "log.txt", "")
    cli("run", path, "--jobs", "1")
    (training,) = read("work/results/killed-demo/results.json")["systems"]["tuned"]["runs"]
    assert [point["step"] for point in training["curve"]] == [75, 150, 225, 300]
    assert (step / "log.txt").read_text().count("eval_loss") == 4 - len(saved["curve"])
    assert not (step / "checkpoints").exists()
    assert output("killed", "tuned") == list(NEW.values())

    cli("export", "killed-demo", "tuned", "--out", "exported")
    assert ctranslate2.Translator("exported/model/ctranslate2").translate_batch([["▁The", "</s>"]])[0].hypotheses
    assert orchestrator.load_model("exported").translate(list(NEW)) == list(NEW.values())
    Path("marian").rename("gone")
    try:
        again = recipe("again", "fr", again={"from": "exported", "finetune": {"steps": 2, "learning_rate": 1e-12}})
        cli("run", again)
        cli("export", "again-demo", "again", "--out", "exported-again")
    finally:
        Path("gone").rename("marian")
    assert output("again", "again") == list(NEW.values())
    card = Path("exported-again/README.md").read_text().replace("\\", "")
    assert re.search(r"marian, commit sha256-\w+, whose licence is cc-by-4.0", card) and "model/ctranslate2" in card


def test_lora_teaches_a_language_that_has_no_token(home):
    assert "no token for the language 'mdw'" in cli("run", recipe("new", "mdw", x={"from": "nllb"}), fails=True).stderr
    cli("run", recipe("new", "mdw", tuned={"from": "nllb", "finetune": QUICKLY | {"lora": {"rank": 8}}} | LIKELIEST))
    assert output("new", "tuned") == list(NEW.values())
    (training,) = read("work/results/new-demo/results.json")["systems"]["tuned"]["runs"]
    assert "peft" in training["versions"]
    cli("export", "new-demo", "tuned", "--out", "mboshi")
    assert orchestrator.load_model("mboshi").translate(list(NEW)) == list(NEW.values())


def test_a_target_that_the_model_cannot_spell_is_refused_before_training(home):
    for part in ("train", "dev", "test"):
        write(home / f"clinic/{part}.el", ["Der λ Hund.", "Wir λω.", "Eine Katze."])
    refused = cli("run", recipe("greek", "el", tuned={"from": "nllb", "finetune": QUICKLY}), fails=True).stderr
    assert "cannot spell 'el': 67% of the training lines" in refused and "'λ', 'ω'" in refused
    assert "train started" not in refused


def test_two_targets_without_tokens_are_refused(home):
    for part in ("train", "dev", "test"):
        write(home / f"clinic/{part}.qaa", list(KNOWN.values()))
    path = recipe("both", ["mdw", "qaa"], tuned={"from": "nllb", "finetune": QUICKLY | {"stand_in": "de"}})
    assert "cannot be told whether to write 'mdw' or 'qaa'" in cli("run", path, fails=True).stderr
