"""COMET with a tiny checkpoint of random weights, against comet-score itself."""

import json
import re
import subprocess

import pytest
from helpers import cli, write

import orchestrator
from orchestrator.corpora.registered import phrasebook
from orchestrator.report.analysis.measurements import MeasuredRun, p_value
from orchestrator.toolkits import runtime

pytestmark = pytest.mark.toolkits

# One process builds the model and runs comet-score's own command, since the imports take most of the time.
BUILD_AND_SCORE = """
import os, sys, pytorch_lightning, tokenizers, torch, transformers, yaml
from comet.cli.score import score_command
from comet.models import RegressionMetric

text = open("test.en").read() + open("test.de").read()
words = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(set(text.split()))]
tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
tokenizer.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
transformers.XLMRobertaTokenizerFast(tokenizer_object=tokenizer).save_pretrained("encoder")
shape = dict(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16)
transformers.XLMRobertaConfig(vocab_size=len(words), **shape).save_pretrained("encoder")
torch.manual_seed(1)
model = RegressionMetric(pretrained_model=os.path.abspath("encoder"), hidden_sizes=[16], load_pretrained_weights=False)
os.makedirs("tiny/checkpoints")
saved = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
torch.save(saved | {"pytorch-lightning_version": pytorch_lightning.__version__}, "tiny/checkpoints/model.ckpt")
yaml.safe_dump(dict(model.hparams), open("tiny/hparams.yaml", "w"))
sys.argv[1:] = "-s test.en -t good.de bad.de -r test.de --model tiny/checkpoints/model.ckpt --only_system".split()
score_command()
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The folder, and comet-score's figure for each output."""
    folder, pairs = tmp_path_factory.mktemp("comet"), list(phrasebook.sentences("test", 30))
    write(folder / "test.en", [pair.source for pair in pairs])
    write(folder / "test.de", [pair.target for pair in pairs])
    write(folder / "good.de", [pair.target for pair in pairs])
    write(folder / "bad.de", ["", *(pair.target.split()[0] for pair in pairs[1:])])
    python = runtime.ensure_environment("comet") / "bin/python"
    done = subprocess.run([python, "-c", BUILD_AND_SCORE], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    theirs = {name: 100 * float(value) for name, value in re.findall(r"(\w+)\.de\tscore: (\S+)", done.stdout)}
    assert abs(theirs["good"] - theirs["bad"]) > 0.1
    return folder, theirs


def test_our_figure_is_comet_scores(project):
    folder, theirs = project
    files = [folder / "bad.de", folder / "test.de", "--sources", folder / "test.en", "--model", folder / "tiny"]
    found = json.loads(cli("score", "comet", *files, "--json").stdout)
    assert found["value"] == pytest.approx(theirs["bad"], abs=0.01)
    assert found["signature"].startswith("comet|nrefs:1|model:tiny|commit:") and found["n"] == 30


def test_a_recipe_chooses_by_comet_and_tests_the_difference(project):
    folder, theirs = project
    systems = {name: {"outputs": {"dev": f"{name}.de"}} for name in theirs} | {"final": {"best_of": list(theirs)}}
    recipe = {"task": "translation", "data": {"dev": "test"}, "choose_by": "comet", "comet_model": "tiny"}
    file = write(folder / "study.yaml", json.dumps(recipe | {"systems": systems}))
    results = orchestrator.run(file, workdir=folder / "work", no_test=True)
    assert {name: results.value(name, "comet", "dev") for name in theirs} == pytest.approx(theirs, abs=0.01)
    assert results.record.systems["final"].choice.chosen == max(theirs, key=theirs.get)
    good, bad = (MeasuredRun(results).get(name, "comet", "dev") for name in ("good", "bad"))
    low, high = good.resampled.interval()
    assert low < good.value < high and p_value(good, bad) < 0.05
    assert "with COMET" in " ".join(cli("report", "--workdir", folder / "work").stdout.split())
