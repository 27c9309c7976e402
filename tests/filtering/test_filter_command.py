"""`orchestrator filter` and `filter_corpus`, from files to files."""

import csv
import gzip

import pytest
from helpers import cli, lines, write
from made_up_languages import pairs, sentences

from orchestrator.errors import OrchestratorError
from orchestrator.filtering.corpus import filter_corpus
from testbed.noisy_corpora import with_noise


def corpus(prefix, rows):
    for side, code in enumerate(("en", "xyz")):
        write(prefix.with_suffix(f".{code}"), [row[side - 2] for row in rows])
    return prefix


def decisions(folder):
    with open(folder / "decisions.tsv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def filtered(path, out, **options):
    return filter_corpus(path, source="en", target="xyz", out=out, **options)


@pytest.mark.whole
def test_the_command_writes_every_decision_and_shows_examples(tmp_path):
    rows, out = with_noise(pairs(600), sentences("third", 100, seed=2)), tmp_path / "out"
    good = [row for row in rows if not row[0]]
    test, text = corpus(tmp_path / "test", good[:2]), write(tmp_path / "seen.txt", [good[2][2].upper(), ""])
    options = ["--source", "en", "--target", "xyz", "--out", out, "--exclude", test, "--exclude", text]

    printed = cli("filter", corpus(tmp_path / "crawl", rows), *options).stdout

    table = decisions(out)
    assert list(table[0]) == ["line", "reason", "score", "source", "target"]
    assert [(int(row["line"]), row["source"], row["target"]) for row in table] == [
        (number, *row[1:]) for number, row in enumerate(rows, 1)
    ]
    kept = [(row["source"], row["target"]) for row in table if not row["reason"]]
    assert list(zip(lines(out / "kept.en"), lines(out / "kept.xyz"), strict=True)) == kept
    assert [row["source"] for row in table if row["reason"] == "excluded"] == [row[1] for row in good[:3]]
    assert f"Kept {len(kept)} of 600 pairs" in printed and "copy: 30 (5.0%)" in printed
    assert f"{rows.index(good[0]) + 1}  {good[0][1][:50]}" in printed


def test_text_stays_text_in_a_spreadsheet_and_unchanged_in_the_kept_files(tmp_path):
    rows = [("=SUM(A1) is a formula", "- eine Formel"), ('"Open quote, and\ta tab', 'Ein "Zitat" hier')]
    filtered(corpus(tmp_path / "crawl", rows), tmp_path)
    assert [(row["source"], row["target"]) for row in decisions(tmp_path)] == [
        ("'=SUM(A1) is a formula", "'- eine Formel"),
        ('"Open quote, and a tab', 'Ein "Zitat" hier'),
    ]
    assert lines(tmp_path / "kept.en") == ["=SUM(A1) is a formula", '"Open quote, and a tab']


def test_a_table_and_files_from_windows_give_the_same_result(tmp_path):
    rows = pairs(20)
    plain = filtered(corpus(tmp_path / "plain", rows), tmp_path / "a")
    write(tmp_path / "table.tsv", ["en\txyz", *map("\t".join, rows)])
    for side, code in enumerate(("en", "xyz")):
        text = "\ufeff" + "\r\n".join(row[side] for row in rows)
        write(tmp_path / f"windows.{code}.gz", gzip.compress(text.encode()))
    for name in ("table.tsv", "windows"):
        assert filtered(tmp_path / name, tmp_path / "b") == plain
        assert decisions(tmp_path / "b") == decisions(tmp_path / "a")
    assert (plain.kept, plain.repaired, sum(plain.histogram)) == (20, 0, 20)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.csv", ['"Yes, please.",Ja bitte.']),
        ("test.csv", ["xyz;en", "Anders.;Yes please"]),
        ("test.txt", ["source,target", "Other.,Ja bitte."]),
        ("test.txt", ["Yes, please.", "No, thank you very much."]),
    ],
)
def test_each_side_of_an_excluded_table_counts(tmp_path, name, content):
    crawl = corpus(tmp_path / "crawl", [("Yes, please.", "Ja, bitte."), ("No.", "Nein.")])
    filtered(crawl, tmp_path, exclude=write(tmp_path / name, content))
    assert [row["reason"] for row in decisions(tmp_path)] == ["excluded", ""]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("test.csv", "Yes;Ja", "split by ','"), ("test.sgm", '<seg id="1">Yes</seg>', "XML or SGML")],
)
def test_an_excluded_file_that_would_match_nothing_is_refused(tmp_path, name, content, cause):
    with pytest.raises(OrchestratorError, match=cause):
        filtered(corpus(tmp_path / "crawl", [("Yes", "Ja")]), tmp_path, exclude=write(tmp_path / name, [content]))


def test_an_excluded_folder_stands_for_its_dev_and_test_sets(tmp_path):
    parts = {"train": ("Yes.", "Ja."), "dev": ("No.", "Nein."), "test": ("Please.", "Bitte.")}
    for part, pair in parts.items():
        corpus(tmp_path / "own" / part, [pair])
    filtered(corpus(tmp_path / "crawl", list(parts.values())), tmp_path, exclude=tmp_path / "own")
    assert [row["reason"] for row in decisions(tmp_path)] == ["", "excluded", "excluded"]


def test_mojibake_is_repaired_before_its_invisible_characters_are_lost(tmp_path):
    damaged = "Eine große Straße.".encode().decode("latin-1")
    result = filtered(corpus(tmp_path / "crawl", [("A big street.", damaged)]), tmp_path)
    assert (result.repaired, lines(tmp_path / "kept.xyz")) == (1, ["Eine große Straße."])


def test_bad_input_is_refused_and_loses_nothing(tmp_path):
    rows = pairs(5)
    with pytest.raises(OrchestratorError, match="would be replaced"):
        filtered(corpus(tmp_path / "kept", rows), tmp_path)
    with pytest.raises(OrchestratorError, match="holds no pairs"):
        filtered(corpus(tmp_path / "empty", []), tmp_path)
    with pytest.raises(OrchestratorError, match="Found neither"):
        filtered(corpus(tmp_path / "crawl", rows), tmp_path, exclude=tmp_path / "missing")
    write(tmp_path / "crawl.xyz", ["One line."])
    with pytest.raises(OrchestratorError, match="has 5 lines"):
        filtered(tmp_path / "crawl", tmp_path)
    assert lines(tmp_path / "kept.en") == [row[0] for row in rows] and not (tmp_path / "decisions.tsv").exists()
