from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile
from corpus_files import speech_at
from helpers import write

from orchestrator import OrchestratorError
from orchestrator.corpora.corpus import clips_in
from orchestrator.corpora.speech.audio import Recording
from orchestrator.corpora.speech.clips import store_speech
from orchestrator.engine.store import StepFolder
from testbed.tone_language import tones

TEXT = "abcde edcba"


def encode(path, codec, rate):
    with av.open(str(path), "w") as media:
        stream = media.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(tones(TEXT, rate)[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        media.mux([*stream.encode(frame), *stream.encode(None)])


def assert_sounds_right(path):
    recording = Recording(path)
    samples, clean = np.concatenate(list(recording.blocks())), tones(TEXT)
    assert not recording.truncated
    assert recording.seconds == pytest.approx(len(clean) / 16000, abs=0.06)
    found, right = (np.abs(np.fft.rfft(each, 32000))[:16000].reshape(40, -1).max(axis=1) for each in (samples, clean))
    assert np.abs(found - right).max() < 0.15 * right.max()


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8000, "PCM_16"),
        ("a.wav", 44100, "PCM_24"),
        ("a.wav", 48000, "FLOAT"),
        ("a.flac", 44100, "PCM_24"),
        ("a.nist", 16000, "PCM_16"),
    ],
)
def test_any_rate_and_depth(tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, tones(TEXT, rate), rate, subtype)
    assert_sounds_right(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.opus", "libopus"), ("a.m4a", "aac"), ("a.mkv", "aac")]
)
def test_compressed_audio(tmp_path, name, codec):
    encode(tmp_path / name, codec, 48000)
    assert_sounds_right(tmp_path / name)


@pytest.mark.parametrize("gains", [(0, 1), (1, 0), (1, 1), (1, -1), (0, 0, 1, 0, 0, 0)])
def test_speech_on_any_channel_keeps_its_level(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", tones(TEXT)[:, None] * np.array(gains), 16000)
    assert_sounds_right(tmp_path / "a.wav")


def test_bad_clips_are_named_and_the_others_keep_their_places(tmp_path, monkeypatch):
    for name in ("good.wav", "good.flac"):
        soundfile.write(tmp_path / name, tones("a" * 23), 16000)  # 3 s
        write(tmp_path / name.replace("good", "cut"), (tmp_path / name).read_bytes()[:20_000])
    write(tmp_path / "empty.wav", b"")
    rows = [
        "good.wav;0;1,5",
        "empty.wav;;",
        "good.wav;1;1.02",
        "cut.wav;;",
        "cut.flac;;",
        "good.wav;2;9",
        "good.wav;0:02;3.02",
    ]
    table = write(tmp_path / "a.csv", ["Audio;Start;End;EN", *(f"{row};words" for row in rows)])
    monkeypatch.chdir(tmp_path)
    job = SimpleNamespace(folder=StepFolder(tmp_path), threads=1, report=lambda *_: None)
    warnings = store_speech(speech_at(table), job)["warnings"]
    assert [clip.seconds for clip in clips_in(tmp_path)] == [1.5, 0, 0, 0, 0, 0, 1.0]
    expected = ["empty.wav: is empty", "too short", "cut.wav is truncated", "cut.flac is truncated", "past the end"]
    for line, (warning, cause) in enumerate(zip(warnings, expected, strict=True), 3):
        assert f"line {line}: " in warning and cause in warning


def test_a_kaldi_folder(tmp_path):
    recording = write(tmp_path / "audio/my talk.wav", b"")
    folder = tmp_path / "data/train"
    write(folder / "wav.scp", ["talk audio/my talk.wav"])
    write(folder / "segments", ["u1 talk 0 1.5", "u2 talk 1.5 -1"])
    write(folder / "text", ["u2 second one", "u1\tfirst"])
    found = speech_at(folder)
    assert [(each.recording, each.start, each.end) for each in found.segments] == [
        (recording, 1.5, None),
        (recording, 0, 1.5),
    ]
    assert [each.source for each in found.sentences] == ["second one", "first"]
    write(folder / "wav.scp", [f"talk touch {tmp_path}/ran |"])
    with pytest.raises(OrchestratorError, match="line 1: this is a command"):
        speech_at(folder)
    assert not (tmp_path / "ran").exists()


def test_stand_ins_for_tedlium_2_are_deviations(tmp_path):
    part = tmp_path / "TEDLIUM_release-3/legacy/dev"
    write(part / "sph/talk.sph", b"")
    write(
        part / "stm/talk.stm",
        [
            "talk 1 gap 0 1 <o,,unknown> ignore_time_segment_in_scoring",
            "talk 1 s 1 2 <NA> <sil> i 'd {NOISE} the(2) <unk>",
        ],
    )
    found = speech_at(tmp_path / "TEDLIUM_release-3", "dev")
    assert ([each.source for each in found.sentences], "release 3" in found.deviations[0]) == (["i'd the"], True)
    write(tmp_path / "Libri/train-clean-100/1/2/1-2-0.flac", b"")
    write(tmp_path / "Libri/train-clean-100/1/2/1-2.trans.txt", ["1-2-0 A WORD"])
    found = speech_at(tmp_path / "Libri")
    assert (found.sentences[0].source, "LibriSpeech" in found.deviations[0]) == ("a word", True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("audio\ten\nmissing.wav\tx", "line 2: there is no audio file"),
        ("audio\tstart\tend\ten\na.tsv\tsoon\t2\tx", "'soon' is not a time"),
        ("a.wav\twords", "no header"),
        ("audio\tstart\tend\ten\na.tsv\t\t2\tx", "line 2: give both start and end"),
    ],
)
def test_a_bad_speech_table(tmp_path, content, message):
    with pytest.raises(OrchestratorError, match=message):
        speech_at(write(tmp_path / "a.tsv", content))
