"""Copies of training pairs in capitals and with placeholders."""

import pytest
from helpers import lines
from text_steps import run_on_pairs

from orchestrator.corpora.corpus import Pair
from orchestrator.inference.safeguards.stand_ins import STAND_IN_NAMES, STAND_IN_NUMBERS
from orchestrator.specs.opennmt import TextSpec
from orchestrator.systems.opennmt.copies import Copies
from orchestrator.systems.opennmt.tokenizing import prepare
from orchestrator.text.direction import Direction

STAND_INS = {*STAND_IN_NAMES, *STAND_IN_NUMBERS}
NOUNS = [first + second for first in "abcde" for second in "fghi"]
PAIRS = [Pair(f"the {one} sees {other}", f"{other * 2} ve el {one * 2}") for one in NOUNS for other in NOUNS]


def copies(pairs, direction=("en", "es"), **shares):
    made = Copies(TextSpec(units="subwords", **shares), Direction(*direction), pairs)
    return [(pair, copy) for pair in pairs for copy in made.of(pair)]


def test_a_placeholder_stands_for_a_word_and_for_its_translation():
    found = copies([pair for pair in PAIRS if len(set(pair.source.split())) == 4], placeholder_copies=0.5)
    assert 150 < len(found) < 230
    for pair, copy in found:
        sources, targets = (
            {new: old for old, new in zip(line.split(), changed.split(), strict=True) if old != new}
            for line, changed in zip(pair[:2], copy[:2], strict=True)
        )
        assert sources and STAND_INS.issuperset(sources)
        assert targets == {new: old * 2 for new, old in sources.items()}


def test_a_number_gets_a_number_and_a_pair_without_shared_words_a_placeholder_at_its_edge():
    (_, number), (_, edge) = copies([Pair("I am 12.", "12歳です。"), Pair("Yes", "はい")], placeholder_copies=1)
    assert number[:2] in [(f"I am {each}.", f"{each}歳です。") for each in STAND_IN_NUMBERS]
    (name,) = set(edge.source.split()) - {"Yes"}
    assert name in STAND_IN_NAMES and edge.target == edge.source.replace("Yes", "はい")


def test_capitals_follow_the_language_and_need_a_source_with_case():
    found = copies([Pair("a city", "bir şehir"), Pair("町", "şehir")], ("en", "tr"), capital_copies=1)
    assert [copy[:2] for _, copy in found] == [("A CITY", "BİR ŞEHİR")]


def test_the_subwords_spell_the_copies_and_dev_has_none(tmp_path):
    text = {"units": "subwords", "vocabulary": 200, "capital_copies": 1, "placeholder_copies": 1}
    assert run_on_pairs(prepare, tmp_path, PAIRS, ("en", "es"), text)["lines"] == 3 * len(PAIRS)
    assert "▁SEES" in lines(tmp_path / "train.src")[1].split() and len(lines(tmp_path / "dev.src")) == len(PAIRS)


def test_a_borrowed_vocabulary_learns_no_copy_that_it_cannot_spell(tmp_path):
    text, parent = {"units": "subwords", "vocabulary": 200}, tmp_path / "parent"
    run_on_pairs(prepare, parent, PAIRS, ("en", "es"), text)
    text["capital_copies"] = 1
    result = run_on_pairs(prepare, tmp_path / "child", PAIRS, ("en", "es"), text, {"vocabulary": parent})
    assert result["lines"] == len(PAIRS) and "letters that the vocabulary lacks" in result["warnings"][0]


@pytest.mark.parametrize("text", [{"units": "words"}, {"units": "subwords", "source_style": "spoken"}])
def test_copies_need_text_that_is_spelled_as_it_is_written(text):
    with pytest.raises(ValueError, match="need raw text"):
        TextSpec(capital_copies=0.1, **text)
