"""Speech that has translations and no transcripts."""

import pytest
from annotated_files import elan, textgrid
from helpers import write

from orchestrator.corpora.speech import layouts
from orchestrator.errors import OrchestratorError
from orchestrator.text.direction import Direction

MBOSHI_FRENCH = Direction("mdw", "fr")
FRENCH = [(0, 1, "il pleut"), (1, 2, "il vente")]
UNDER_EMPTY_SEGMENTS = [
    {"TIER_ID": "tx", "texts": [(0, 1, ""), (1, 2, "")]},
    {"TIER_ID": "ft", "PARENT_REF": "tx", "type": "Symbolic_Association", "texts": [(0, "il pleut"), (1, "il vente")]},
]


def speech_in(folder, name, content, tiers=None):
    write(folder / "talk.wav", "")
    found = layouts.find_files(write(folder / name, content), "train", MBOSHI_FRENCH)
    return layouts.read_set(*found, MBOSHI_FRENCH, tiers)


@pytest.mark.parametrize(
    ("name", "content", "tiers"),
    [
        ("a.csv", "id,audio,start,end,French\n1,talk.wav,0,1,il pleut\n2,talk.wav,1,2,il vente", None),
        ("a.tsv", "audio\tstart\tend\ttranslation\ntalk.wav\t0\t1\til pleut\ntalk.wav\t1\t2\til vente", None),
        ("talk.eaf", elan(UNDER_EMPTY_SEGMENTS), None),
        ("talk.TextGrid", textgrid({"translation": FRENCH, "notes": FRENCH}), None),
        ("talk.TextGrid", textgrid({"French": FRENCH}), None),
        ("talk.TextGrid", textgrid({"sens": FRENCH}), {"fr": "sens"}),
    ],
    ids=["language", "side", "elan", "praat", "lone", "named"],
)
def test_each_translation_is_a_clip(tmp_path, name, content, tiers):
    found = speech_in(tmp_path, name, content, tiers)
    both = zip(found.segments, found.sentences, strict=True)
    assert [(clip.start, clip.end, pair.target) for clip, pair in both] == FRENCH
    assert not any(pair.source for pair in found.sentences)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "audio,ln,fr\ntalk.wav,mbula,il pleut", "no column for 'mdw'"),
        ("talk.TextGrid", textgrid({"dit": FRENCH, "translation": FRENCH}), "no tier with text is clearly"),
    ],
    ids=["table", "praat"],
)
def test_transcripts_under_an_unknown_name_are_not_passed_over(tmp_path, name, content, cause):
    with pytest.raises(OrchestratorError, match=cause):
        speech_in(tmp_path, name, content)
