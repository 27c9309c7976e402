import pytest

from orchestrator.text.names import clean_pair


@pytest.mark.parametrize(
    "pair",
    [
        ("Μπόμπι Γουντ", "Bobby Wood"),
        ("Ντέιβ Τζόι", "Dave Joy"),
        ("Εύα Χου", "Eva Hu"),
        ("Ζαν Λουκ Μαρτέν", "Jean-Luc Martin"),
        ("Јуриј Петров", "Yuri Petrov"),
        ("هوجو مارتن", "Hugo Martin"),
    ],
)
def test_a_name_spelled_by_its_scripts_own_conventions_is_kept(pair):
    assert clean_pair(*pair) == pair


@pytest.mark.parametrize(
    "pair", [("Μαύρο Άλογο", "Black Horse"), ("Μαρία της Γαλλίας", "Maria of France"), ("Μπόμπι Γουντ", "Karl Miller")]
)
def test_a_translation_or_another_name_is_dropped(pair):
    assert clean_pair(*pair) is None
