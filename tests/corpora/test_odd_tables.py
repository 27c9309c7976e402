"""Tables as tools merge, format and damage them: the right values, or a refusal that names the cause."""

import datetime
import gzip
import io

import openpyxl
import pytest
from corpus_files import pairs_at, speech_at
from helpers import write, zipped
from openpyxl.utils.datetime import WINDOWS_EPOCH

from orchestrator import OrchestratorError
from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.formats import names
from orchestrator.corpora.formats.cells import shown


def texts(path, codes="en de"):
    warnings = []
    found = [pair[:2] for pair in pairs_at(path, codes, warnings)]
    assert not warnings
    return found


def memory(*units):
    """Each unit is its languages and texts in turn, with | between them."""
    variant, split = '<tuv xml:lang="{}"><seg>{}</seg></tuv>', (unit.split("|") for unit in units)
    body = "".join(f"<tu>{''.join(map(variant.format, parts[::2], parts[1::2]))}</tu>" for parts in split)
    return f"<tmx><body>{body}</body></tmx>"


def xliff(*files):
    file = '<file source-language="{}" target-language="{}"><trans-unit><source>{}</source><target>{}</target>'
    return "<xliff>" + "".join(file.format(*each) + "</trans-unit></file>" for each in files) + "</xliff>"


MERGED = {
    "plain.tmx": memory("en|a|de|b", "en-US|c|de-DE|d"),
    "regions.tmx": memory("en-US|a|de-DE|b", "de_AT|d|EN-GB|c"),
    "exact.tmx": memory("en-US|x|en|a|deu|b", "eng|c|de|d|de-CH|x"),
    "files.xlf": xliff(("en", "de-DE", "a", "b"), ("de", "en-GB", "d", "c")),
    "a.jsonl": ['{"en": "a", "de": "b"}', '{"translation": {"en-US": "c", "German": "d"}}'],
}


@pytest.mark.parametrize("name", MERGED)
def test_every_spelling_of_a_language_is_read(tmp_path, name):
    assert texts(write(tmp_path / name, MERGED[name])) == [("a", "b"), ("c", "d")]


def test_varieties_stay_apart_where_they_are_asked_for(tmp_path):
    table = write(tmp_path / "a.tmx", memory("en|a|pt|b|pt-BR|c", "en|d|pt-PT|e", "en|f|pt|g"))
    assert texts(table, "en pt-BR") == [("a", "c"), ("d", ""), ("f", "g")]
    assert texts(table, "pt pt-BR") == [("b", "c"), ("e", ""), ("g", "")]
    with pytest.raises(OrchestratorError, match="line 1: both 'en-us' and 'en-gb' fit"):
        texts(write(table, memory("en-US|a|en-GB|b|de|c")))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ('lid<ph type="lb">&lt;br/></ph>before', "lid before"),
        ('lid<x id="1" ctype="lb"/>(before)', "lid (before)"),
        ('lid<ph id="1" type="fmt" subType="xlf:lb"/>before<cp hex="000A"/>use', "lid before use"),
        ("<bpt>&lt;li></bpt>lid<ept>&lt;/li></ept><bpt>&lt;li></bpt>cap", "lid cap"),
        ('Done.<x id="1"/><x id="2"/>Press<ph>{0}</ph>now<ph>%s</ph>.', "Done. Press now."),
        ("<bpt>&lt;b></bpt>S<ept>&lt;/b></ept>ave H<ph>&lt;sub></ph>2<ph>&lt;/sub></ph>O <g>a</g>b", "Save H2O ab"),
        ('蓋を<ph type="lb"/>閉める', "蓋を閉める"),
    ],
)
def test_a_code_parts_words_only_if_it_takes_room(tmp_path, marked, expected):
    assert texts(write(tmp_path / "a.tmx", memory(f"en|{marked}|de|b"))) == [(expected, "b")]
    assert texts(write(tmp_path / "a.xlf", xliff(("en", "de", "a", marked)))) == [("a", expected)]


def test_json_values_that_are_no_text(tmp_path):
    values = {"NaN": "", "null": "", "-Infinity": "", "1.50": "1.50", "0": "0", "true": "true", '"nan"': "nan"}
    table = write(tmp_path / "a.jsonl", [f'{{"id": [1], "en": "a", "de": {value}}}' for value in values])
    assert texts(table) == [("a", text) for text in values.values()]
    for value, kind in (('["b", "c"]', "a list"), ("[1]", "a list"), ('{"value": "b"}', "an object")):
        with pytest.raises(OrchestratorError, match=f"line 2: 'de' is {kind}"):
            texts(write(table, ['{"en": "a", "de": "b"}', f'{{"en": "a", "de": {value}}}']))


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (0.5, "0%", "50%"),
        (0.145, "0%", "15%"),
        (5, '"$"0.00', "$5.00"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-5, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($5)"),
        (-2.5, "0.0#", "-2.5"),
        (7, "000", "007"),
        (12345, "0.00E+00", "1.23E+04"),
        (2_500_000, '0.0,," m"', "2.5 m"),
        (0.1 + 0.2, "General", "0.3"),
        (0.75, "# ?/?", "0.75"),
        (46143, "d-mmm", "1-May"),
        (46143.75, "dd/mm/yyyy h:mm AM/PM", "01/05/2026 6:00 PM"),
        (62.5 / 86400, "mm:ss.0", "01:02.5"),
        (1.5, "[h]:mm", "36:00"),
    ],
)
def test_a_number_is_read_as_it_is_shown(value, code, expected):
    assert shown(value, code, WINDOWS_EPOCH) == expected


def saved(rows, formats=(), hidden=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, content in ((book.active, rows), (book.create_sheet(), hidden)):
        for row in content:
            sheet.append(row)
    sheet.sheet_state = "hidden"
    for cell, code in dict(formats).items():
        book.active[cell].number_format = code
    book.save(file)
    return file.getvalue()


def test_a_workbook_gives_what_its_user_sees_and_uses(tmp_path):
    rows = [["en", "de", "id"], [0.5, 5, "#N/A"], [True, "b", 1, "#REF!"]]
    book = saved(rows, {"A2": "0%", "B2": '"$"0.00'}, hidden=[["en", "de"], ["x", "y"]])
    assert texts(write(tmp_path / "a.xlsx", book)) == [("50%", "$5.00"), ("TRUE", "b")]


def test_times_in_a_workbook_keep_their_hidden_digits(tmp_path):
    typed = [datetime.time(0, 2), datetime.time(1, 5)]
    rows = [["audio", "start", "end", "en"], ["a.xlsx", *typed, "a"], ["a.xlsx", 1.25, 62.55 / 86400, "b"]]
    book = write(tmp_path / "a.xlsx", saved(rows, {"B2": "h:mm", "C2": "h:mm", "B3": "0", "C3": "mm:ss"}))
    assert [(each.start, each.end) for each in speech_at(book).segments] == [(2, 65), (1.25, 62.55)]


def crafted(rows, strings="<si><t>en</t></si><si><r><t>d</t></r><r><t>e</t></r><rPh><t>x</t></rPh></si>"):
    """A workbook with the header en, de in shared strings, and then these rows of XML."""
    links = '<Relationships><Relationship Id="1" Type="a/{}" Target="{}"/>{}</Relationships>'
    strings_link = '<Relationship Id="2" Type="a/sharedStrings" Target="/s.xml"/>'
    members = {
        "_rels/.rels": links.format("officeDocument", "xl/b.xml", ""),
        "xl/_rels/b.xml.rels": links.format("worksheet", "1.xml", strings_link),
        "xl/b.xml": '<workbook><sheet name="one" r:id="1"/></workbook>',
        "xl/1.xml": f'<worksheet><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>{rows}</worksheet>',
        "s.xml": f"<sst>{strings}<si><t>{'a b ' * 7500}</t></si></sst>",
    }
    return zipped(members)


def test_empty_cells_far_away_cost_nothing(tmp_path):
    row = '<row r="1000000"><c t="s"><v>1</v></c><c t="str"><f>A1</f><v>b</v></c><c r="XFD1000000" s="0"/></row>'
    assert texts(write(tmp_path / "a.xlsx", crafted(row * 500))) == [("de", "b")] * 500


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.xlsx", lambda: crafted('<row><c t="s"><v>2</v></c></row>' * 600), "200 times its size"),
        ("a.xlsx", lambda: crafted(f'<row><c t="str"><v>{"a " * 10**6}</v></c></row>'), "1,000,000 bytes"),
        ("a.xlsx", lambda: crafted("", f"<si><t>{'a ' * 10**6}</t></si>"), "1,000,000 bytes"),
        ("a.xlsx", lambda: crafted('<row><c r="XFD2"><v>1</v></c></row>'), "1,000 columns"),
        ("a.tmx.gz", lambda: gzip.compress(memory("|".join(["en|a"] * 5000)).encode()), "limit of 32"),
        ("a.tmx", lambda: memory("|".join(f"x{number}|a" for number in range(1001))), "limit of 1,000"),
    ],
)
def test_a_table_past_a_limit_is_refused(tmp_path, name, content, limit):
    with pytest.raises(OrchestratorError, match=limit):
        texts(write(tmp_path / name, content()))


@pytest.mark.parametrize("header", ["language,name,latin", "Lang,Source,English", "locale,native,romanized"])
def test_a_table_of_names_with_a_column_for_the_language(tmp_path, header):
    table = write(tmp_path / "a.csv", [header, "ru,Иван,Ivan", "Greek,Νίκος,Nikos", "RU,Анна,Anna"])
    assert names.languages_in(table, "en") == ["ru", "el"]
    assert names.read_pairs(table, "ru", "en", []) == [Pair("Иван", "Ivan"), Pair("Анна", "Anna")]
    with pytest.raises(OrchestratorError, match=r"line 2: '\.\./x' is no language"):
        names.languages_in(write(table, [header, "../x,Иван,Ivan"]), "en")
