"""A linguist's own files as speech data, and the speakers of clips."""

from collections import Counter

import pytest
from annotated_files import elan, textgrid
from corpus_files import speech_at
from helpers import real_data, write
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator import OrchestratorError
from orchestrator.corpora.corpus import SPEAKERS, Pair, pairs_in, write_pairs
from orchestrator.corpora.speech import layouts
from orchestrator.corpora.speech.annotations import read_annotated
from orchestrator.corpora.speech.speakers import parts_by_speaker
from orchestrator.corpora.speech.tiers import utterances_of
from orchestrator.text.direction import Direction
from orchestrator.text.lines import clean

MBOSHI = Direction("mdw", "fr")
SAID, MEANT = [(0.5, 2, "wó twεrε"), (2, 3, ""), (3, 4.25, "ma³⁵")], [(0.6, 2.1, "il dit"), (3, 4.25, "l'eau")]
EXPECTED = [(0.5, 2, "wó twεrε", "il dit"), (3, 4.25, "ma³⁵", "l'eau")]


def rows(path, tiers=None):
    write((path if path.is_dir() else path.parent) / "talk.wav", b"")
    found = layouts.read_set(*layouts.find_files(path, "train", MBOSHI), MBOSHI, tiers)
    return [
        (at.start, at.end, *pair[:2], pair.speaker) for at, pair in zip(found.segments, found.sentences, strict=True)
    ]


def dependent(name, parent, texts, kind="Symbolic_Association", **more):
    return {"TIER_ID": name, "PARENT_REF": parent, "type": kind, "texts": texts, **more}


FILES = {
    "aligned.eaf": elan([{"TIER_ID": "b", "LANG_REF": "fra", "texts": MEANT}, {"TIER_ID": "Mboshi", "texts": SAID}]),
    "toolbox.eaf": elan(
        [
            {"TIER_ID": "ref", "texts": [(0.5, 2, "1"), (3, 4.25, "2")]},
            dependent("tx", "ref", [(0, "wó twεrε"), (1, "ma³⁵")]),
            dependent("mb", "tx", [(0, "wó"), (0, "twεr-ε")], "Symbolic_Subdivision", LANG_REF="mdw"),
            dependent("ge", "mb", [(0, "3SG"), (1, "dire")], LANG_REF="fra"),
            dependent("ft_en", "tx", [(0, "he says")]),
            dependent("ft", "tx", [(0, "il dit"), (1, "l'eau")]),
            dependent("notes", "tx", [(0, "bruit")], LANG_REF="fra"),
        ]
    ),
    "words.eaf": elan(
        [
            {"TIER_ID": "ft", "texts": [(0.5, 2, "il dit"), (3, 4.25, "l'eau")]},
            dependent("tx", "ft", [(0, "wó"), (0, "twεrε"), (1, "ma³⁵")], "Symbolic_Subdivision"),
        ]
    ),
    "talk.TextGrid": textgrid({"tones": [(1, "H")], "transcription": SAID, "French": MEANT}).encode("utf-16"),
    "talk.textgrid": ("\ufeff" + textgrid({"mdw": SAID, "translation": MEANT}, short=True)).encode("utf-16-be"),
    "talk.TEXTGRID": "\ufeff" + textgrid({"phones": SAID, "phrase": SAID, "fr": MEANT}).replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_each_way_of_annotating_gives_the_same_utterances(tmp_path, name):
    assert rows(write(tmp_path / name, FILES[name])) == [(*row, "") for row in EXPECTED]


def test_speakers_who_talk_at_once_keep_their_own_translations(tmp_path):
    tiers = [
        {"TIER_ID": "tx@A", "PARTICIPANT": "Abiayi", "LANG_REF": "mdw", "texts": [(1, 3, "a")]},
        {"TIER_ID": "tx@B", "texts": [(0, 1, "b"), (1, 3, "c")]},
        dependent("ft@A", "tx@A", [(0, "A")]),
        {"TIER_ID": "ft@B", "texts": [(1.1, 3, "C")]},
    ]
    expected = [(0, 1, "b", "", "B"), (1, 3, "a", "A", "Abiayi"), (1, 3, "c", "C", "B")]
    assert rows(write(tmp_path / "a.eaf", elan(tiers))) == expected


def test_unclear_tiers_are_listed_and_can_be_named(tmp_path):
    grid = write(tmp_path / "talk.TextGrid", textgrid({"one A": SAID, "one B": [(5, 6, "b")], "two": MEANT}))
    with pytest.raises(OrchestratorError, match=r"clearly the text in 'mdw'.* 'one A' \(2 like 'wó twεrε'\), 'one B'"):
        rows(grid)
    expected = [*((*row, "one A") for row in EXPECTED), (5, 6, "b", "", "one B")]
    assert rows(grid, {"mdw": "one*", "fr": "two"}) == expected
    for tiers, message in [({"mdw": "*"}, "both 'one A' and 'two'"), ({"mdw": "two", "fr": "x*"}, "matches 'x")]:
        with pytest.raises(OrchestratorError, match=message):
            rows(grid, tiers)


def test_what_has_no_place_is_reported(tmp_path):
    tiers = [{"TIER_ID": "tx", "texts": [*SAID, (None, None, "x")]}, {"TIER_ID": "ft", "texts": [(0, 5, "all")]}]
    warnings = []
    ((_, found),) = utterances_of([write(tmp_path / "a.eaf", elan(tiers))], MBOSHI, {}, warnings)
    assert [each.pair.target for each in found] == ["", ""]
    assert "1 translation(s) belong to no single" in warnings[0] and "1 annotation(s) have no times" in warnings[1]


def test_a_folder_reads_each_utterance_once(tmp_path):
    write(tmp_path / "talk.TextGrid", FILES["talk.TextGrid"])
    write(tmp_path / "talk.eaf", FILES["toolbox.eaf"])
    write(tmp_path / "._talk.eaf", b"\0")
    write(tmp_path / "later/new.eaf", elan([{"TIER_ID": "tx", "texts": [(0, 1, "")]}]))
    assert [row[:4] for row in rows(tmp_path)] == EXPECTED


@pytest.mark.parametrize(
    ("media", "file"),
    [
        ('MEDIA_URL="file:///gone/x.wav" RELATIVE_MEDIA_URL="../audio/x.wav"', "audio/x.wav"),
        ('MEDIA_URL="file:///C:/Users/me/caf%C3%A9%201.wav"', "texts/cafe\u0301 1.wav"),
        ('MEDIA_URL="file:///gone/renamed.wav"', "texts/a.WAV"),
    ],
)
def test_the_recording_is_found_after_a_move(tmp_path, media, file):
    path = write(tmp_path / "texts/a.eaf", elan([{"TIER_ID": "x", "texts": SAID}], f'{media} TIME_ORIGIN="1500"'))
    with pytest.raises(OrchestratorError, match="its recording was not found"):
        speech_at(path)
    recording = write(tmp_path / file, b"")
    first = speech_at(path).segments[0]
    assert (first.recording.resolve(), first.start, first.end) == (recording, 2, 3.5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.TextGrid", textgrid({"tx": SAID}, short=True)[:-12], "cut off"),
        ("a.TextGrid", b"ooBinaryFile\x08TextGrid\xff", "save it as a text file"),
        ("a.eaf", FILES["words.eaf"][:-40], "cut off"),
        ("a.eaf", '<!DOCTYPE a [<!ENTITY b "c">]>' + FILES["words.eaf"], "declares XML entities"),
    ],
    ids=range(4),
)
def test_a_damaged_file_is_refused(tmp_path, name, content, message):
    with pytest.raises(OrchestratorError, match=message):
        read_annotated(write(tmp_path / name, content))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.floats(0, 9), st.floats(9, 99), st.text('a"!=1 \n<é')), min_size=1), st.booleans())
def test_any_text_and_time_survives_a_textgrid(tmp_path_factory, intervals, short):
    path = write(tmp_path_factory.getbasetemp() / "any.TextGrid", textgrid({"item [1]": intervals}, short))
    (tier,) = read_annotated(path).tiers
    assert [each[:3] for each in tier.annotations] == [(start, end, clean(text)) for start, end, text in intervals]


def test_real_files():
    folder = real_data("speech/annotations")
    found = speech_at(folder / "abui_4.eaf", codes="abz en")
    assert [(each.recording.name, each.start, each.speaker) for each in found.segments][1] == ("abui_4.wav", 3.95, "SL")
    ((_, found),) = utterances_of([folder / "sample_3.0.eaf.gz"], Direction("en", "de"), {}, [])
    assert len(found) == 399


def test_speakers_come_from_a_column_or_from_utt2spk(tmp_path):
    table = write(tmp_path / "a.csv", ["audio,Speaker ID,start,end,en", "a.csv,Ann,0,1,a", "a.csv,,1,2,b"])
    assert [each.speaker for each in speech_at(table).sentences] == ["Ann", ""]
    for name, lines in {"wav.scp": ["u text", "v text"], "text": ["u a", "v b"], "utt2spk": ["v v", "u Ann"]}.items():
        write(tmp_path / name, lines)
    assert [each.speaker for each in speech_at(tmp_path).sentences] == ["Ann", ""]


def test_speakers_are_stored_line_for_line_and_only_if_there_are_any(tmp_path):
    write_pairs([Pair("a")], tmp_path)
    assert not (tmp_path / SPEAKERS).exists()
    pairs = [Pair("a"), Pair("b", speaker="Ann"), Pair("c")]
    write_pairs(pairs, tmp_path)
    assert list(pairs_in(tmp_path)) == pairs


@pytest.mark.parametrize("seed", range(5))
def test_whole_speakers_are_held_out_where_there_are_enough(seed):
    speakers = [*"abcdefghijkl" * 10, *"z" * 80]
    parts, said = parts_by_speaker(speakers, ["dev", "test"], 20, seed)
    assert Counter(parts.get(each, "train") for each in speakers) == {"train": 160, "dev": 20, "test": 20}
    assert "training does not hear" in said
    for few, cause in (([*"abc" * 60], "3 speaker(s) are too few"), ([*speakers, ""], "not all speakers are named")):
        parts, said = parts_by_speaker(few, ["dev", "test"], 18, seed)
        assert not parts and cause in said
