import csv
import gzip
import io

import pytest
from helpers import cli, invented_names, lines, parallel_text, read, real_data, sets, write
from hypothesis import given
from hypothesis import strategies as st

from orchestrator import OrchestratorError
from orchestrator.corpora import names, parallel, phrasebook
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.text.lines import clean

PAIRS = [("Yes, please.", "Ja, bitte."), ('Say "no"; go', "None")]


def pairs(path):
    return [pair[:2] for pair in parallel.read_pairs(parallel.find_files(path))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", 'Yes, please.\tJa, bitte.\nSay "no"; go\tNone\n'),
        ("a.tsv", '\ufeff"Yes, please."\t"Ja, bitte."\t\r\n\t\t\r\n"Say ""no""; go"\tNone\t'),
        ("a.tsv", 'en\tde\n"Yes,\nplease."\tJa, bitte.\n"Say ""no""; go"\tNone\n'),
        ("a.csv", '"Yes, please.","Ja, bitte."\n\n"Say ""no""; go",None,,\n'),
        ("a.csv", 'My corpus;;\n;;\n"DE";"id";"EN"\nJa, bitte.;1;Yes, please.\nNone;2;"Say ""no"";\ngo"\n'),
        ("a.tsv", 'English,German\n"Yes, please.", "Ja, bitte."\n"Say ""no""; go",None\n'),
    ],
)
def test_a_table_as_people_save_it(tmp_path, name, content):
    assert pairs(write(tmp_path / name, content)) == PAIRS


def test_quotes_in_a_plain_tsv_are_text(tmp_path):
    rows = [('"Go," he said.', '"Geh"'), ('"Never closed', "Nie")]
    assert pairs(write(tmp_path / "a.tsv", map("\t".join, rows))) == rows


CELLS = st.text("ab ,;\"'é=\\", min_size=1).map(clean).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.sampled_from("\t,;"), st.sampled_from([0, csv.QUOTE_ALL]))
def test_any_table_that_a_spreadsheet_writes(tmp_path_factory, rows, separator, quoting):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator, quoting=quoting).writerows([("en", "de"), *rows])
    assert pairs(write(tmp_path_factory.getbasetemp() / "any.csv", saved.getvalue())) == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Yes;Ja\n", r"line 1: 1 column\(s\) split by ','.*Expected two columns"),
        ("a.csv", "a,b\nYes, please,Ja\n", r"line 2: 3 column"),
        ("a.csv", 'a,b\n"open,b\nc,d\n', "line 2: a quoted cell is not closed"),
        ("a.tsv", "en\tde\ten\n", "two columns stand for 'en'"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, name, content, message):
    with pytest.raises(OrchestratorError, match=message):
        pairs(write(tmp_path / name, content))


def test_two_files_stay_aligned(tmp_path):
    write(tmp_path / "a b.en.gz", gzip.compress("one\rline\u2028still\n\nthree\n".encode()))
    write(tmp_path / "a b.de", "eins\nzwei\ndrei")
    expected = [("one line still", "eins"), ("", "zwei"), ("three", "drei")]
    assert pairs(tmp_path / "a b") == pairs(tmp_path / "a b.de") == expected
    write(tmp_path / "a b.de", ["eins"] * 5)
    with pytest.raises(OrchestratorError, match=r"has 3 lines and .* has 5"):
        pairs(tmp_path / "a b")


def test_markup(tmp_path):
    document = '<set><DOC docid="7"><title>x</title>\n<seg id="1"> R&D &amp; a <\n b </seg><seg id="2"/></DOC></set>'
    files = [write(tmp_path / f"t-{side}.sgm", document) for side in ("src.en", "ref.de")]
    assert list(parallel.read_pairs(parallel.find_files(tmp_path / "t"))) == [
        ("R&D & a < b",) * 2 + ("7",),
        ("", "", "7"),
    ]
    for bad, message in [
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + document, "XML entities"),
        (document[:70], "line 2: this <seg> is never closed"),
        (document.replace('"7"', '"8"'), "same documents"),
    ]:
        write(files[0], bad)
        with pytest.raises(OrchestratorError, match=message):
            pairs(tmp_path / "t")


def test_the_real_iwslt_xml():
    found = list(parallel.read_pairs(parallel.find_files(real_data("text/iwslt17") / "IWSLT17.TED.tst2015.en-de")))
    assert (len(found), len({pair.talk for pair in found})) == (1080, 12)


def test_a_wide_table_of_names(tmp_path):
    table = write(tmp_path / "names", "en\tno\tru\tbe-x-old\nNan\tNone\tНан\nNo\t\tНо\tНо\nEmpty\n")
    assert names.languages_in(table) == ["no", "ru", "be-x-old"]
    assert names.read_pairs(table, "no") == [("None", "Nan", "")]
    assert names.read_pairs(table, "ru") == [("Нан", "Nan", ""), ("Но", "No", "")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ru.tsv", "Инглиш\tEnglish\n"),
        ("RU.csv", "Names\nEnglish;Russian\nEnglish;Инглиш\n"),
        ("wd_russian_64", "English\tИ н г л и ш\t3\n"),
    ],
)
def test_a_folder_of_names(tmp_path, name, content):
    write(tmp_path / name, content)
    assert names.languages_in(tmp_path) == ["ru"]
    assert names.read_pairs(*names.find_files(tmp_path, "ru", "train"), "ru") == [("Инглиш", "English", "")]


def test_a_name_is_not_taken_for_a_header(tmp_path):
    rows = [("Ola", "Ola"), ("Ian", "English"), ("En", "En")]
    assert [pair[:2] for pair in names.read_pairs(write(tmp_path / "no.tsv", map("\t".join, rows)), "no")] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (["Ivan\tИван"] * 20, "swapped"),
        (["Иван\tIvan"] * 9, "9 usable entries, too few to split"),
        (["en\tru\t../x", "Ivan\tИван\tx"], "no language code"),
    ],
)
def test_bad_names_stop_the_run_before_any_training(tmp_path, content, message, toolkit_python):
    table = write(tmp_path / "ru.tsv", content)
    assert (
        message in cli("run", "translit", *sets({"data.names": table}), "--workdir", tmp_path / "w", fails=True).stderr
    )
    assert not list(tmp_path.glob("w/steps/train-*"))


def test_names_split_as_in_the_thesis_and_by_seed(tmp_path):
    rows = invented_names(200)[:129]
    table = write(tmp_path / "ru.tsv", [*map("\t".join, rows), "Пусто\t"])

    def test_names(seed):
        cli(
            "run",
            "translit",
            "--only",
            "*/romanizer",
            *sets({"data.names": table, "split_seed": seed}),
            "--workdir",
            tmp_path,
        )
        results = read(tmp_path / "results/translit-demo/results.json")
        assert results["names"] == {"ru": {"train": 105, "dev": 12, "test": 12}}
        assert {"empty side": 1} in [entry.get("dropped") for entry in results["data"]]
        return lines(tmp_path / "results/translit-demo" / results["rows"][-1]["references"])

    assert test_names(1) != test_names(2)


def test_a_file_edited_after_planning_is_not_filed_under_its_old_checksum(tmp_path):
    rows = list(map("\t".join, invented_names(200)))
    table = write(tmp_path / "ru.tsv", rows[:100])
    options = RunOptions("translit", settings=[f"data.names={table}"], only=["*/romanizer"], workdir=tmp_path / "w")
    planned = Run(options)
    write(table, rows[:150])
    planned.execute()
    (failure,) = tmp_path.glob("w/steps/read-*/failed.json")
    assert "ru.tsv changed after the run began" in read(failure)["message"]
    write(table, rows[:100])
    Run(options).execute()
    assert sum(read(tmp_path / "w/results/translit-demo/results.json")["names"]["ru"].values()) == 100


def test_swapped_sides_are_noticed(tmp_path):
    found = list(parallel.read_pairs(parallel.find_files(parallel_text(tmp_path / "a", "train", 50))))
    assert not parallel.looks_swapped(found)
    assert parallel.looks_swapped([pair._replace(source=pair.target, target=pair.source) for pair in found])


def test_the_phrasebook_never_trains_on_a_test_sentence():
    train = {pair.source for pair in phrasebook.sentences("train", 8000)}
    assert train.isdisjoint(pair.source for pair in phrasebook.sentences("test", 500, seed="voice", digits=False))
