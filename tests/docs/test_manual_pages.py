"""The tutorial and the how-to pages, command by command, with models that train in a moment."""

import re

import pytest
import sacrebleu
from helpers import TINY_NMT, invented_names, lines, parallel_text, sets, write
from manual import follow

import orchestrator

pytestmark = pytest.mark.toolkits

QUICK = {"all.embedding_init": "random", "all.decoding.length_penalty": 1.0, "all.decoding.beam_size": 2}
TINY = sets(TINY_NMT, QUICK)


def outline(line):
    """What stays of a printed line when the models are smaller: its words, without figures or spacing."""
    return " ".join(re.findall(r"[A-Za-z]{3,}", re.sub(r"\bin \S+ (s|min)$", "", line)))


def test_the_tutorial(tmp_path, toolkit_python):
    printed = follow("tutorial.md", tmp_path, TINY)
    results = orchestrator.read_results(tmp_path / "work/results/numbers-demo")

    for output, shown in printed[:3]:
        assert outline(shown.splitlines()[0]) == outline(output.splitlines()[0])
    assert printed[0][0] == printed[0][1]
    assert "tuned: its best candidate on dev is not known yet" in printed[2][0]
    choice = results.record.systems["tuned"].choice
    assert [each.system for each in choice.candidates] == ["tuned@layers=1", "tuned@layers=2"]
    assert len(list(tmp_path.glob("work/steps/train-*"))) == 2
    assert (tmp_path / "work/results/report/index.html").exists()
    translator = orchestrator.load_model(tmp_path / "numbers-model")
    row = next(row for row in results.rows if (row.system, row.split) == ("tuned", "test"))
    assert (translator.source, translator.target) == ("es", "fr")
    assert translator.translate(lines(row.sources)[:20]) == lines(row.hypotheses)[:20]


def test_the_page_on_little_data(tmp_path, toolkit_python):
    corpus = tmp_path / "corpus"
    for part, size in [("train", 120), ("dev", 10), ("test", 10)]:
        parallel_text(corpus / part, part, size)
        (corpus / f"{part}.en").rename(corpus / f"{part}.es")
        (corpus / f"{part}.de").rename(corpus / f"{part}.aym")
    write(corpus / "mono.aym", lines(corpus / "train.aym")[:30])

    printed = follow("little-data.md", tmp_path, TINY + sets({"all.text.max_length": 300}))

    assert [output.count("train started") for output, _ in printed] == [1, 0, 2]
    results = orchestrator.read_results(tmp_path / "work/results/aymara-small")
    copied = sacrebleu.corpus_chrf(lines(corpus / "test.es"), [lines(corpus / "test.aym")]).score
    assert results.value("copy", "chrf") == pytest.approx(copied)
    (made,) = orchestrator.read_results(tmp_path / "work/results/more-small").record.systems["augmented"].synthetic
    assert made.lines + sum(made.dropped.values()) == 30
    row = next(row for row in results.rows if (row.system, row.split) == ("final", "test"))
    assert results.record.systems["final"].choice.metric == "chrf"
    assert lines(tmp_path / "translated.aym") == lines(row.hypotheses)


@pytest.mark.slow
def test_the_page_on_many_languages(tmp_path, toolkit_python):
    for code, written in (("aym", str), ("gn", str.upper), ("shp", lambda line: line.replace("e", "ə"))):
        corpus = tmp_path / "americas" / code
        for part, size in [("train", 60), ("dev", 3), ("test", 3)]:
            parallel_text(corpus / part, part, size)
            (corpus / f"{part}.en").rename(corpus / f"{part}.es")
            write(corpus / f"{part}.{code}", list(map(written, lines(corpus / f"{part}.de"))))
            (corpus / f"{part}.de").unlink()

    printed = follow("many-languages.md", tmp_path, TINY + sets({"all.finetune.steps": 2}))

    assert [output.count("train started") for output, _ in printed] == [3, 0, 1]
    assert "vocabulary gains" in printed[2][0]
    results = orchestrator.read_results(tmp_path / "work/results/americas-small")
    row = next(row for row in results.rows if (row.system, row.split) == ("gn/final", "test"))
    assert lines(tmp_path / "translated.gn") == lines(row.hypotheses)


def test_the_page_on_names(tmp_path, toolkit_python):
    for language, alphabet in (("ru", "бдклмнпрстаеиоу"), ("el", "βδκλμνπρσταειου")):
        write(tmp_path / f"names/{language}.tsv", ["\t".join(pair) for pair in invented_names(60, alphabet)])

    printed = follow("names.md", tmp_path, TINY)

    results = orchestrator.read_results(tmp_path / "work/results/people-small")
    assert results.value("ru/romanizer", "ned") < results.value("ru/multilingual", "ned")
    (candidates,) = orchestrator.load_model(tmp_path / "people-model").candidates(["Марина"], 3, lang="ru")
    assert "\t".join(candidates) in printed[1][0].splitlines()
