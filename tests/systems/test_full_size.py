"""Each of the thesis' architectures trains a few steps and decodes, at its full size."""

import math
import random

import miniatures
import pytest
from helpers import cli, invented_names, read, sets, write

pytestmark = [pytest.mark.toolkits, pytest.mark.slow]


def run(tmp_path, recipe, only, settings, env=None):
    chosen = [word for pattern in only for word in ("--only", pattern)]
    cli(
        "run",
        recipe,
        "--profile",
        "thesis",
        *chosen,
        *sets(settings),
        "--workdir",
        tmp_path,
        "--data-dir",
        tmp_path / "data",
        env=env,
    )
    results = read(tmp_path / f"results/{recipe}-thesis/results.json")
    trained = {name: system["runs"][0] for name, system in results["systems"].items() if system["runs"]}
    assert all(math.isfinite(point["loss"]) for training in trained.values() for point in training["curve"])
    return trained, {row["system"] for row in results["rows"]}


def test_the_seven_transliteration_models(tmp_path, toolkit_python):
    names = write(tmp_path / "mk.tsv", map("\t".join, invented_names(50)))
    trained, scored = run(tmp_path, "translit", ["mk/[lt]*"], {"data.names": names, "all.steps": 3})
    assert len(scored) == 7 and set(trained) == scored


def test_the_three_translation_models_with_50000_words(tmp_path, toolkit_python):
    draw = random.Random(1)
    for side in ("en", "de"):
        for part, count in (("train", 5000), ("test", 3)):
            sentences = (" ".join(f"{side}{draw.randrange(10**6)}" for _ in range(12)) for _ in range(count))
            write(tmp_path / f"{part}.{side}", sentences)
    data = {"data.train": tmp_path / "train", "data.dev": tmp_path / "test", "data.test": tmp_path / "test"}
    _, scored = run(tmp_path, "translation", ["*"], data | {"all.steps": 2, "systems.transformer.batch_size": 256})
    assert scored == {"lstm", "blstm", "transformer"}
    assert "tgt vocab size = 50004" in (tmp_path / "runs/translation-thesis/transformer/log.txt").read_text()


def test_the_recognizer_with_its_lm(tmp_path, web, toolkit_python):
    trained, scored = run(
        tmp_path, "speech-cascade", ["asr"], {"all.epochs": 2, "all.lm_epochs": 8}, miniatures.serve(web, tmp_path)
    )
    assert scored == {"asr"}
    for training in (trained["asr"], trained["lm"]):
        assert training["curve"][-1]["loss"] < training["curve"][0]["loss"]
