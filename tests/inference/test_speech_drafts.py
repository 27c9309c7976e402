"""Drafts in ELAN and Praat files, folders, and readable transcripts. The recognizer hears only loudness."""

import shutil
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from helpers import write

from orchestrator import OrchestratorError
from orchestrator.cli import speech as command
from orchestrator.corpora.speech.annotations import read_annotated
from orchestrator.inference.speech import finding
from orchestrator.inference.speech.recognizer import EspnetRecognizer

WORDS = {1: "ta'  ŋa", 2: 'a <b> & "c"', 3: "three"}
ONE, TWO, THREE = "ta' ŋa", WORDS[2], WORDS[3]
SHOUTER = SimpleNamespace(
    source="mdw", target="fr", _reads_written_text=False, translate=lambda lines: [line.upper() for line in lines]
)
ELAN = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0">
<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///gone/talk.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="1000"/>
<PROPERTY NAME="lastUsedAnnotationId">40</PROPERTY></HEADER>
<!-- my remark -->
<TIME_ORDER>{slots}</TIME_ORDER>
<TIER TIER_ID="tx@A" PARTICIPANT="A" LINGUISTIC_TYPE_REF="draft">{first}{third}</TIER>
<TIER TIER_ID="tx@B" PARTICIPANT="B" LINGUISTIC_TYPE_REF="draft">{second}</TIER>
<TIER TIER_ID="draft@A" PARENT_REF="tx@A" LINGUISTIC_TYPE_REF="draft"/>
<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="draft" TIME_ALIGNABLE="true"/>
<CONTROLLED_VOCABULARY CV_ID="mine"/>
</ANNOTATION_DOCUMENT>""".format(
    slots="".join(f'<TIME_SLOT TIME_SLOT_ID="t{at}" TIME_VALUE="{at}000"/>' for at in range(8)),
    **{
        name: f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{at}" TIME_SLOT_REF1="t{at}" '
        f'TIME_SLOT_REF2="t{at + 1}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>'
        for name, at, text in (("first", 0, " mine&#13; "), ("second", 2, ""), ("third", 6, " "))
    },
)
PRAAT = """File type = "ooTextFile"
Object class = "TextGrid"

0 9 ! from 0 to 9 s
<exists>
3
"IntervalTier" "words" 0 9 4  0 1 "" 1 1.5 "ŋa" 1.5 2 " b " 2 9 ""
"TextTier" "tones" 0 9 1  1.2 "H"
"IntervalTier" "phrase" 0 9 5  0 1 "" 1 2 "ŋa b" 2 3 "" 3 4 "" 4 9 "silent"
"""


def heard(paths):
    return [WORDS[round(10 * np.abs(soundfile.read(paths[0])[0]).max())]]


@pytest.fixture
def recognizer(tmp_path, monkeypatch):
    """talk.wav has sounds at seconds 1, 3 and 7, each a second long, and any sound is a voice."""

    def voices(samples, offset, *_):
        edges = np.flatnonzero(np.diff(np.pad(samples != 0, 1))).reshape(-1, 2)
        return [finding._Span(offset + int(start), offset + int(end), True) for start, end in edges]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / ".cache"))
    monkeypatch.setattr(finding, "_voices", voices)
    soundfile.write("talk.wav", np.repeat([0, 0.1, 0, 0.2, 0, 0, 0, 0.3, 0], 16000), 16000)
    loaded = EspnetRecognizer(SimpleNamespace(ask=heard), "mdw")
    monkeypatch.setattr(command, "load_for", lambda *_, **__: loaded)
    return loaded


def speech(*arguments, status=0):
    done = CliRunner().invoke(command.speech, [*arguments, "--asr", "model"], catch_exceptions=False)
    assert done.exit_code == status
    return done.output


def tiers(path):
    return {
        tier.name: [each[:3] for each in tier.annotations if each.text] for tier in read_annotated(Path(path)).tiers
    }


@pytest.mark.parametrize("ending", ["eaf", "TextGrid"])
def test_a_recording_becomes_an_annotated_file(recognizer, ending):
    spans = [(0.75, 2.25), (2.75, 4.25), (6.75, 8.25)]
    assert tiers(recognizer.write("talk.wav", f"out/talk.{ending}", SHOUTER)) == {
        "draft": [(*span, text) for span, text in zip(spans, (ONE, TWO, THREE), strict=True)],
        "draft-mt": [(*span, text.upper()) for span, text in zip(spans, (ONE, TWO, THREE), strict=True)],
    }


def test_each_speakers_segments_are_drafted_and_the_linguists_work_stays(recognizer):
    copy = recognizer.write(write(Path("talk.eaf"), ELAN), "out/talk.eaf", SHOUTER)
    assert tiers(copy) == tiers("talk.eaf") | {
        "draft-2@A": [(0, 1, ONE), (6, 7, THREE)],
        "draft-mt@A": [(0, 1, ONE.upper()), (6, 7, "THREE")],
        "draft@B": [(2, 3, TWO)],
        "draft-mt@B": [(2, 3, TWO.upper())],
    }
    assert read_annotated(copy).media().path.samefile("talk.wav") and "my remark" in copy.read_text()
    old, new = (ElementTree.parse(path).getroot() for path in ("talk.eaf", copy))

    def content(element):
        return [(each.tag, each.attrib, each.text if not len(each) else "") for each in element.iter()]

    assert all(content(each) in map(content, new) for each in old[1:])
    assert [each.tag for each in new][-4:] == [*["LINGUISTIC_TYPE"] * 2, "CONSTRAINT", "CONTROLLED_VOCABULARY"]
    ids = [each.get("ANNOTATION_ID") for each in new.iter("REF_ANNOTATION")]
    assert ids == [f"a{number}" for number in range(41, 47)] and new.findtext("HEADER/PROPERTY") == "46"


def test_praats_sentences_are_drafted_and_its_pauses_are_not(recognizer):
    copy = recognizer.write(write(Path("talk.TextGrid"), PRAAT.encode("utf-16")), "out/talk.TextGrid")
    assert tiers(copy) == tiers("talk.TextGrid") | {"draft": [(1, 2, ONE), (3, 4, TWO)]}
    assert copy.read_text().startswith(PRAAT.replace("\n3\n", "\n4\n"))
    assert [cue.end for cue in recognizer.transcribe("talk.TextGrid", tiers=["word*"]) if cue.text][:2] == [1.5, 2]
    with pytest.raises(OrchestratorError, match=r"no tier with segments matches 'tx'. Its tiers are 'words'"):
        recognizer.transcribe("talk.TextGrid", tiers=["tx"])


def test_an_annotated_file_is_never_replaced(recognizer):
    original = write(Path("talk.eaf"), ELAN).read_bytes()
    for source in ("talk.eaf", "talk.wav", "."):
        speech(source, "--format", "eaf", "--out", ".")
        assert sorted(map(str, Path().glob("talk*"))) == ["talk.draft.eaf", "talk.eaf", "talk.wav"]
    assert Path("talk.eaf").read_bytes() == original and "tx@A" in tiers("talk.draft.eaf")
    corrected = write(Path("talk.draft.eaf"), "my corrections").read_bytes()
    speech("talk.eaf", "--out", ".")
    assert Path("talk.draft.eaf").read_bytes() == corrected and "draft@B" in tiers("talk.draft2.eaf")


def test_a_folder_keeps_its_subfolders(recognizer):
    for name in ("day 1/talk.wav", "day 1/._talk.wav", "day 2/talk.WAV"):
        shutil.copy("talk.wav", write(Path("trip", name), ""))
    write(Path("trip/notes.txt"), "notes")
    speech("trip", "--out", "out")
    assert {str(path): path.read_text() for path in Path("out").rglob("*.*")} == {
        f"out/day {day}/talk.txt": f"{ONE} {TWO} {THREE}\n" for day in (1, 2)
    }
    with pytest.raises(OrchestratorError, match="out: holds no audio or video file"):
        speech("out")


def test_paragraphs_end_at_pauses_and_with_their_speaker(recognizer):
    assert speech("talk.wav", "--paragraphs") == f"[0:00:00] {ONE} {TWO}\n\n[0:00:06] three\n"
    write(Path("talk.eaf"), ELAN)
    expected = f"[0:00:01] A: {ONE}\n\n[0:00:03] B: {TWO}\n\n[0:00:07] A: three\n"
    assert speech("talk.eaf", "--format", "txt", "--paragraphs") == expected


def test_several_formats_need_a_folder(recognizer):
    assert "Several formats need --out" in speech("talk.wav", "--format", "srt", "--format", "txt", status=2)


def test_a_direct_model_gives_translations_alone(recognizer, monkeypatch):
    with pytest.raises(OrchestratorError, match="model does not translate into 'fr'"):
        speech("talk.wav", "--target", "fr")
    direct = EspnetRecognizer(SimpleNamespace(ask=heard), "mdw", "fr")
    monkeypatch.setattr(command, "load_for", lambda *_, **__: direct)
    assert speech("talk.wav", "--target", "fr", "--format", "srt").splitlines()[2] == ONE
    first, *_ = direct.transcribe("talk.wav")
    assert (first.text, first.translation, first.language) == ("", ONE, "mdw")
    assert list(tiers(direct.write("talk.wav", "talk.eaf"))) == ["draft-mt"]
    with pytest.raises(OrchestratorError, match=r"translates into French \(fr\) by itself"):
        direct.transcribe("talk.wav", SHOUTER)
