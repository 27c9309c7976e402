"""--column, and the refusal of structured files without it."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from helpers import write
from openpyxl.chart import BarChart, Reference
from stand_in_models import scripted, word_for_word

from orchestrator.errors import OrchestratorError
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.spelling import Calibration, Speller
from orchestrator.inference.structured import refuse_by_content, refuse_by_name
from orchestrator.inference.text_models import Translator, Transliterator

TRANSLATOR = Translator(Safeguarded(scripted(word_for_word(red="rot", old="alt"))))
NEW = "text_de{0}text_de_confidence{0}text_de_note"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            '\ufeffid,Text,x\r\n007,"red, old", a \r\n\r\n8,"red\r\nold"\r\n9,,z\r\n',
            f'\ufeffid,Text,x,{NEW.format(",")}\r\n007,"red, old", a ,"rot, alt",0.946,\r\n\r\n'
            '8,"red\r\nold",,"rot\nalt",0.882,\r\n9,,z,,,\r\n',
        ),
        ("a.csv", "Title\ntext;n\n=red;1,5", f"Title\ntext;n;{NEW.format(';')}\n=red;1,5;'=rot;0,905;\n"),
        ("a.csv", "text\nred\n-5\n", f"text,{NEW.format(',')}\nred,rot,0.882,\n-5,-5,1.000,\n"),
        (
            "a.tsv",
            'n\ttext\n1\tred "old" red\n',
            "n\ttext\t" + NEW.format("\t") + '\n1\tred "old" red\trot "alt" rot\t0.965\t\n',
        ),
    ],
)
def test_a_text_table_keeps_its_bytes(tmp_path, name, before, after):
    assert TRANSLATOR.translate_table(write(tmp_path / name, before), "text").decode() == after


def test_a_workbook_keeps_its_formulas_charts_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    sheet = book.create_sheet("Data")
    for row in (["text", "n", "twice"], ["red", 0.5, "=B2*2"], [], ["=old", 2]):
        sheet.append(row)
    sheet["A4"].data_type, sheet["B2"].number_format, chart = "s", "0%", BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 4))
    sheet.add_chart(chart)
    book.save(path := tmp_path / "a.xlsx")
    copy = io.BytesIO(TRANSLATOR.translate_table(path, "text"))
    sheet = openpyxl.load_workbook(copy, read_only=True)["Data"]
    assert list(sheet.values) == [
        ("text", "n", "twice", "text_de", "text_de_confidence", "text_de_note"),
        ("red", 0.5, "=B2*2", "rot", 0.882, None),
        (None,) * 6,
        ("=old", 2, None, "=alt", 0.905, None),
    ]
    assert sheet["D4"].data_type != "f"
    old, new = zipfile.ZipFile(path), zipfile.ZipFile(copy)
    assert [name for name in old.namelist() if old.read(name) != new.read(name)] == ["xl/worksheets/sheet2.xml"]


def test_each_row_is_spelled_in_its_own_language(tmp_path):
    def speller(spelled, script):
        return Speller(scripted(lambda _: [spelled, "x"], by_sentence=False), Calibration(scripts=(script,)))

    model = Transliterator({"uk": speller("Ivan", "CYRILLIC"), "el": speller("Nikos", "GREEK")})
    path = write(tmp_path / "a.csv", "name,language\nІван,Ukrainian\nΝίκος,el\nΝίκος,uk\n1856-08-27,\nא,he\n")
    rows = model.transliterate_table(path, "name", n_best=2, lang="uk", lang_column="language").decode().splitlines()
    assert rows[0].split(",")[2::2] == [f"name_transliterated{end}" for end in ("", "_2", "_note")]
    assert rows[1:] == [
        "Іван,Ukrainian,Ivan,0.731,x,0.269,",
        "Νίκος,el,Nikos,0.731,x,0.269,",
        'Νίκος,uk,Νίκος,0.000,,,"not in the script that the model reads, so left as it is"',
        "1856-08-27,,1856-08-27,1.000,,,",
        "א,he,,,,,This model does not know 'he'. Did you mean 'el'?",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,words\n1,red\n", "no header has 'text'. Its first row is: id, words"),
        ("a.csv", "text,text_de\nred,rot\n", "already has the column 'text_de'"),
        ("a.jsonl", '{"text": "red"}\n', "takes CSV, TSV and .xlsx"),
    ],
)
def test_a_table_that_does_not_fit_says_why(tmp_path, name, content, message):
    with pytest.raises(OrchestratorError, match=message):
        TRANSLATOR.translate_table(write(tmp_path / name, content), "text")


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("de.po", '# A comment\nmsgid "Open"\nmsgstr ""', "a gettext PO file.*Weblate"),
        ("a.XLF", '<?xml version="1.0"?>\n<xliff version="1.2">', "an XLIFF file"),
        ("a.json.gz", '\ufeff{\r\n  "title": "Open"\r\n}', "JSON"),
        ("a.json", '["Open", "Close"]', "JSON"),
        ("a.md", "# Title\n\nSome text.", "Markdown"),
        ("a.md", "Read [the guide](docs/guide.md) first.", "Markdown"),
        ("a.html", "<!DOCTYPE html>\n<p>Open</p>", "a web page"),
        ("a.csv", 'id,text\n1,"Open, now"', "a table.*--column"),
        ("a.tsv", "Open now.\tÖffne jetzt.\nClose.\tSchließe.", "a table.*--column"),
    ],
)
def test_a_structured_file_is_refused_by_its_name_or_its_content(name, content, what):
    for refuse in (lambda: refuse_by_name(Path(name)), lambda: refuse_by_content("input", content.split("\n"))):
        with pytest.raises(OrchestratorError, match=f"this is {what}"):
            refuse()


@pytest.mark.parametrize(
    "content",
    ["{name} is here.", "[Music] Hello.", "Well, yes\nNo, never", "Франко, Іван\nКостенко, Ліна", "#1 is best",
     "<b>Hi</b>",
     "\tIndented.\n\tAgain.", "It cost 1,000\nIt cost 2,000", 'He said "yes\nand left', "- one\n- two", ""],
)  # fmt: skip
def test_prose_is_not_taken_for_structure(content):
    assert refuse_by_content("input", content.split("\n")) is None
