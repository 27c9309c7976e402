import pytest
from num2words import CONVERTER_CLASSES

from orchestrator.text.languages import (
    TABLE,
    language,
    language_code,
    language_name,
    likely_language,
    mostly_unspaced,
    same_language,
)
from orchestrator.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("en", "en EN en-US eng eng_Latn English Englisch anglais"),
        ("de", "deu ger de_DE Deutsch German"),
        ("pt", "pt_BR por Português"),
        ("zh", "zh-Hans-CN cmn 中文"),
        ("be", "be-x-old be-tarask"),
        ("mdw", "mdw Mboshi"),
        (None, "source label text src_text is_valid xx 12"),
    ],
)
def test_spellings_of_a_language(code, spellings):
    assert {find(each) for each in spellings.split() for find in (language_code, likely_language)} == {code}


def test_headers_that_are_codes_by_chance():
    assert (language_code("id"), language_code("src")) == ("id", "src")
    assert not any(map(likely_language, ["id", "ID", "url", "sex", "src", "no", "tel"]))
    assert likely_language("id-ID") == "id"


def test_any_code_has_rules_and_a_name():
    assert [language_name(code) for code in ("aym", "el", "sw", "qqq")] == ["Aymara", "Greek", "Swahili", "qqq"]
    assert (language("qqq").spaces, language("qqq").bleu_tokenizer) == (True, "13a")
    assert language("heb").right_to_left and language("kk-Arab").right_to_left and language("ja-Latn").spaces
    assert same_language("aym", "ay") and same_language("qqq", "QQQ") and not same_language("qqq", "qqr")


def test_the_table_agrees_with_the_libraries():
    assert {row.num2words for row in TABLE.values()} - {None} == {code for code in CONVERTER_CLASSES if "_" not in code}
    for code in TABLE:
        assert language_code(code) == code != language_name(code)
        assert split_sentences("Aaaa bbbb. Cccc.", code) == ["Aaaa bbbb.", "Cccc."]


def test_text_without_spaces_is_noticed():
    assert mostly_unspaced(["今日はとてもいい天気ですね。"])
    assert not mostly_unspaced(["今日 は いい 天気 で す 。"]) and not mostly_unspaced(["Fine weather today."])
