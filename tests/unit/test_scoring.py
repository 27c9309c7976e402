import json
import random
import re

import pytest
import sacrebleu
import sacremoses
from helpers import cli, real_data, write
from sacrebleu.significance import PairedTest

from orchestrator import OrchestratorError, score
from orchestrator.corpora import phrasebook
from orchestrator.scoring import bootstrap
from orchestrator.scoring.resegment import resegment_talks
from orchestrator.text.lines import read_lines

REFERENCES = [pair.target for pair in phrasebook.sentences("test", 300)]


def damaged(rate, seed):
    draw = random.Random(seed)
    return [" ".join(word for word in line.split() if draw.random() > rate) for line in REFERENCES]


def test_the_thesis_worked_example():
    assert score("ed", ["Mannhaton"], ["Manhattan"]).value == 3
    assert score("ned", ["Mannhaton"], ["Manhattan"]).value == pytest.approx(33.33, abs=0.005)


@pytest.mark.parametrize(
    ("metric", "hypotheses", "references", "value"),
    [
        ("ned", ["a", "abcd"], ["b", "abcd"], 50),  # a mean over names, not over letters
        ("ned", ["", "xy"], ["abc", ""], 150),
        ("accuracy", ["a", "B"], ["a", "b"], 50),
        ("wer", ["a x c", "d", ""], ["a b c", "", "e"], 75),
        ("bleu", ["word"], ["word"], 0),
        ("bleu_tok", ["a b c x e"], ["a b c d e"], 0),  # unsmoothed
        ("chrf", [""], ["word"], 0),
    ],
)
def test_values_at_the_edges(metric, hypotheses, references, value):
    assert score(metric, hypotheses, references).value == pytest.approx(value)


def test_bleu_and_chrf_are_sacrebleus():
    output = damaged(0.2, 1)
    assert score("bleu", output, REFERENCES).value == pytest.approx(sacrebleu.corpus_bleu(output, [REFERENCES]).score)
    assert score("chrf", output, REFERENCES).value == pytest.approx(sacrebleu.corpus_chrf(output, [REFERENCES]).score)


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        (["a"], [["a"]], "flat list"),
        ("a", ["a"], "flat list"),
        (["a"], ["a", "b"], "1 hypotheses and 2"),
        (["a"], [""], "empty"),
    ],
)
def test_what_cannot_be_scored_is_refused(hypotheses, references, message):
    with pytest.raises(OrchestratorError, match=message):
        score("bleu", hypotheses, references)


def test_a_published_bleu():
    split = sacremoses.MosesTokenizer("de").tokenize
    lines = read_lines(real_data("text/news/newstest2014.de.gz"))
    references = [re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", " ".join(split(line))) for line in lines]
    output = list(read_lines(real_data("text/scorer/newstest2014.aan.de.gz")))

    assert score("bleu", output, references, tokenize="none").value == pytest.approx(26.22, abs=0.01)


def test_resegmenting_keeps_words_in_their_talk():
    output = resegment_talks(
        ["a b", "C ### e", "x"], ["1", "1", "2"], ["a", "", "b c", "d e", "x y", "z"], list("111123")
    )
    assert output == ["a", "", "b C", "### e", "x", ""]


def test_the_score_command(tmp_path):
    hyp, ref = (
        write(tmp_path / "hyp", ["Das ist, so sagt er,", "ein Test."]),
        write(tmp_path / "ref", ["das ist, so sagt er, ein Test."]),
    )
    assert "2 hypotheses and 1 references" in cli("score", "bleu", hyp, ref, fails=True).stderr
    result = json.loads(
        cli("score", "bleu", hyp, ref, "--resegment", "--lowercase", "--tokenize", "conservative", "--json").stdout
    )
    assert (round(result["value"]), result["n"]) == (100, 1)
    assert "case:lc" in result["signature"] and "tok:conservative" in result["signature"]


def test_intervals_and_p_values_agree_with_sacrebleu():
    systems = {"base": damaged(0.2, 1), "alike": damaged(0.2, 2), "near": damaged(0.22, 3), "worse": damaged(0.3, 4)}
    test = PairedTest(list(systems.items()), {"bleu": sacrebleu.BLEU(references=[REFERENCES])}, None, test_type="bs")
    ours = [bootstrap.resample("bleu", output, REFERENCES) for output in systems.values()]
    for resampled, theirs in zip(ours, test()[1]["BLEU"], strict=True):
        low, high = resampled.interval()
        assert (high - low) / 2 == pytest.approx(theirs.ci, rel=0.12)
        if theirs.p_value is not None:
            assert bootstrap.p_value(resampled, ours[0]) == pytest.approx(theirs.p_value, abs=0.04)
