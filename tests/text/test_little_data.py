"""What a model of a few thousand pairs needs: one spelling, subword dropout, and consensus among samples."""

import random

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.text.distance import edit_distance
from orchestrator.text.misspelling import Misspelling
from orchestrator.text.spelling import differences, replacer
from orchestrator.text.tokenizing.subword_dropout import SubwordDropout
from orchestrator.toolkits.decoding.consensus import ConsensusDecoder, agreements
from orchestrator.toolkits.decoding.decoders import Candidate, Search


@pytest.mark.parametrize(
    ("training", "dev", "found"),
    [
        ("jach ’ a uta", "jach'a uta", {" ’ ": "'"}),
        ("jach’a uta", "jach'a uta", {"’": "'"}),
        ("uno , dos", "uno, dos", {" ,": ","}),
        ("jach'a uta, sí", "jach'a uta, sí", {}),
        ("son 3 , 5", "son 3,5", {}),
    ],
)
def test_marks_that_dev_writes_differently_are_found(training, dev, found):
    assert differences([training] * 30, [dev] * 30) == found
    if found:
        assert replacer(found)(training) == dev


def test_a_rare_or_unsettled_spelling_is_left_alone():
    assert differences(["jach ’ a"] * 30, ["jach'a"] * 5) == {}
    assert differences(["jach ’ a"] * 30, ["jach'a", "jach’a"] * 30) == {}


def test_replacements_are_plain_text_and_do_not_feed_each_other():
    assert replacer({"a": "b", "b": "a", ".": r"\1", "ab": "c"})("ba ab x.") == r"ab c x\1"


PIECES = ["▁a", "bc", "▁abc", "▁", "a", "b", "c"]


@given(st.lists(st.sampled_from([*PIECES, "<lang:x>"])), st.floats(0, 1), st.integers())
def test_subword_dropout_keeps_the_text_and_the_vocabulary(tokens, share, seed):
    split = SubwordDropout(PIECES, share, random.Random(seed))(tokens)
    assert "".join(split) == "".join(tokens) and set(split) <= {*PIECES, "<lang:x>"}


def test_subword_dropout_splits_its_share():
    split = SubwordDropout(PIECES, 0.25, random.Random(1))(["▁abc"] * 2000)
    assert split.count("▁abc") == pytest.approx(1500, abs=60)
    assert SubwordDropout(PIECES, 1, random.Random(1))(["▁abc"]) == list("▁abc")


@given(st.text("abáω ").filter(str.strip), st.floats(0, 0.5), st.integers())
def test_a_misspelled_line_has_words_of_known_letters(line, rate, seed):
    line = " ".join(line.split())
    heard = Misspelling(["abáω"], rate, random.Random(seed))(line)
    assert heard and set(heard) <= set("abáω ") and heard == " ".join(heard.split())
    assert Misspelling([line], 0, random.Random(seed))(line) == line


def test_misspelling_changes_about_its_share_and_favours_letters_that_are_alike():
    line = "bísí la nω lémiyánaa idií súlú odzáa kaá"
    misspell = Misspelling([line], 0.1, random.Random(1))
    assert 0.07 < sum(edit_distance(misspell(line), line) for _ in range(300)) / 300 / len(line) < 0.1
    heard = [misspell("á") for _ in range(3000)]
    assert heard.count("a") > 5 * heard.count("l") > 0


def test_agreement_with_one_other_text_is_chrf():
    """Against a pool of nearly only one text, the score is sacrebleu's."""
    one, other = "the cat sat on the mat", "a cat sat on a hat today"
    assert 100 * agreements([one] + [other] * 999)[0].score(2) == pytest.approx(
        sacrebleu.sentence_chrf(one, [other]).score, abs=0.2
    )
    assert agreements(["", "same text", "same text"])[0].score(1) == 0


class Sampler:
    TEXTS = ("zzz qqq", "the red cat", "the red cat sleeps in the sun", "the red", "the red cat", "red cat sleeps")

    def __init__(self):
        self.searches = []

    def search(self, inputs, search):
        self.searches.append(search)
        return [[Candidate(text.split(), -1.0 - place) for place, text in enumerate(self.TEXTS)] for _ in inputs]


def test_consensus_takes_the_typical_sample_and_the_penalty_sets_its_length():
    sampler = Sampler()
    decoder = ConsensusDecoder(sampler, 6, " ".join)

    def best(penalty, n_best=1):
        (found,) = decoder.search([["x"]], Search(5, 50, penalty, n_best))
        return [" ".join(each.tokens) for each in found]

    assert [best(penalty) for penalty in (1, 3)] == [["the red cat"], ["the red cat sleeps in the sun"]]
    assert len(best(1, 9)) == 5 and best(1, 9)[-1] == "zzz qqq"
    (asked,) = sampler.searches
    assert asked.n_best == 6 and asked.sampling_top_k
