"""Laying sentences out as subtitles, and translating subtitle files."""

import json
import re
from itertools import pairwise
from types import SimpleNamespace

import pysubs2
import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator import OrchestratorError
from orchestrator.inference.speech.recognizer import Transcript
from orchestrator.inference.speech.timed_sentences import Sentence, in_order, sentences_of
from orchestrator.inference.subtitles.line_breaking import pieces_of, width, wrap
from orchestrator.inference.subtitles.screens import screens_of
from orchestrator.inference.subtitles.translation import translate_subtitles
from orchestrator.inference.subtitles.writing import formatted
from orchestrator.toolkits.hub.whisper import Word


def said(text, start, end):
    """A sentence whose words take equal times."""
    words = text.split()
    step = (end - start) / len(words)
    timed = [Word(start + index * step, start + (index + 1) * step, f" {word}") for index, word in enumerate(words)]
    return Sentence(start, end, timed)


def shown(sentences, seconds=60, translations=None, lang="en"):
    return [(each.start, each.end, *each.lines) for each in screens_of(sentences, translations, lang, seconds)]


def test_cues_and_lines_break_at_clauses():
    text = "When the last ferry had left the small harbor, we walked along the shore because nobody wanted to go home."
    assert [lines for _, _, *lines in shown([said(text, 0, 8)])] == [
        ["When the last ferry", "had left the small harbor,"],
        ["we walked along the shore", "because nobody wanted to go home."],
    ]


def test_a_cue_starts_with_its_first_word():
    first = said("We waited at the station for most of the afternoon,", 1, 4.5)
    second = said("but the train from the coast never came at all.", 6, 9.5)
    screens = shown([Sentence(1, 9.5, first.words + second.words)])
    assert [screen[:2] for screen in screens] == [(1000, 4500), (6000, 9500)]


def test_cues_stay_until_they_can_be_read_where_there_is_room():
    quick = "This one is spoken very quickly ok"  # 34 columns, or two seconds
    sentences = [said("Yes.", 1, 1.2), said(quick, 5, 6), said(quick, 10, 11), said(quick, 11.2, 12)]
    times = [screen[:2] for screen in shown(sentences, seconds=12.5)]
    assert times == [(1000, 2000), (5000, 7000), (9850, 11200), (11200, 12500)]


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
    lines = wrap(pieces_of(text, lang))
    assert "".join(lines) == text and all(width(line) <= 42 and width(line[0]) and line[0] != "。" for line in lines)


def test_french_punctuation_stays_with_its_word():
    assert [piece.text for piece in pieces_of("- Il dit : « Non ! »", "fr")] == ["- Il", " dit :", " « Non ! »"]


@settings(max_examples=50)
@given(st.text("ab .,-«»?♪今は、。กั่1"), st.sampled_from(["en", "ja", "th", "xx"]))
def test_pieces_lose_nothing(text, lang):
    text = " ".join(text.split())
    assert "".join(piece.text for piece in pieces_of(text, lang)) == text


def test_words_are_grouped_into_sentences():
    words = said("We met Dr. Lee. She left", 0, 3).words + said("and then it rained", 6, 7).words
    assert [each.text for each in sentences_of(words, "en")] == ["We met Dr. Lee.", "She left", "and then it rained"]
    words = [Word(index, index + 1, text) for index, text in enumerate(["雨", "です。", "寒", "い。"])]
    assert [(each.start, each.text) for each in sentences_of(words, "ja")] == [(0, "雨です。"), (2, "寒い。")]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 12), st.floats(0, 12), st.integers(1, 40)), max_size=4), st.booleans())
def test_cues_are_in_order_and_inside_the_recording(spans, is_translated):
    sentences = in_order([said("word " * words, start, end) for start, end, words in spans], 10.0)
    transcript = Transcript(sentences, 10.0, "en", "de", [each.text for each in sentences] if is_translated else None)
    events = pysubs2.SSAFile.from_string(formatted(transcript, "srt", ""), "srt")
    times = [0, *(time for event in events for time in (event.start, event.end)), 10_000]
    assert all(earlier <= later for earlier, later in pairwise(times))
    assert all(event.start < event.end for event in events)
    assert sum(event.text.count("word") for event in events) == sum(words for *_, words in spans)


def test_subtitle_text_stays_text():
    text = r"a <b> & {\an8} --> c"
    transcript = Transcript([said(text, 0, 1)], 1, "en")
    assert formatted(transcript, "vtt", "").splitlines()[-1] == r"a &lt;b&gt; &amp; {\an8} --&gt; c"
    assert formatted(transcript, "srt", "").count("-->") == 1
    assert json.loads(formatted(transcript, "json", ""))["cues"][0]["text"] == text


def translated(path, content, known=None, source="en", target="de"):
    """With a translator that knows some sentences and writes all others in capitals. Also what it was given."""
    given_lines = []

    def translate(lines):
        given_lines.extend(filter(None, lines))
        return [(known or {}).get(line, line.upper()) for line in lines]

    translator = SimpleNamespace(source=source, target=target, translate=translate)
    return translate_subtitles(write(path, content.encode()), translator), given_lines


def srt(*texts):
    times = [f"00:00:{2 * index:02},000 --> 00:00:{2 * index + 1:02},500" for index in range(len(texts))]
    return "\n".join(
        f"{number}\n{span}\n{text}\n" for number, (span, text) in enumerate(zip(times, texts, strict=True), 1)
    )


def test_a_sentence_is_translated_whole_and_spread_back(tmp_path):
    sentence = "When Dr. Lee came home, she saw that the door was open."
    german = {sentence: "Als Dr. Lee nach Hause kam, sah sie, dass die Tür offen war."}
    content = srt("Hello. When Dr.\nLee came home,", "<i>she saw that</i>\n<i>the door was open.</i>", "Odd.")
    output, given_lines = translated(tmp_path / "a.srt", content, german)
    assert given_lines == ["Hello.", sentence, "Odd."]
    assert output == srt("HELLO. Als Dr. Lee nach Hause kam,", "<i>sah sie, dass die Tür offen war.</i>", "ODD.")


@pytest.mark.parametrize(
    ("texts", "sentences", "expected"),
    [
        (['{\\an8}<font color="red">Up here.</font>'], ["Up here."], ['{\\an8}<font color="red">UP HERE.</font>']),
        (["- Who is it\n- Me"], ["Who is it", "Me"], ["- WHO IS IT\n- ME"]),
        (["ANNA: Wait\n[door slams]", "♪ ♪"], ["Wait", "door slams"], ["ANNA: WAIT\n[DOOR SLAMS]", "♪ ♪"]),
        (["one<br>two\\Nthree"], ["one two three"], ["ONE TWO THREE"]),
        (["I think...", "...we can."], ["I think we can."], ["I THINK...", "...WE CAN."]),
        (["♪ la la ♪", "♪ oh oh ♪"], ["la la", "oh oh"], ["♪ LA LA ♪", "♪ OH OH ♪"]),
        (["When?", "", "1984"], ["When?", "1984"], ["WHEN?", "", "1984"]),
        (["<b>Not</b> if a < b."], ["Not if a < b.", "Not"], ["<b>NOT</b> IF A < B."]),
    ],
)
def test_styling_and_speakers_stay_and_are_not_translated(tmp_path, texts, sentences, expected):
    assert translated(tmp_path / "a.srt", srt(*texts)) == (srt(*expected), sentences)


def test_styling_follows_its_words(tmp_path):
    german = {"I have seen the house.": "Ich habe das Haus gesehen.", "seen": "Gesehen."}
    output, _ = translated(tmp_path / "a.srt", srt("I have <i>seen</i> the house."), german)
    assert output == srt("Ich habe das Haus <i>gesehen</i>.")


def test_the_translator_counts_lines_as_the_file_does(tmp_path):
    def translate(lines):
        return [f"Line {number}." for number, _ in enumerate(lines, 1)]

    path = write(tmp_path / "a.srt", srt("One\nsentence.", "Another.").encode())
    translator = SimpleNamespace(source="en", target="de", translate=translate)
    assert translate_subtitles(path, translator) == srt("Line 3.", "Line 8.")


def test_no_cue_is_left_empty(tmp_path):
    assert translated(tmp_path / "a.srt", srt("Thank", "you."), {"Thank you.": "Danke."})[0] == srt("Danke.", "Danke.")


def test_japanese_lines_are_joined_without_spaces(tmp_path):
    english = {"今日は雨なので家にいます。": "As it is raining today, I am staying at home."}
    output, _ = translated(tmp_path / "a.srt", srt("今日は\n雨なので", "家にいます。"), english, "ja", "en")
    assert output == srt("As it is raining today,", "I am staying at home.")


VTT = """WEBVTT - a talk
Language: {}

STYLE
::cue(.loud) {{ color: red }}

NOTE checked at 10:30 -> fine

intro
00:01.000 --> 00:02.000 line:0 align:start
<v Anna>{}

NOTE
two lines

00:02.000 --> 00:03.000
<v Anna><c.loud>{}</c>

NOTE the end
"""


def test_webvtt_keeps_its_header_notes_names_and_settings(tmp_path):
    output, given_lines = translated(tmp_path / "a.vtt", VTT.format("en", "Salt &amp; pepper,", "if you please."))
    assert (output, given_lines) == (
        VTT.format("de", "SALT &amp; PEPPER,", "IF YOU PLEASE."),
        ["Salt & pepper, if you please."],
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: re.sub(r"(?m)^\d\n", "", text),
        lambda text: text.replace(",000 --> ", ".0-->").replace(",500", ",500  X1:10 X2:20").rstrip(),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    content = saved(srt("We are\nall here", "at last.", "Good."))
    output, given_lines = translated(tmp_path / "a.srt", content)
    assert given_lines == ["We are all here at last.", "Good."]
    assert output.split() == content.lstrip("\ufeff").upper().split()


@pytest.mark.parametrize(
    ("content", "message"),
    [(srt("a", "b").replace("02,000 -->", "02,000 ->"), "line 6: .* is not a cue's times"), ("Text.", "neither SRT")],
)
def test_a_bad_subtitle_file(tmp_path, content, message):
    with pytest.raises(OrchestratorError, match=message):
        translated(tmp_path / "a.srt", content)
