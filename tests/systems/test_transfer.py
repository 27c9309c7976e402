"""The vocabulary of a fine-tuning. test_own_finetuning.py trains with one."""

import pytest
from helpers import lines, read
from text_steps import run_on_pairs

from orchestrator.corpora.registered import phrasebook
from orchestrator.systems.opennmt.tokenizing import prepare
from orchestrator.systems.opennmt.transfer import extend
from orchestrator.text.tokenizing.tokenizers import Subwords

GERMAN = [pair[:2] for pair in phrasebook.sentences("train", 200)]
TO_GREEK = str.maketrans("abcdefghiklmnoprstuvwz", "αβψδεφγηικλμνοπρστθωςζ")
GREEK = [(source, target.lower().translate(TO_GREEK)) for source, target in GERMAN]


@pytest.fixture
def tuned(tmp_path):
    def tokens(folder):
        return [[line.partition("\t")[0] for line in lines(folder / f"vocab.{side}")] for side in ("src", "tgt")]

    def added(pairs, route, units="subwords"):
        """The new tokens of each side. All else must be the parent's, and the data must be spelled."""
        text, parent, child = {"units": units, "vocabulary": 300}, tmp_path / "parent", tmp_path / "child"
        run_on_pairs(prepare, parent, GERMAN, ("en", "de"), text)
        run_on_pairs(extend, child, pairs, route, text, {"parent": parent}, languages=[["en"], ["de"]])
        added.data = run_on_pairs(prepare, tmp_path / "data", pairs, route, text, {"vocabulary": child})
        sides = list(zip(tokens(parent), tokens(tmp_path / "data"), strict=True))
        assert all(new[: len(old)] == old and len(set(new)) == len(new) for old, new in sides)
        return [new[len(old) :] for old, new in sides]

    return added


@pytest.mark.parametrize("target", ["el", "de"])
def test_a_new_script_gets_subwords_whatever_its_code(tuned, tmp_path, target):
    source_side, target_side = tuned(GREEK, ("en", target))
    assert source_side == target_side and "▁διε" in target_side and not tuned.data["warnings"]
    old, new = (Subwords(tmp_path / each / "subwords.model") for each in ("parent", "child"))
    assert all(
        new.split(line) == old.split(line) for pair in GERMAN for line in pair if line[:-1].replace(" ", "").isalpha()
    )
    assert all(new.join(new.split(line)) == line and len(new.split(line)) < len(line) / 2 for _, line in GREEK)


@pytest.mark.parametrize(("units", "token"), [("words", "διε"), ("characters", "δ")])
def test_separate_vocabularies_grow_on_the_new_side_alone(tuned, tmp_path, units, token):
    source_side, target_side = tuned(
        [(el, de) for (_, el), (_, de) in zip(GREEK, GERMAN, strict=True)], ("el", "de"), units
    )
    assert token in source_side and not target_side and "δ" in read(tmp_path / "data/alphabet.json")


def test_a_subword_in_known_letters_starts_from_its_spelling(tuned, tmp_path):
    tuned([(source, target[::-1]) for source, target in GERMAN], ("en", "qaa", "qaa"))
    starts = dict(read(tmp_path / "data/new-tokens.json")["src"])
    assert starts.pop("<lang:qaa>") == [] and len(starts) > 50
    assert all("".join(parts) == piece for piece, parts in starts.items())


def test_a_few_odd_characters_leave_the_vocabulary_as_it_is(tuned, tmp_path):
    assert tuned([*GERMAN, ("Five", "5 µg")], ("en", "de")) == [[], []]
    assert "'µ'" in tuned.data["warnings"][0] and not (tmp_path / "data/new-tokens.json").exists()
