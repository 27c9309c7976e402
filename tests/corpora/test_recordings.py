"""A sample's place is its time in the container, whatever has happened to the file."""

from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from media import Track, encoded, mux, overwritten

from orchestrator import OrchestratorError
from orchestrator.corpora.corpus import clips_in
from orchestrator.corpora.speech.audio import RATE, Recording
from orchestrator.corpora.speech.clips import store_speech
from orchestrator.corpora.speech.segments import Segment, SpeechSet
from orchestrator.engine.store import StepFolder

BARE_MP3 = {"id3v2_version": "0", "write_xing": "0"}


def beeps(seconds, *starts):
    """Half-second beeps over faint noise, which keeps the bit rate even."""
    samples = np.random.default_rng(0).normal(0, 0.003, seconds * RATE)
    for start in starts:
        samples[start * RATE :][: RATE // 2] += 0.5 * np.sin(np.arange(RATE // 2) * 0.2)
    return samples


def onsets(samples):
    """Where beeps start. A click from a damaged frame is too short to count."""
    loud = np.abs(samples[: len(samples) // 160 * 160]).reshape(-1, 160).max(axis=1) > 0.25
    edges = np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2)
    return [start / 100 for start, end in edges if end - start > 30]


def decoded(path, **choice):
    recording = Recording(path, **choice)
    return recording, onsets(np.concatenate(list(recording.blocks())))


def near(*seconds, within=0.12):
    return pytest.approx(list(seconds), abs=within)


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv"])
def test_sound_that_starts_late_in_a_video(tmp_path, name):
    recording, found = decoded(mux(tmp_path / name, "aac", [Track([(5, beeps(3, 1, 2))])], video_seconds=8))
    assert (found, recording.damaged, recording.truncated) == (near(6, 7), [], False)


@pytest.mark.parametrize(("name", "codec"), [("gap.mkv", "pcm_s16le"), ("gap.mkv", "mp2"), ("gap.ts", "mp2")])
def test_a_gap_in_the_timestamps(tmp_path, name, codec):
    track = Track([(0, beeps(2, 1)), (25, beeps(2, 1))])
    recording, found = decoded(mux(tmp_path / name, codec, [track], options={"pes_payload_size": "0"}))
    assert (found, recording.damaged, recording.truncated) == (near(1, 26), [], False)


def test_a_broadcast_starts_at_zero_whatever_its_clock_says(tmp_path):
    assert decoded(mux(tmp_path / "a.ts", "mp2", [Track([(4000, beeps(2, 1))])]))[1] == near(1)


def test_sound_that_runs_ahead_of_the_timestamps_is_held_to_them(tmp_path):
    parts = [(0.95 * index, beeps(1)) for index in range(20)] + [(19, beeps(2, 1))]
    assert decoded(mux(tmp_path / "a.mkv", "pcm_s16le", [Track(parts)]))[1] == near(20, within=0.2)


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mp2"), ("a.opus", "libopus"), ("a.mp3", "libmp3lame")])
def test_files_joined_end_to_end(tmp_path, name, codec):
    path = tmp_path / name
    path.write_bytes(encoded(path, beeps(3, 1), 48000, codec=codec) + encoded(path, beeps(3, 1), 48000, codec=codec))
    recording, found = decoded(path)
    assert (found, recording.truncated) == (near(1, 4), False)


@pytest.mark.parametrize(("rate", "layout"), [(48000, "mono"), (44100, "stereo")])
def test_a_change_of_rate_or_channels(tmp_path, rate, layout):
    path = tmp_path / "a.mp3"
    first = encoded(path, beeps(3, 1), 44100, options=BARE_MP3)
    path.write_bytes(first + encoded(path, beeps(3, 1, 2), rate, layout, options=BARE_MP3))
    assert decoded(path)[1] == near(1, 4, 5)


@pytest.mark.parametrize(
    ("name", "codec", "count"),
    [
        ("a.mp3", "libmp3lame", 300),
        ("a.mp3", "libmp3lame", 4000),
        ("a.flac", "flac", 300),
        ("a.flac", "flac", 1),
        ("a.opus", "libopus", 300),
    ],
)
def test_a_damaged_spot_is_skipped_and_named(tmp_path, name, codec, count):
    path = tmp_path / name
    path.write_bytes(overwritten(encoded(path, beeps(8, 1, 7), codec=codec), 0.45, count))
    recording, found = decoded(path)
    assert (found, recording.truncated) == (near(1, 7, within=0.2), False)
    [spot] = recording.damaged
    assert 2.5 < spot.start < 4 and f"{spot.start:.1f}" in recording.damage_warning()


def test_a_quiet_voice_on_the_other_channel_stays(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([beeps(3, 0), 0.1 * beeps(3, 2)], axis=1), RATE)
    samples = np.concatenate(list(Recording(tmp_path / "a.wav").blocks()))
    assert (onsets(samples), onsets(10 * samples[RATE:])) == (near(0), near(1))


@pytest.fixture(scope="module")
def three_tracks(tmp_path_factory):
    """Track N beeps at second N."""
    tracks = [Track([(0, beeps(4, number))], tag, number == 2) for number, tag in enumerate(["fre", "eng", "deu"], 1)]
    return mux(tmp_path_factory.mktemp("tracks") / "film.mkv", "flac", tracks)


@pytest.mark.parametrize(
    ("choice", "number"),
    [
        ({}, 2),
        ({"language": "fr"}, 1),
        ({"language": "de-AT"}, 3),
        ({"language": "es"}, 2),
        ({"track": 3, "language": "fr"}, 3),
    ],
)
def test_the_choice_of_track(three_tracks, choice, number):
    recording, found = decoded(three_tracks, **choice)
    assert found == near(number) and f"using sound track {number} (" in recording.track_choice


def test_a_missing_track_lists_those_that_there_are(three_tracks):
    with pytest.raises(OrchestratorError, match=r"no sound track 4. It has: 1 \(fre\), 2 \(eng, default\), 3 \(deu\)"):
        decoded(three_tracks, track=4)


def test_training_clips_are_cut_by_the_same_clock(tmp_path, monkeypatch, three_tracks):
    late = mux(tmp_path / "late.mp4", "aac", [Track([(5, beeps(3, 1))])], video_seconds=8)
    damaged = tmp_path / "damaged.mp3"
    damaged.write_bytes(overwritten(encoded(damaged, beeps(8, 7)), 0.45, 4000))
    speech = SpeechSet()
    for path, start, end in [(late, 5, 7), (damaged, 6, 8), (three_tracks, 0, 2), (damaged, 3.8, 4.1)]:
        speech.add(Segment(path, start, end, "here"), "words")
    monkeypatch.chdir(tmp_path)
    job = SimpleNamespace(folder=StepFolder(tmp_path), threads=1, report=lambda *_: None)
    warnings = "\n".join(store_speech(speech, job, "fr")["warnings"])
    *clips, lost = clips_in(tmp_path)
    assert [onsets(soundfile.read(tmp_path / clip.path)[0]) for clip in clips] == [near(1, within=0.2)] * 3
    assert not lost.path and "all of the clip" in warnings
    assert "damaged.mp3 is damaged from 3." in warnings and "using sound track 1 (fre)" in warnings


def test_a_clip_is_cut_from_its_own_channel(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "call.wav", np.stack([beeps(3, 1), beeps(3, 2)], axis=1), RATE)
    speech = SpeechSet()
    for channel in range(3):
        speech.add(Segment(tmp_path / "call.wav", 0, 3, "here", channel=channel), "words")
    monkeypatch.chdir(tmp_path)
    job = SimpleNamespace(folder=StepFolder(tmp_path), threads=1, report=lambda *_: None)
    [warning] = store_speech(speech, job)["warnings"]
    found = [onsets(soundfile.read(tmp_path / clip.path)[0]) for clip in clips_in(tmp_path)[:2]]
    assert found == [near(1), near(2)] and "has no channel 2" in warning


def test_a_picture_that_outlasts_the_sound_is_no_truncation(tmp_path):
    film = mux(tmp_path / "a.mkv", "libopus", [Track([(0, np.sin(np.arange(48000) / 9))])], video_seconds=30)
    recording = Recording(film)
    assert sum(map(len, recording.blocks())) == pytest.approx(48000, abs=800) and not recording.truncated
    film.write_bytes(film.read_bytes()[: film.stat().st_size // 2])
    recording = Recording(film)
    assert sum(map(len, recording.blocks())) < 40000 and recording.truncated
