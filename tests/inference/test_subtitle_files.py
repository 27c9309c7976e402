"""Translating subtitle files."""

import logging
import re
from types import SimpleNamespace

import pysubs2
import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator import OrchestratorError
from orchestrator.inference.subtitles.files import are_subtitles
from orchestrator.inference.subtitles.rules import Screen, SubtitleRules
from orchestrator.inference.subtitles.styling import plain_cues
from orchestrator.inference.subtitles.translation import translate_subtitles

SHOUTER = SimpleNamespace(source="en", target="de", translate=lambda lines: [line.upper() for line in lines])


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


@pytest.mark.parametrize(
    ("texts", "sentences"),
    [
        (["<i>We meet at 10:30.</i>"], ["We meet at 10:30."]),
        (["10:30 -> Berlin.", "9:00 - 17:00"], ["10:30 -> Berlin.", "9:00 - 17:00"]),
        (["♪ The night is long ♪\n♪ The road is dark ♪"], ["The night is long", "The road is dark"]),
        (["<i>♫ the night</i>\n<i>♫ the road</i>", "# oh no #"], ["the night", "the road", "oh no"]),
        (["♪ The night\nis long ♪", "We are #1, in C#"], ["The night is long", "We are #1, in C#"]),
        (["Chapter One", "Anna left."], ["Chapter One", "Anna left."]),
        (["LONDON, 1940", "Bombs fell."], ["LONDON, 1940", "Bombs fell."]),
        (["Three years later", "The ship left."], ["Three years later", "The ship left."]),
        (["I went to see", "Anna today."], ["I went to see Anna today."]),
        (["And then", "I left."], ["And then I left."]),
        (["WE WENT TO SEE", "THE SHIP."], ["WE WENT TO SEE THE SHIP."]),
    ],
)
def test_what_counts_as_a_sentence(tmp_path, texts, sentences):
    output, given_lines = translated(tmp_path / "a.srt", srt(*texts))
    assert given_lines == sentences
    assert output.upper().split() == srt(*texts).upper().split()


def test_the_lines_of_a_song_stay_between_their_notes(tmp_path):
    assert translated(tmp_path / "a.srt", srt("♪ la ♪\n♪ oh ♪"))[0] == srt("♪ LA ♪\n♪ OH ♪")


def test_the_times_of_words_stay(tmp_path):
    content = "WEBVTT\n\n00:01.000 --> 00:03.000\n<00:00:01.000>Good <00:00:02.000>morning.\n"
    assert translated(tmp_path / "a.vtt", content) == (content.upper(), ["Good morning."])


def test_a_direction_mark_goes_before_a_latin_name(tmp_path):
    hebrew = {"NASA sees.": "NASA רואה.", "It sees NASA.": "היא רואה NASA."}
    output, _ = translated(tmp_path / "a.srt", srt("{\\an8}NASA sees.", "It sees NASA."), hebrew, target="he")
    assert output == srt("{\\an8}\u200fNASA רואה.", "היא רואה NASA.")


ASS = r"""[Script Info]
; Dialogue: a remark
Title: The bus

[V4+ Styles]
Format: Name, Fontname
Style: Sign,Arial

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,Check this.
Dialogue: 0,0:00:01.00,0:00:03.00,Default,Anna,0,0,0,,{\i1}%s{\i0}{too slow?}
Dialogue: 1,0:00:02.00,0:00:04.00,Sign,,0,0,0,,{\pos(10,20)}%s
Dialogue: 0,0:00:03.50,0:00:05.00,Default,Anna,0,0,0,,%s
Dialogue: 0,0:00:06.00,0:00:07.00,Sign,,0,0,0,,{\p1}m 0 0 l 100 0{\p0}
Dialogue: 0,0:00:08.00,0:00:09.00,Default,,0,0,0,,- %s\N- %s
"""


def test_ass_keeps_all_but_its_text(tmp_path):
    output, given_lines = translated(tmp_path / "a.ass", ASS % (r"If you\Nask,", "exit", r"I\hwill go.", "Go", "No"))
    assert given_lines == ["If you ask, I will go.", "exit", "Go", "No"]
    assert output == ASS % ("IF YOU ASK,", "EXIT", "I WILL GO.", "GO", "NO")
    assert plain_cues(output.splitlines(), "-")[-2:] == [
        Screen(3500, 5000, ["I WILL GO."]),
        Screen(8000, 9000, ["- GO", "- NO"]),
    ]


@pytest.mark.parametrize("content", [srt("Go."), "\ufeff\n" + VTT.format("en", "Go.", "Go."), ASS % (("Go.",) * 5)])
def test_subtitles_are_known_by_their_content(content):
    assert are_subtitles(content.splitlines(), "standard input")
    assert "GO." in translate_subtitles(content.splitlines(keepends=True), SHOUTER)
    assert plain_cues(["1", "We meet at 10:30 -> be there."], "notes.txt") is None


@pytest.mark.parametrize("text", ["1" * 200_000, "1:" * 100_000, "<i>" * 60_000, "a " * 1001])
def test_a_huge_cue_is_refused(tmp_path, text):
    with pytest.raises(OrchestratorError, match="line 3: the cue is longer than the limit of 2,000 characters"):
        translated(tmp_path / "a.srt", srt(text))


def test_times_move_only_when_asked_and_the_faults_are_listed(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("orchestrator"), "propagate", True)
    content = srt("Yes.", "This one takes two seconds to read", "No.").replace("03,500", "03,500 X1:10")
    assert translate_subtitles(content.splitlines(), SHOUTER) == content.upper()
    assert "more than 17 characters a second in 1 of 3 cues: 2." in caplog.text and "--retime" in caplog.text
    caplog.clear()
    retimed = translate_subtitles(content.splitlines(), SHOUTER, retime=True)
    assert "00:00:01,916 --> 00:00:03,916 X1:10" in retimed and not caplog.messages
    narrow = translate_subtitles(content.splitlines(), SHOUTER, SubtitleRules(line_length=20))
    assert "THIS ONE TAKES TWO\nSECONDS TO READ" in narrow


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 900), st.integers(1, 300), st.integers(1, 15)), min_size=1, max_size=5))
def test_retiming_makes_no_new_overlap(spans):
    file = pysubs2.SSAFile()
    file.extend(pysubs2.SSAEvent(10 * at, 10 * (at + length), "Word. " * words) for at, length, words in spans)
    retimed = pysubs2.SSAFile.from_string(translate_subtitles(file.to_string("ass").splitlines(), SHOUTER, retime=True))

    def overlaps(events):
        return [one.start < other.end and other.start < one.end for one in events for other in events]

    assert overlaps(retimed) == overlaps(file)
    assert all(0 <= old.start - new.start <= 500 for old, new in zip(file, retimed, strict=True))
