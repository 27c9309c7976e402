import pytest

from orchestrator.scoring.output_checks import copies, length_ratio, loops


@pytest.mark.parametrize(
    ("lang", "line", "expected"),
    [
        ("en", "The man the man, the man is here.", True),
        ("en", "It was a a a a a day.", True),
        ("aym", "Jupax sarañatakiñatakiñatakiwa.", True),
        ("aym", "Utanakanakanakanaka", True),
        ("ja", "私は学生の学生の学生の学生の本です。", True),
        ("en", "No, no, no! It is very, very good.", False),
        ("en", "It cost 1 000 000 000 000 000 dollars ..........", False),
        ("ja", "はいはい、いろいろありますね。", False),
        ("en", "", False),
    ],
)
def test_loops(lang, line, expected):
    assert loops(line, lang) == expected


def test_copies():
    assert copies("The train was late again.", "the train was late agin")
    assert copies("今日はとてもいい天気ですね。", "今日はとてもいい天気ですね")
    assert not copies("The train was late again.", "Der Zug war wieder spät.")
    assert not copies("Anna Berg", "Anna Berg") and not copies("", "")


def test_length_ratio_counts_characters_without_spaces():
    assert length_ratio(["a b", "c"], ["abcd", "ef"]) == 0.5
    assert length_ratio(["a"], [""]) == 1
