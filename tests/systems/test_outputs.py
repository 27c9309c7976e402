"""Recipes that score text made elsewhere. They need neither training data nor the toolkits."""

import pytest
import sacrebleu
from helpers import cli, write

import orchestrator

pytestmark = pytest.mark.whole

NO_RUNTIME = {"ORCHESTRATOR_TOOLKIT_PYTHON": "/missing"}
SOURCES = ["The cat sleeps on the mat.", "It rained all day in Kyoto."]
FIRST, SECOND = (
    ["猫はマットの上で寝ている。", "京都は一日中雨だった。"],
    ["猫がマットで眠っている。", "京都では終日雨が降った。"],
)
OUTPUT = ["猫はマットで眠っている。", "京都は終日雨だった。"]


@pytest.fixture
def recipe(tmp_path):
    for name, content in {"test.en": SOURCES, "test.ja": FIRST, "test.ref1.ja": SECOND, "rival.txt": OUTPUT}.items():
        write(tmp_path / name, content)
    text = "task: translation\ntarget: ja\nmetrics: [chrf++]\ndata: {test: test}\n"
    text += "systems: {rival: {outputs: {test: rival.txt}}}"
    return write(tmp_path / "rival.yaml", text)


def test_output_is_scored_by_its_language_against_all_references(recipe, tmp_path):
    cli("run", recipe, "--workdir", tmp_path / "work", env=NO_RUNTIME)
    results, references = orchestrator.read_results(tmp_path / "work/results/rival-demo"), [FIRST, SECOND]
    assert {row.metric: row.value for row in results.rows} == {
        "bleu": pytest.approx(sacrebleu.corpus_bleu(OUTPUT, references, tokenize="char").score),
        "chrf": pytest.approx(sacrebleu.corpus_chrf(OUTPUT, references).score),
        "chrf++": pytest.approx(sacrebleu.corpus_chrf(OUTPUT, references, word_order=2).score),
    }
    assert "rival" in cli("report", "--workdir", tmp_path / "work", env=NO_RUNTIME).stdout


def test_tokenized_text_is_scored_as_it_is(recipe, tmp_path):
    write(tmp_path / "test.de", ["die katze schläft auf der matte .", "es regnete &quot; den ganzen tag &quot; ."])
    write(tmp_path / "rival.txt", ["die katze schläft auf der matte.", "es regnete &quot; den ganzen tag &quot; ."])
    split, kept = (
        orchestrator.run(recipe, settings={"target": "de"} | more, workdir=tmp_path / "work")
        for more in ({}, {"tokenize": "none"})
    )
    assert (split.value("rival", "bleu"), "tok:none" in kept.rows[0].signature) == (pytest.approx(100), True)
    assert kept.value("rival", "bleu") < 90


def test_a_wrong_line_count_is_refused_with_both(recipe, tmp_path):
    write(tmp_path / "rival.txt", [*OUTPUT, "余り"])
    assert (
        "rival.txt has 3 lines, and the test set has 2"
        in cli("run", recipe, "--workdir", tmp_path / "work", fails=True).stderr
    )
