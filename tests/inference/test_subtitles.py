"""Laying sentences out as subtitles."""

import json
import logging
import re
from itertools import pairwise
from pathlib import Path

import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator import OrchestratorError
from orchestrator.inference.speech.outputs import Layout, formatted
from orchestrator.inference.speech.timed_sentences import Sentence, in_order, sentences_of
from orchestrator.inference.speech.transcript import Transcript
from orchestrator.inference.subtitles.line_breaking import pieces_of, wrap
from orchestrator.inference.subtitles.rules import SubtitleRules, width
from orchestrator.inference.subtitles.screens import screens_of
from orchestrator.toolkits.hub.whisper import Word


def said(text, start, end):
    """A sentence whose words take equal times."""
    words = text.split()
    step = (end - start) / len(words)
    timed = [Word(start + index * step, start + (index + 1) * step, f" {word}") for index, word in enumerate(words)]
    return Sentence(start, end, timed, "en")


def shown(sentences, seconds=60, translations=None, lang="en", **rules):
    screens = screens_of(sentences, translations, lang, seconds, SubtitleRules(**rules))
    return [(each.start, each.end, *each.lines) for each in screens]


def written(form, sentences, seconds, *translated):
    return formatted(Transcript(Path("talk.wav"), sentences, seconds, "en", *translated), form, Layout())


def test_cues_and_lines_break_at_clauses():
    text = "When the last ferry had left the small harbor, we walked along the shore because nobody wanted to go home."
    assert [lines for _, _, *lines in shown([said(text, 0, 8)])] == [
        ["When the last ferry", "had left the small harbor,"],
        ["we walked along the shore", "because nobody wanted to go home."],
    ]


def test_a_cue_starts_with_its_first_word():
    first = said("We waited at the station for most of the afternoon,", 1, 4.5)
    second = said("but the train from the coast never came at all.", 6, 9.5)
    screens = shown([Sentence(1, 9.5, first.words + second.words, "en")])
    assert [screen[:2] for screen in screens] == [(1000, 4500), (6000, 9500)]


def test_cues_stay_until_they_can_be_read_where_there_is_room():
    quick = "This one is spoken very quickly ok"  # 34 columns, or two seconds
    sentences = [said("Yes.", 1, 1.2), said(quick, 5, 6), said(quick, 10, 11), said(quick, 11.2, 12)]
    times = [screen[:2] for screen in shown(sentences, seconds=12.5)]
    assert times == [(1000, 2000), (5000, 7000), (9800, 11416), (11500, 12500)]


def test_a_long_translation_borrows_time_from_its_neighbors():
    sentences = [said("a b", start, start + 2) for start in (1, 3, 5)]
    texts = ["Ja, gut.", "Das ist ein viel zu langer Satz für zwei Sekunden.", "Nein."]  # 50 columns, or 2.95 seconds
    assert [screen[:2] for screen in shown(sentences, 8, texts, "de")] == [(1000, 2416), (2500, 5450), (5534, 7000)]


def test_the_rules_can_be_set():
    sentences = [said("We waited at the old station", 1, 2), said("and nobody came.", 4, 5)]
    assert shown(sentences, line_length=20, reading_speed=10, min_gap=0.5) == [
        (800, 3600, "We waited", "at the old station"),
        (4100, 5700, "and nobody came."),
    ]
    with pytest.raises(OrchestratorError, match="The least gap is in seconds"):
        SubtitleRules(min_gap=80)


def test_the_cues_that_still_break_a_rule_are_listed(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("orchestrator"), "propagate", True)
    hurried = "This sentence has far too many words for the time that it has."
    written("srt", [said("Good morning.", 0, 2), said(hurried, 5, 6.5)], 6.5)
    assert caplog.messages == ["talk.wav: more than 17 characters a second in 1 of 2 cues: 2."]


def test_a_sentence_too_brief_to_read_shares_its_cue():
    assert shown([said("Yes.", 1, 1.2), said("I saw it.", 1.3, 3)]) == [(1000, 3000, "Yes.", "I saw it.")]


def test_japanese_is_measured_by_display_width_and_broken_between_phrases():
    text = "今日は天気がとても良かったので、私たちは駅の近くにある大きな公園まで歩いて行き、そこで昼ご飯を食べました。"
    screens = shown([said("a b c d e f g h", 0, 9)], translations=[text], lang="ja")
    lines = [line for _, _, *lines in screens for line in lines]
    assert "".join(lines) == text and max(map(len, lines)) <= 21 and all(len(each) <= 4 for each in screens)
    assert all(re.search("[、。はがにな]$|まで$", line) for line in lines)


@pytest.mark.parametrize(("text", "lang"), [("ພາສາລາວເປັນພາສາທີ່ມີວັນນະຍຸດ" * 4, "lo"), ("我们今天去公园散步。" * 6, "zh")])
def test_other_scripts_without_spaces_fit_the_line(text, lang):
    lines = wrap(pieces_of(text, lang, 42), 42)
    assert "".join(lines) == text and all(width(line) <= 42 and width(line[0]) and line[0] != "。" for line in lines)


def test_french_punctuation_stays_with_its_word():
    assert [piece.text for piece in pieces_of("- Il dit : « Non ! »", "fr", 42)] == ["- Il", " dit :", " « Non ! »"]


@settings(max_examples=50)
@given(st.text("ab .,-«»?♪今は、。กั่1"), st.sampled_from(["en", "ja", "th", "xx"]))
def test_pieces_lose_nothing(text, lang):
    text = " ".join(text.split())
    assert "".join(piece.text for piece in pieces_of(text, lang, 42)) == text


def test_words_are_grouped_into_sentences():
    words = said("We met Dr. Lee. She left", 0, 3).words + said("and then it rained", 6, 7).words
    assert [each.text for each in sentences_of(words, "en")] == ["We met Dr. Lee.", "She left", "and then it rained"]
    words = [Word(index, index + 1, text) for index, text in enumerate(["雨", "です。", "寒", "い。"])]
    assert [(each.start, each.text) for each in sentences_of(words, "ja")] == [(0, "雨です。"), (2, "寒い。")]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 12), st.floats(0, 12), st.integers(1, 40)), max_size=4), st.booleans())
def test_cues_are_in_order_and_inside_the_recording(spans, is_translated):
    sentences = in_order([said("word " * words, start, end) for start, end, words in spans], 10.0)
    texts = [each.text for each in sentences] if is_translated else None
    events = pysubs2.SSAFile.from_string(written("srt", sentences, 10.0, "de", texts), "srt")
    times = [0, *(time for event in events for time in (event.start, event.end)), 10_000]
    assert all(earlier <= later for earlier, later in pairwise(times))
    assert all(event.start < event.end for event in events)
    assert sum(event.text.count("word") for event in events) == sum(words for *_, words in spans)


def test_subtitle_text_stays_text():
    text = r"a <b> & {\an8} --> c"
    sentences = [said(text, 0, 1)]
    assert written("vtt", sentences, 1).splitlines()[-1] == r"a &lt;b&gt; &amp; {\an8} --&gt; c"
    assert written("srt", sentences, 1).count("-->") == 1
    assert json.loads(written("json", sentences, 1))["cues"][0]["text"] == text


def test_a_right_to_left_line_that_starts_with_a_latin_name_gets_a_mark():
    assert written("srt", [said("a b", 0, 2)], 2, "he", ["NASA רואה"]).splitlines()[-1] == "\u200fNASA רואה"
