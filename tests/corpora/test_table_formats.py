"""Headers in their usual spellings, and each format of table."""

import bz2
import datetime
import gzip
import io
import json
import lzma
from xml.sax.saxutils import escape

import openpyxl
import pytest
from corpus_files import speech_at
from helpers import archive, write, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator import OrchestratorError
from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.formats import names, parallel
from orchestrator.text.direction import Direction
from orchestrator.text.lines import clean

PAIRS = [("Yes & no.", "Ja und nein."), ("12", "Zwölf")]
ROWS = ["\t".join(pair) for pair in PAIRS]


def read(path, codes="en de"):
    warnings = []
    entries = parallel.read_entries([path], Direction(*codes.split()), False, warnings)
    return [entry.pair[:2] for entry in entries], warnings


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def tmx(pairs):
    units = (
        f'<tu><note>n</note><tuv xml:lang="de-DE"><seg>{escape(target)}</seg></tuv>\n'
        f'<tuv xml:lang="EN-US"><seg><bpt i="1">&lt;b></bpt><hi>{escape(source)}</hi><ept i="1"/></seg></tuv></tu>'
        for source, target in pairs
    )
    return f'<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><header/><body>{"".join(units)}</body></tmx>'


def json_lines(pairs):
    return [json.dumps({"id": 1, "translation": {"de": target, "en": source}}) for source, target in pairs]


def xliff(opening, unit, closing):
    return opening + "".join(unit.format(*map(escape, pair)) for pair in PAIRS) + closing


@pytest.mark.parametrize(
    "header",
    [
        "en-US\tde-DE",
        "eng\tdeu",
        "eng_Latn\tdeu_Latn",
        "source_text\ttarget_text",
        "Source sentence\tTranslation",
        "text_en\tde_text",
        "English (UK)\tDeutsch",
        "text\tref1",
    ],
)
def test_the_spellings_of_a_header(tmp_path, header):
    assert read(write(tmp_path / "a.tsv", [header, *ROWS])) == (PAIRS, [])


@pytest.mark.parametrize(
    ("header", "codes", "columns"),
    [
        ("pt\tpt-BR\ten", "pt-BR pt", "ba"),
        ("pt_PT\tpt_BR\ten", "en pt-BR", "cb"),
        ("ay\tspa\tid", "es aym", "ba"),
        ("xx\tid\tqqq", "qqq xx", "ca"),
        ("id\ten\tsentence_id", "en id", "ba"),
        ("id\tsource\ttarget", "en id", "bc"),
        ("id\tEnglish\tIndonesian", "en id", "bc"),
    ],
)
def test_the_direction_chooses_the_columns(tmp_path, header, codes, columns):
    assert read(write(tmp_path / "a.tsv", [header, "a\tb\tc"]), codes)[0] == [tuple(columns)]


@pytest.mark.parametrize("first", ["Hi\tHallo", "No\tNo", "Yes\tJa", "Name\tName", "Go.\tGeh.", "cat\tKatze"])
def test_an_entry_is_not_taken_for_a_header(tmp_path, first):
    assert read(write(tmp_path / "a.tsv", [first, *ROWS])) == ([tuple(first.split("\t")), *PAIRS], [])


def test_what_is_passed_over_is_reported(tmp_path):
    table = write(tmp_path / "a.tsv", ["one\teins", "id\ten\tde\tfr\tremarks", "1\ta\tb\tc\td"])
    found, (rows, columns) = read(table)
    assert found == [("a", "b")] and "1 row(s) above its header" in rows and columns.endswith("not used: 'remarks'.")


def test_a_table_of_speech_serves_as_text_without_a_warning(tmp_path):
    table = write(tmp_path / "a.tsv", ["audio\tstart\tend\ten\tde", "a.wav\t0\t1.5\tone\teins"])
    assert read(table) == ([("one", "eins")], [])


FORMATS = {
    "a.tsv.xz": lzma.compress("\n".join(ROWS).encode()),
    "a.tsv.bz2": bz2.compress("\n".join(ROWS).encode()),
    "deu.txt": [f"{row}\tCC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)" for row in ROWS],
    "pairs.tsv": [f"1\t{source}\t2\t{target}" for source, target in PAIRS],
    "a.jsonl": json_lines(PAIRS),
    "a.json.gz": gzip.compress("\n".join(json_lines(PAIRS)).encode()),
    "a.tmx": tmx(PAIRS),
    "wide.tmx": tmx(PAIRS).encode("utf-16"),
    "a.xlsx": workbook(one=[["Title"], [], [None, "DE", "EN"], [None, *PAIRS[0][::-1]], [None, "Zwölf", 12.0]]),
    "bare.xlsx": workbook(one=PAIRS),
    "one.xlf": xliff(
        '<xliff><file source-language="en" target-language="de"><body>',
        "<trans-unit><source>{}<ph>%s</ph></source><target><g>{}</g></target>"
        "<alt-trans><target>no</target></alt-trans></trans-unit>",
        "</body></file></xliff>",
    ),
    "two.xliff": xliff(
        '<xliff srcLang="de" trgLang="en"><file>',
        "<unit><segment><source>{1}</source><target>{0}</target></segment></unit>",
        "</file></xliff>",
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_pairs(tmp_path, name):
    assert read(write(tmp_path / name, FORMATS[name])) == (PAIRS, [])


TEXTS = st.text("ab <>&\"'\\é\n字", min_size=1).filter(clean)


@settings(max_examples=30)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1))
def test_any_text_survives_json_lines_and_tmx(tmp_path_factory, pairs):
    for name, written in (("any.jsonl", json_lines), ("any.tmx", tmx)):
        found, _ = read(write(tmp_path_factory.getbasetemp() / name, written(pairs)))
        assert found == [tuple(map(clean, pair)) for pair in pairs]


ENTITIES = '<!DOCTYPE tmx [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><tmx>&b;</tmx>'
REFUSED = [
    ("a.tsv", ["es\taym", *ROWS], "no column for 'en'. The languages found are es, aym"),
    ("a.csv", ["English;French", "a;b"], "no column for 'de'"),
    ("a.tsv", ["col1\tcol2", *ROWS], "Its columns are col1, col2"),
    ("a.tsv", ["en-US\ten-GB\tde"], "two columns stand for"),
    ("a.tsv", ["a\tb\tc"], "3 column"),
    ("a.zip", zipped({"a.tsv": ROWS[0]}), "is a zip archive"),
    ("a.tar.gz", archive({"a.tsv": ROWS[0]}), "is a tar archive"),
    ("a.parquet", b"PAR1\x15\x00", "is a Parquet file"),
    ("a.xlsx", b"\xd0\xcf\x11\xe0\xa1", "old or encrypted Microsoft Office"),
    ("a.srt", ["1", "00:00:01,000 --> 00:00:02,000", "Yes"], "is a subtitle file"),
    ("a.tsv", gzip.compress(b"a\tb\n"), "end its name in .gz"),
    ("a.tsv.xz", FORMATS["a.tsv.xz"][:-20], "cut off, or not an xz file"),
    ("a.tsv.bz2", b"a\tb\n", "not a bzip2 file"),
    ("a.tsv.bz2", bz2.compress(bytes(1_000_000)) * 20, "more than 200 times"),
    ("a.json", json.dumps([{"en": "a", "de": "b"}], indent=1), "one JSON document or array"),
    ("a.jsonl", [*json_lines(PAIRS), '{"en": "cut'], "line 3: expected one JSON object"),
    ("a.jsonl", ['{"en": "\\ud83d", "de": "b"}'], "line 1: expected one JSON object"),
    ("a.tmx", ENTITIES, "declares XML entities"),
    ("a.tmx", tmx(PAIRS).replace("&amp;", "&nbsp;"), "&nbsp; is not defined"),
    ("a.tmx", tmx(PAIRS)[:-9], "cut off"),
    ("a.tmx", "<tmx>" + "<a>" * 200, "nested deeper"),
    ("a.tmx", tmx([("a" * 1_200_000, "b")]), "longer than the limit"),
    ("a.xlsx", zipped({"_rels/.rels": ENTITIES}), "declares XML entities"),
    ("a.xlsx", zipped({"xl/a.xml": bytes(17_000_000)}), "limit of 200 times"),
    ("a.xlsx", zipped({"a.tsv": "a"}), "not an .xlsx workbook"),
    ("a.xlsx", workbook(one=PAIRS, two=PAIRS), "any of the sheets one, two"),
    ("a.xlsx", workbook(one=[["a", "#NAME?"]]), r"row 1: a cell shows the error #NAME\?"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_a_table_is_refused_as_what_it_is(tmp_path, name, content, message):
    with pytest.raises(OrchestratorError, match=message):
        read(write(tmp_path / name, content))


def test_only_columns_of_names_are_languages(tmp_path):
    rows = [f"Q{n},Ива{letter},Iva{letter},https://a/{n},{'mf'[n % 2]},{n},PER" for n, letter in enumerate("abcdefgh")]
    table, warnings = write(tmp_path / "a.csv", ["id,ru,en,url,sex,no,ner", *rows]), []
    assert names.languages_in(table, "en") == ["ru"]
    assert names.read_pairs(table, "ru", "en", warnings)[0][:2] == ("Иваa", "Ivaa")
    assert warnings[0].endswith("not used: 'ner'.")
    table = write(tmp_path / "a.csv", ["id,Russian,eng", "Yohanes,Иван,John"])
    assert names.languages_in(table, "en") == ["id", "ru"]
    assert names.languages_in(table, "ru") == ["id", "eng"]
    assert names.read_pairs(table, "id", "ru", []) == [Pair("Yohanes", "Иван")]


def test_names_in_another_script_are_not_taken_for_swapped(tmp_path):
    assert names.read_pairs(write(tmp_path / "fr.tsv", ["Jean\tЖан"]), "fr", "ru", []) == [Pair("Jean", "Жан")]


def clips(path, codes="fr en"):
    write(path.parent / "clips/a.mp3", b"")
    found = speech_at(path, "test", codes)
    assert found.recordings() == [path.parent / "clips/a.mp3"] and not found.warnings
    return [(each.start, each.end, *pair[:2]) for each, pair in zip(found.segments, found.sentences, strict=True)]


SPEECH = {
    "times.csv": ["audio,start_time,end_time,fr,en", "a.mp3,1.5,0:04,oui,yes"],
    "units.csv": ["File name,Start (ms),End (ms),French,English", 'a.mp3,1500,"4,000",oui,yes'],
    "a.jsonl": ['{"audio_filepath": "a.mp3", "offset": 1.5, "duration": 2.5, "text": "oui", "translation": "yes"}'],
    "a.xlsx": workbook(
        one=[["path", "begin", "stop", "fra", "eng"], ["a.mp3", 1.5, datetime.time(0, 0, 4), "oui", "yes"]]
    ),
}


@pytest.mark.parametrize("name", SPEECH)
def test_the_spellings_of_a_speech_table(tmp_path, name):
    assert clips(write(tmp_path / name, SPEECH[name])) == [(1.5, 4, "oui", "yes")]


def test_common_voice(tmp_path):
    header = "client_id path sentence_id sentence sentence_domain up_votes down_votes age gender accents variant locale"
    table = write(tmp_path / "test.tsv", [header.replace(" ", "\t"), 'c\ta.mp3\tf3\t"Ya," katanya\t\t2\t0\t\t\t\t\tid'])
    assert clips(table, "id en") == [(None, None, '"Ya," katanya', "")]
    with pytest.raises(OrchestratorError, match="line 2: this clip is in 'id'"):
        clips(table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (["audio,start,end,fr", "a.mp3,0,00:00:04:08,oui"], "'00:00:04:08' is an editor's timecode"),
        (["audio,start,end,fr", "a.mp3,0,1:75,oui"], "'1:75' is not a time"),
        (["audio,start_frame,end_frame,fr", "a.mp3,0,9,oui"], "'start_frame' looks like a time"),
        (["audio,mdw,de", "a.mp3,a,b"], "no column for 'fr', the spoken language. The languages found are mdw, de"),
    ],
)
def test_a_doubtful_speech_table_is_refused(tmp_path, content, message):
    with pytest.raises(OrchestratorError, match=message):
        clips(write(tmp_path / "a.csv", content))


def test_rows_that_share_a_whole_recording_are_reported(tmp_path):
    table = write(tmp_path / "a.csv", ["audio,t0,t1,en", "a.csv,0,1,yes", "a.csv,1,2,no"])
    with pytest.raises(OrchestratorError, match=r"line 3: .* Call the times start and end.*'t0', 't1'"):
        speech_at(table)
    (warning,) = speech_at(write(table, ["audio,en", "a.csv,yes", "a.csv,yeah"])).warnings
    assert "each row gets the whole recording" in warning


def test_kaldi_segments_with_a_channel(tmp_path):
    write(tmp_path / "wav.scp", ["r wav.scp"])
    write(tmp_path / "segments", ["a r 0.8 3.2 0", "b r 4 -1.0 1", "c r 5 6"])
    write(tmp_path / "text", ["a one", "b two", "c three"])
    found = speech_at(tmp_path, "test").segments
    assert [(each.start, each.end, each.channel) for each in found] == [(0.8, 3.2, 0), (4, None, 1), (5, 6, None)]
