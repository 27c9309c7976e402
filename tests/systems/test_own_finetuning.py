"""Training our own models further, from a system or an export, and one model for two directions."""

import shutil

import pytest
from helpers import cli, lines, write

import orchestrator
from orchestrator.corpora.registered import phrasebook

pytestmark = pytest.mark.toolkits

RECIPE = """\
extends: translation-tuned
data: {train: old/train, dev: old/dev, test: old/test}
systems:
  transformer:
    layers: 1
    d_model: 48
    d_ff: 96
    batch_size: 400
    steps: 400
    warmup_steps: 60
    embedding_init: random
    choose_checkpoint_by: chrf
    average: 1
    decoding: {beam_size: 2, max_length: 30, length_penalty: 1.0}
    data: {train: [old/train, {path: old/train, source: de, target: en}]}
  backward: {from: transformer, source: de, target: en}
  still: {from: transformer, finetune: {steps: 2, learning_rate: 1.0e-12}, data: {train: new/train}}
  tuned:
    from: transformer
    finetune: {}
    choose_checkpoint_by: token_accuracy
    data: {train: new/train, test: {new: new/test}}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory, toolkit_python):
    """In the new data, every translation begins with the same two words, and the rest is backwards."""
    folder = tmp_path_factory.mktemp("tuning")
    for part, count in [("train", 1000), ("dev", 30), ("test", 30)]:
        pairs = phrasebook.sentences(part, count)
        for domain in ("old", "new"):
            write(folder / f"{domain}/{part}.en", [pair.source for pair in pairs])
        write(folder / f"old/{part}.de", [pair.target for pair in pairs])
        write(
            folder / f"new/{part}.de",
            [
                " ".join(["die die", *pair.target.split()[::-1], *["日"] * (number == 7)])
                for number, pair in enumerate(pairs)
            ],
        )
    results = orchestrator.run(write(folder / "tuning.yaml", RECIPE), workdir=folder / "work")
    cli("export", results.name, "transformer", "--out", folder / "exported", "--workdir", folder / "work")
    return folder, results


def output(results, system, split="test"):
    return lines(
        next(row for row in results.rows if (row.system, row.split, row.metric) == (system, split, "bleu")).hypotheses
    )


def test_one_model_serves_both_directions(study):
    folder, results = study
    assert min(results.value(system, "bleu") for system in ("transformer", "backward")) > 30
    backward = orchestrator.load_model(folder / "exported", target="en")
    assert (backward.source, backward.translate(lines(folder / "old/test.de"))) == ("de", output(results, "backward"))


def test_checkpoints_are_chosen_by_the_real_metric(study):
    (training,) = study[1].record.systems["transformer"].runs
    best = sorted(training.curve, key=lambda point: (point.score, point.step), reverse=True)[:1]
    assert (training.chosen_by, training.chosen) == ("chrf", [point.step for point in best])
    assert best[0].score == pytest.approx(study[1].value("transformer", "chrf", "dev"), abs=10)


def test_a_rate_of_almost_zero_changes_nothing(study):
    assert output(study[1], "still") == output(study[1], "transformer")


def test_the_defaults_learn_the_new_data_and_the_run_says_what_was_lost(study):
    results = study[1]
    assert sum(line.startswith("die die ") for line in output(results, "tuned", "new")) >= 25
    assert not any(line.startswith("die die ") for line in output(results, "transformer"))
    warnings = "\n".join(results.record.warnings)
    assert "tuned: it is worse on dev than its parent" in warnings and "still: it is worse" not in warnings
    assert "cannot spell 0.00% of the source tokens and 0.01% of the target tokens, such as '日'" in warnings


def test_an_export_serves_as_it_is_and_can_be_tuned(study, tmp_path):
    folder, results = study
    recipe = write(
        folder / "from-export.yaml",
        "task: translation\ndata: {test: new/test}\nsystems:\n  same: {from: exported}\n"
        "  tuned: {from: exported, finetune: {steps: 2, learning_rate: 1.0e-12}, data: {train: new/train}}",
    )
    found = orchestrator.run(recipe, workdir=tmp_path)
    assert output(found, "same") == output(found, "tuned") == output(results, "transformer")
    cli("export", found.name, "tuned", "--out", tmp_path / "m", "--workdir", tmp_path)
    assert "Its parent is exported" in (tmp_path / "m/README.md").read_text()

    older = shutil.copytree(folder / "exported", folder / "older")
    for name in ("vocab.src", "vocab.tgt"):
        (older / name).unlink()
    refused = cli("run", recipe, "--set", f"systems.tuned={{from: {older}, finetune: {{}}}}", "--dry-run", fails=True)
    assert "Export the model again" in refused.stderr


def test_an_export_learns_a_new_script_under_a_new_tag(study, tmp_path):
    folder, greek = study[0], str.maketrans("abcdefghiklmnoprstuvwz", "αβψδεφγηικλμνοπρστθωςζ")
    for part in ("train", "dev", "test"):
        shutil.copy(folder / f"old/{part}.en", tmp_path)
        write(tmp_path / f"{part}.el", [line.lower().translate(greek) for line in lines(folder / f"old/{part}.de")])
    recipe = write(
        tmp_path / "greek.yaml",
        "task: translation\ntarget: el\ndata: {train: train, dev: dev, test: test}\n"
        f"systems: {{child: {{from: {folder}/exported, finetune: {{}}, choose_checkpoint_by: token_accuracy}}}}",
    )
    found = orchestrator.run(recipe, workdir=tmp_path / "work")
    assert found.value("child", "chrf") > 50  # the parent has none of these letters
    assert not any("cannot spell" in warning for warning in found.record.warnings)
    cli("export", found.name, "child", "--out", tmp_path / "m", "--workdir", tmp_path / "work")
    assert "<lang:el>\t0" in lines(tmp_path / "m/vocab.src")
    assert orchestrator.load_model(tmp_path / "m").translate(lines(tmp_path / "test.en")) == output(found, "child")
