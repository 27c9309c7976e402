import json
import random
import re

import numpy as np
import pytest
import sacrebleu
import sacremoses
from helpers import cli, real_data, write
from sacrebleu.significance import PairedTest

from orchestrator import OrchestratorError, Row, score
from orchestrator.corpora.registered import phrasebook
from orchestrator.scoring import blocks, bootstrap, resegment
from orchestrator.scoring.line_statistics import read_statistics
from orchestrator.scoring.metrics import score_lines
from orchestrator.scoring.resegment import resegment_talks
from orchestrator.scoring.table import METRICS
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
    ("metric", "options", "hypotheses", "references", "value"),
    [
        ("cer", {}, ["ab d", "x"], [["abc d", "xyz"]], 37.5),
        ("cer", {"lang": "ja"}, ["今日 は 晴れ"], [["今日は雨だ"]], 40),
        ("wer", {"lang": "zh"}, ["我用iPhone了"], [["我买iPhone了"]], 25),
        ("wer", {}, ["a b c", "d"], [["a x y z", "d"], ["a b x", ""]], 25),  # the closest reference
        ("wer", {"lang": "fr", "style": "spoken"}, ["deux chats"], [["2 Chats !"]], 0),
        ("ned", {}, ["abcd"], [["xyzd"], ["abcx"]], 25),
        ("accuracy", {"lang": "tr", "lowercase": True}, ["ışık", "b"], [["IŞIK", "a"], ["", "b"]], 100),
        ("accuracy", {"top": 2}, ["a\tb\tc", "a\tb\tc"], [["b", "c"]], 50),
        ("accuracy_top3", {"style": "thesis"}, ["A!\tB C\tD", "a\tb\tc\td"], [["b c", "d"]], 50),
        ("mrr", {}, ["a\tb", "a\tb\tc\td", "a", ""], [["a", "d", "b", "c"]], 31.25),
        ("mrr", {"top": 3}, ["a\tb", "a\tb\tc\td"], [["b", "d"]], 25),
        ("ter", {}, ["C d a b"], [["a b c d"]], 25),  # one shift
        ("bleu", {"lang": "ja"}, ["今日は いい天気"], [["今日はいい 天気"]], 100),
    ],
)
def test_languages_candidates_and_several_references(metric, options, hypotheses, references, value):
    assert score(metric, hypotheses, *references, **options).value == pytest.approx(value)


@pytest.mark.parametrize("lang", [None, "zh", "ja"])
def test_a_signature_is_enough_to_score_again(lang):
    hypotheses, references = (
        ["我们 今天去学校, ok.", "a b\tc d e"],
        [["我们明天去学校, ok", "c d e"], ["他去学校", "a b c"]],
    )
    for metric in (name for name, each in METRICS.items() if "names" in each.suits):
        result, texts, statistics = score_lines(metric, hypotheses, references, lang=lang)
        row = Row("old", "test", metric, result.value, 2, result.signature, None, None)
        assert read_statistics(row, texts.hypotheses, texts.references).tolist() == list(map(list, statistics))


@pytest.mark.parametrize("lang", [None, "en", "de"])
def test_the_signatures_of_the_thesis_languages(lang):
    def signature(metric):
        return score(metric, ["a"], ["a"], lang=lang).signature.partition("|version")[0]

    assert list(map(signature, ["wer", "accuracy", "bleu", "bleu_tok"])) == [
        "wer|case:mixed|tok:none|mean:words",
        "accuracy|case:mixed|match:exact",
        "bleu|nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp",
        "bleu_tok|nrefs:1|case:mixed|eff:no|tok:conservative|smooth:none",
    ]


@pytest.mark.parametrize(
    ("metric", "more", "options", "message"),
    [
        ("bleu", [["a", "b"]], {}, "Reference 2 has 2 lines"),
        ("bleu", [], {"top": 3}, "Only accuracy and mrr"),
        ("mrr", [], {"top": 0}, "from 1 up"),
        ("mrr", [], {"resegment": True}, "cannot be resegmented"),
        ("cer", [], {"tokenize": "13a"}, "takes no tokenizer"),
        ("bleu", [], {"tokenize": "int"}, "intl"),
        ("bleu", [], {"model": "folder"}, "takes no model"),
        ("comet", [], {}, "--sources"),
        ("comet", [], {"sources": ["a", "b"]}, "2 sources and 1 references"),
        ("comet", [], {"sources": ["a"], "model": "."}, "lacks hparams.yaml"),
        ("suber", [], {}, "two subtitle files"),
    ],
)
def test_options_that_do_not_fit_are_refused(metric, more, options, message):
    with pytest.raises(OrchestratorError, match=message):
        score(metric, ["a"], ["a"], *more, **options)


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


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("ja", "今日は東京で新しいiPhoneを買いました。"),
        ("zh", "我今天在北京买了一部新的iPhone。"),
        ("ko", "오늘 서울에서 새 휴대폰을 샀습니다."),
        ("th", "วันนี้ฉันซื้อโทรศัพท์ใหม่ที่กรุงเทพ"),
        ("km", "ថ្ងៃនេះខ្ញុំបានទិញទូរស័ព្ទថ្មី"),
        ("en", "The sign above the door said 東京 in red."),
        ("ru", "Сегодня я купил новый телефон в Москве."),
    ],
)
def test_the_script_stands_in_for_the_language(lang, text):
    for metric in ("bleu", "wer", "cer", "ter"):
        assert score(metric, [text[2:]], [text]) == score(metric, [text[2:]], [text], lang=lang)
    assert score("bleu", [text[2:]], [text]).value > 50


def test_a_long_line_is_scored_and_a_longer_one_is_refused():
    words = [f"w{number % 977}" for number in range(20_000)]
    assert score("wer", [" ".join(words[200:])], [" ".join(words)]).value == pytest.approx(1)
    for metric in ("wer", "cer", "ned", "ter"):
        with pytest.raises(OrchestratorError, match="Line 2 has 989,999 characters"):
            score(metric, ["a", "b " * 495_000], ["a", "a"])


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


def test_resegmenting_text_without_spaces():
    references = ["今日はいい天気です。", "散歩に行きます。"]
    assert resegment_talks(["今日は良い", "天気です。散歩に行く。"], ["1"] * 2, references, ["1"] * 2) == [
        "今日は良い天気です。",
        "散歩に行く。",
    ]


def test_a_long_talk_is_resegmented_in_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "WHOLE_WORDS", 2000)
    draw = random.Random(1)
    references = [" ".join(f"w{draw.randrange(3000)}" for _ in range(20)) for _ in range(600)]
    output = [re.sub(r" w\d*7 ", " x ", line) for line in references]
    output[100:300] = [""] * 200  # a passage that the output lacks
    sizes = [len(a) * len(b) for a, b in blocks.blocks(" ".join(output).split(), " ".join(references).split())]
    assert len(sizes) > 3 and max(sizes) <= 2000**2
    assert resegment_talks([" ".join(output)], ["1"], references, ["1"] * 600) == output


def test_unrelated_text_is_cut_in_proportion():
    found = list(blocks.blocks(["a"] * 30_000, ["b"] * 15_000))
    assert [place for said, _ in found for place in said] == list(range(30_000))
    assert all(len(said) == 2 * len(wanted) and len(wanted) <= blocks.WHOLE_WORDS for said, wanted in found)


def test_resegmenting_without_the_aligner(monkeypatch):
    monkeypatch.setattr(resegment, "find_spec", lambda name: None)
    with pytest.raises(OrchestratorError, match="pip install mweralign"):
        score("wer", ["a b"], ["a", "b"], resegment=True)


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


def test_intervals_are_sacrebleus_and_p_is_two_sided():
    systems = {"base": damaged(0.2, 1), "alike": damaged(0.2, 2), "near": damaged(0.22, 3), "worse": damaged(0.3, 4)}
    metrics = {"bleu": sacrebleu.BLEU(references=[REFERENCES])}
    resampling, shuffling = (
        PairedTest(list(systems.items()), metrics, None, test_type=kind, n_samples=1000)()[1]["BLEU"]
        for kind in ("bs", "ar")
    )
    statistics = (np.array(score_lines("bleu", output, [REFERENCES]).statistics) for output in systems.values())
    ours = [bootstrap.resample(METRICS["bleu"].value, [each]) for each in statistics]
    for resampled, theirs, shuffled in zip(ours, resampling, shuffling, strict=True):
        low, high = resampled.interval()
        assert (high - low) / 2 == pytest.approx(theirs.ci, rel=0.12)
        assert bootstrap.difference(resampled, ours[0]).p == pytest.approx(shuffled.p_value or 1, abs=0.05)
