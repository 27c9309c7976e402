"""The transliteration recipes and their models, through the real OpenNMT-py."""

import json
import math
import statistics

import pytest
from helpers import TINY_NMT, cli, invented_names, lines, read, sets, write

import orchestrator
from orchestrator.corpora.registered.demo import place_names

pytestmark = pytest.mark.toolkits

ALPHABETS = {"ru": "бдклмнпрстаеиоу", "ka": "ბდკლმნპრსტაეიოუ"}


@pytest.fixture(scope="module")
def names(tmp_path_factory, toolkit_python):
    """Given names and surnames; some people are in both languages."""
    folder = tmp_path_factory.mktemp("names")
    for language, alphabet in ALPHABETS.items():
        words = invented_names(1200, alphabet)
        people = [(f"{a[0]} {b[0]}", f"{a[1]} {b[1]}") for a, b in zip(words[::2], words[1::2], strict=False)]
        shared = [
            (name.translate(str.maketrans(ALPHABETS["ru"], alphabet)), english)
            for name, english in ((a.lower(), b) for a, b in invented_names(100))
        ]
        write(folder / f"{language}.tsv", map("\t".join, people + shared))
    return folder


def test_one_model_learns_all_languages(names, tmp_path):
    settings = {
        "data.names": names,
        "all.steps": 400,
        "all.warmup_steps": 100,
        "all.batch_size": 512,
        "all.d_model": 64,
        "all.checkpoint_steps": 50,
    }
    results = orchestrator.run("translit-tuned", settings=settings, only="multilingual", workdir=tmp_path)
    assert max(results.value(system, "ned") for system in ("multilingual", "ru/multilingual", "ka/multilingual")) < 15
    tested = {
        line for row in results.rows if row.split == "test" and row.metric == "ned" for line in lines(row.references)
    }
    for step in tmp_path.glob("steps/select-*"):
        if read(step / "step.json")["settings"]["part"] == "train":
            assert tested.isdisjoint(lines(step / "target.txt"))

    cli("export", results.name, "multilingual", "--out", tmp_path / "m", "--workdir", tmp_path)
    row = next(row for row in results.rows if (row.system, row.split) == ("ka/multilingual", "test"))
    assert "--lang" in cli("transliterate", "--model", tmp_path / "m", row.sources, fails=True).stderr
    assert cli("transliterate", "--model", tmp_path / "m", "--lang", "ka", row.sources).stdout.splitlines() == lines(
        row.hypotheses
    )
    done = cli(
        "transliterate", "--model", tmp_path / "m", "--lang", "ru", "--n-best", "3", stdin="Лобе, Мира\n\nМира Лобе\nЖ"
    )
    turned, empty, plain, _ = done.stdout.splitlines()
    assert (turned, empty, len(set(plain.split("\t")))) == (plain, "", 3)
    assert "never saw: 'ж'" in done.stderr


def test_names_go_from_english_into_each_language_in_the_targets_own_case(tmp_path, toolkit_python):
    for language, alphabet in {"ru": ALPHABETS["ru"], "el": "βδκλμνπρστάεηου"}.items():
        pairs = [
            (name if language == "ru" else name.lower(), english) for name, english in invented_names(900, alphabet)
        ]
        write(tmp_path / f"names/{language}.tsv", map("\t".join, pairs))
    settings = {"source": "en", "data.names": tmp_path / "names", "all.steps": 300, "all.warmup_steps": 80}
    settings |= {"all.batch_size": 512, "all.d_model": 48, "all.layers": 1, "all.checkpoint_steps": 50}
    results = orchestrator.run("translit-tuned", settings=settings, workdir=tmp_path)
    assert set(results.record.left_out) == {"ru/romanizer", "el/romanizer"}
    cli("export", results.name, "multilingual", "--out", tmp_path / "m", "--workdir", tmp_path)
    for language, has_capitals in [("ru", True), ("el", False)]:
        system = f"{language}/multilingual"
        best, mrr, three = (results.value(system, metric) for metric in ("accuracy", "mrr", "accuracy_top3"))
        assert 40 < best <= min(three, mrr)
        row = next(row for row in results.rows if (row.system, row.split) == (system, "test"))
        assert all(name.isascii() for name in lines(row.sources))
        assert {name[0].isupper() for name in lines(row.hypotheses)} == {has_capitals}
        printed = cli(
            "transliterate", "--model", tmp_path / "m", "--lang", language, "--n-best", 3, "--json", row.sources
        )
        answers = list(map(json.loads, printed.stdout.splitlines()))
        assert [answer["text"] for answer in answers] == lines(row.hypotheses)
        assert all(0 < sum(math.exp(each["score"]) for each in answer["candidates"]) <= 1.001 for answer in answers)


def test_seeds_repeat_a_system(names, tmp_path):
    given = sets(TINY_NMT, {"data.names": names, "seeds": [1, 2], "all.steps": 20})
    cli("run", "translit", "--only", "ru/transformer", *given, "--workdir", tmp_path)
    stored = read(tmp_path / "results/translit-demo/results.json")
    values = {row["seed"]: row["value"] for row in stored["rows"] if (row["split"], row["metric"]) == ("test", "ned")}
    (summary,) = (entry for entry in stored["summary"] if (entry["split"], entry["metric"]) == ("test", "ned"))
    assert (list(values), summary["mean"], summary["sd"]) == (
        [1, 2],
        statistics.fmean(values.values()),
        statistics.stdev(values.values()),
    )
    curves = [training["curve"] for training in stored["systems"]["ru/transformer"]["runs"]]
    assert curves[0] != curves[1]


def test_the_demo_names_are_transliterations():
    pairs = {pair.target: pair.source for pair in place_names("ru")}
    assert len(pairs) > 1000
    assert not any(
        "область" in source or "край" in source.split() for target, source in pairs.items() if " " not in target
    )
