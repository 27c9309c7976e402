"""What `text.clean` and `clean_names` drop, and where they say so."""

import csv

import pytest
from helpers import invented_names, lines, parallel_text, read, write
from made_up_languages import pairs, sentences
from stand_in_project import Project

from orchestrator.report.rendering.terminal import run_summary
from testbed.noisy_corpora import with_noise

pytestmark = pytest.mark.whole

CLEAN = {"settings": {"all.text.clean": True}, "only": "transformer"}


def decisions(project, results):
    (entry,) = (each for each in results.record.data if each.decisions)
    return entry, list(csv.DictReader(lines(project.work / entry.decisions), delimiter="\t"))


def test_one_misaligned_paragraph_costs_one_pair(tmp_path, monkeypatch, caplog):
    project = Project(tmp_path, monkeypatch, caplog)
    parallel_text(tmp_path / "train", "train", 20)
    for code, line in (("en", "Yes."), ("de", "Ein langer Absatz. " * 400)):
        write(tmp_path / f"train.{code}", [*lines(tmp_path / f"train.{code}"), line.strip()])
    entry, _ = decisions(project, project.run(**CLEAN, no_test=True))
    assert (read(project.model() / "data/done.json")["lines"], entry.dropped) == (20, {"too long": 1})


def test_a_model_learns_from_the_kept_pairs_and_the_others_are_shown(tmp_path, monkeypatch, caplog):
    project, rows = Project(tmp_path, monkeypatch, caplog), with_noise(pairs(400), sentences("third", 100, seed=2))
    for side, code in enumerate(("en", "de"), 1):
        write(tmp_path / f"train.{code}", [row[side] for row in rows])

    results = project.run(**CLEAN)

    entry, table = decisions(project, results)
    kept = [row["target"].lower().replace(" ", "") for row in table if not row["reason"]]
    assert [
        line.lower().replace(" ", "").replace("￭", "") for line in lines(project.model() / "data/train.tgt")
    ] == kept
    assert 290 < entry.lines < 320 and sum(entry.histogram) == len(table) == 400
    example = entry.examples["swapped"][0]
    assert rows[example.line - 1] == ("swapped", example.source, example.target)
    assert f"swapped: {example.source[:30]}" in "\n".join(run_summary(results))
    project.command("report")
    page = (project.work / "results/report/index.html").read_text()
    assert example.source in page and 'alt="The scores of the training pairs"' in page


def test_a_system_without_cleaning_has_no_such_step(tmp_path, monkeypatch, caplog):
    project = Project(tmp_path, monkeypatch, caplog)
    project.run(only="transformer", no_test=True)
    assert "tokenize" in project.toolkits.steps and "filter" not in project.toolkits.steps


def test_clean_names_lists_every_name(tmp_path, monkeypatch, caplog):
    project, names = Project(tmp_path, monkeypatch, caplog), invented_names(60)
    write(tmp_path / "names/ru.tsv", map("\t".join, [("Белый Дом", "White House"), *names, names[0]]))
    write(project.recipe, "{task: translit, data: {names: names}, clean_names: true, systems: {a: {model: lstm}}}")
    entry, table = decisions(project, project.run(no_test=True))
    assert [row["reason"] for row in table] == ["not a transliteration", *[""] * len(names), "duplicate"]
    assert entry.examples["not a transliteration"][0].target == "White House"
