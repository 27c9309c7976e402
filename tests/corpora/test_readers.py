import csv
import gzip
import io

import pytest
from corpus_files import pairs_at
from helpers import parallel_text, real_data, write
from hypothesis import given
from hypothesis import strategies as st

from orchestrator import OrchestratorError
from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.formats import names, parallel
from orchestrator.corpora.registered import phrasebook
from orchestrator.text.direction import Direction
from orchestrator.text.lines import clean

PAIRS = [("Yes, please.", "Ja, bitte."), ('Say "no"; go', "None")]


def pairs(path):
    return [pair[:2] for pair in pairs_at(path)]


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
    assert [pair[:3] for pair in pairs_at(tmp_path / "t")] == [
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
    found = pairs_at(real_data("text/iwslt17") / "IWSLT17.TED.tst2015.en-de")
    assert (len(found), len({pair.talk for pair in found})) == (1080, 12)


def test_a_wide_table_of_names(tmp_path):
    table = write(tmp_path / "names", "en\tno\tru\tbe-x-old\nNan\tNone\tНан\nNo\t\tНо\tНо\nEmpty\n")
    assert names.languages_in(table, "en") == ["no", "ru", "be-x-old"]
    assert names.read_pairs(table, "no", "en", []) == [Pair("None", "Nan")]
    assert names.read_pairs(table, "ru", "en", []) == [Pair("Нан", "Nan"), Pair("Но", "No")]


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
    assert names.languages_in(tmp_path, "en") == ["ru"]
    assert names.read_pairs(*names.find_files(tmp_path, "ru", "train", "en"), "ru", "en", []) == [
        Pair("Инглиш", "English")
    ]


def test_a_name_is_not_taken_for_a_header(tmp_path):
    rows = [("Ola", "Ola"), ("Ian", "English"), ("En", "En")]
    assert [
        pair[:2] for pair in names.read_pairs(write(tmp_path / "no.tsv", map("\t".join, rows)), "no", "en", [])
    ] == rows


@pytest.mark.parametrize(
    ("codes", "swapped"),
    [("en de", False), ("de en", True), ("en aym", False), ("aym en", True), ("de aym", True), ("aym qu", False)],
)
def test_swapped_sides_are_noticed(tmp_path, codes, swapped):
    found = pairs_at(parallel_text(tmp_path / "a", "train", 50))
    direction = Direction(*codes.split())
    assert parallel.looks_swapped(found, direction) == swapped
    assert parallel.looks_swapped([pair.reversed() for pair in found], direction.reversed()) == swapped


def test_the_phrasebook_never_trains_on_a_test_sentence():
    train = {pair.source for pair in phrasebook.sentences("train", 8000)}
    assert train.isdisjoint(pair.source for pair in phrasebook.sentences("test", 500, seed="voice", digits=False))
