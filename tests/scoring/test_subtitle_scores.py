"""Subtitle files are scored by their text, and by SubER."""

import json

import pysubs2
import pytest
from helpers import cli, write

from orchestrator import Cue, score

WANTED = [Cue(1, 3, "The ship leaves\nthe harbour at dawn."), Cue(4, 6, "Nobody waves from the pier.")]
RECUT = [Cue(1, 2, "The ship leaves"), Cue(2, 3, "the harbour at dawn."), WANTED[1]]


def saved(path, cues):
    file = pysubs2.SSAFile()
    for cue in cues:
        text = r"{\i1}" + cue.text.replace("\n", r"\N") + r"{\i0}"
        file.append(pysubs2.SSAEvent(1000 * cue.start, 1000 * cue.end, text=text))
    file.save(str(path))
    return path


def scored(*words):
    return json.loads(cli("score", *words, "--json").stdout)


@pytest.mark.whole
@pytest.mark.parametrize("suffix", ["srt", "vtt", "ass"])
def test_times_and_tags_are_not_words(tmp_path, suffix):
    output = saved(tmp_path / f"output.{suffix}", [WANTED[0], Cue(4, 6, "Quite other words stand here.")])
    found = scored("wer", output, saved(tmp_path / "wanted.srt", WANTED))
    assert (found["value"], found["n"]) == (pytest.approx(100 * 5 / 12), 2) and "reseg" not in found["signature"]


@pytest.mark.whole
def test_subtitles_against_a_transcript(tmp_path):
    transcript = write(tmp_path / "said.txt", [cue.text.replace("\n", " ") for cue in WANTED])
    assert scored("wer", saved(tmp_path / "output.srt", RECUT), transcript)["value"] == 0


def test_cues_that_are_cut_elsewhere_are_resegmented():
    as_many = [RECUT[0], Cue(2, 5.5, "the harbour at dawn. Nobody waves from the pier.")]
    for output in (RECUT, as_many):
        found = score("wer", output, WANTED)
        assert found.value == 0 and found.signature.endswith("resegmented:mwer")


@pytest.mark.toolkits
def test_suber_counts_words_breaks_and_times(tmp_path):
    # The reference has 12 words and 3 breaks.
    found = scored("suber", saved(tmp_path / "output.ass", RECUT), saved(tmp_path / "wanted.vtt", WANTED))
    assert found["value"] == pytest.approx(100 / 15)  # the end of a cue for the end of a line
    assert score("suber", [WANTED[0], Cue(7, 9, WANTED[1].text)], WANTED).value == pytest.approx(100 * 12 / 15)
    for said, wanted in (("私は猫が好きです", "私は犬が好きです"), ("ฉันชอบแมว", "ฉันชอบหมา")):
        assert 0 < score("suber", [Cue(0, 1, said)], [Cue(0, 1, wanted)]).value < 25
