"""Whisper on recordings as people have them, and the commands of docs/subtitles.md."""

import json
import logging
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pysubs2
import pytest
import soundfile
from helpers import cli, write
from media import Track, encoded, mux, overwritten

import orchestrator
from orchestrator import OrchestratorError
from orchestrator.corpora.speech.annotations import read_annotated
from orchestrator.corpora.speech.audio import RATE, Recording
from orchestrator.inference.speech import finding, spoken_language
from orchestrator.inference.speech import recognizer as speech
from orchestrator.inference.speech.translating import Translators
from orchestrator.inference.speech.whisper_passes import Passes
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.hub.schedule import HubFinetune
from orchestrator.toolkits.hub.whisper import Hypothesis, Whisper, Word
from orchestrator.toolkits.hub.whisper_examples import WhisperText

pytestmark = pytest.mark.toolkits

WHISPER = "openai/whisper-tiny"
KEY_WORDS = ["weather", "car", "station"]


@pytest.fixture(scope="module")
def talk(spoken):
    """Three sentences, at seconds 1, 6 and 11 of 16."""
    return np.concatenate(list(Recording(spoken).blocks()))


@pytest.fixture(scope="module")
def whisper(toolkit_python):
    return orchestrator.load_model(WHISPER)


@pytest.fixture
def messages(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("orchestrator"), "propagate", True)
    caplog.set_level(logging.INFO, "orchestrator")
    return caplog


def wav(folder, samples):
    soundfile.write(folder / "talk.wav", samples, RATE)
    return folder / "talk.wav"


def assert_is_the_talk(cues, starts=(1, 6, 11)):
    assert [cue.start for cue in cues] == pytest.approx(starts, abs=0.4)
    assert all(word in cue.text for word, cue in zip(KEY_WORDS, cues, strict=True))


def test_the_default_track_of_a_video_whose_sound_starts_late(whisper, talk, tmp_path, messages):
    tracks = [Track([(0, talk[: 4 * RATE])], "fra"), Track([(5, talk)], "eng", default=True)]
    video = mux(tmp_path / "film.mp4", "aac", tracks, video_seconds=21)
    assert_is_the_talk(whisper.transcribe(video), (6, 11, 16))
    assert "using sound track 2 (eng, default), not 1 (fra). Choose another with --track." in messages.text
    assert [round(cue.start) for cue in whisper.transcribe(video, track=1)] == [1]


def test_a_damaged_file_that_was_joined_from_two_rates(whisper, talk, tmp_path, messages):
    path = tmp_path / "talk.mp3"
    first = overwritten(encoded(path, talk[: 10 * RATE], 44100), 0.45, 300)
    path.write_bytes(first + encoded(path, talk[10 * RATE :], 48000))
    assert_is_the_talk(whisper.transcribe(path))
    assert re.search(r"talk.mp3 is damaged at 4\.\d s", messages.text)


@pytest.mark.parametrize("gain", [0.1, 0.01])
def test_a_quiet_second_speaker(whisper, talk, tmp_path, gain):
    assert_is_the_talk(whisper.transcribe(wav(tmp_path, np.concatenate([talk[: 5 * RATE], gain * talk[5 * RATE :]]))))


def test_a_run_hears_the_quiet_speaker_too(whisper, talk):
    text = whisper._whisper.text(np.concatenate([talk[: 5 * RATE], 0.1 * talk[5 * RATE :]]), "en")
    assert all(word in text for word in KEY_WORDS)


@pytest.mark.parametrize("fault", ["stops early", "loops"])
def test_what_the_first_pass_loses_is_recognized_again(whisper, talk, tmp_path, monkeypatch, fault):
    recognize = whisper._whisper.recognize

    def faulty_once(*arguments):
        monkeypatch.undo()
        [whole] = recognize(*arguments)
        if fault == "loops":
            return [replace(whole, words=whole.words[:2] * 40, broke_down=True)]
        return [replace(whole, words=whole.words[:6])]

    monkeypatch.setattr(whisper._whisper, "recognize", faulty_once)
    assert_is_the_talk(whisper.transcribe(wav(tmp_path, talk)))


def test_speech_that_the_voice_detector_misses_is_found(whisper, talk, tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "_voices", lambda *_: [])
    text = " ".join(cue.text for cue in whisper.transcribe(wav(tmp_path, talk)))
    assert all(word in text for word in KEY_WORDS)


def test_music_and_noise_get_no_words(whisper, tmp_path):
    time = np.arange(RATE // 2) / RATE
    notes = [0.3 * np.exp(-5 * time) * np.sin(2 * np.pi * pitch * time) for pitch in [262, 330, 392, 523] * 4]
    noise = np.random.default_rng(1).normal(0, 0.05, 4 * RATE)
    assert whisper.transcribe(wav(tmp_path, np.concatenate([*notes, noise]))) == []


def test_a_prompt_gives_the_spelling(whisper, talk, tmp_path):
    [cue] = whisper.transcribe(wav(tmp_path, talk[5 * RATE : 10 * RATE]), prompt="My Sistah bought a new Karr.")
    assert "Karr" in cue.text or "Sistah" in cue.text


def test_a_long_recording_shows_progress(whisper, talk, tmp_path, messages):
    cues = whisper.transcribe(wav(tmp_path, np.concatenate([np.zeros(115 * RATE), talk, np.zeros(125 * RATE)])))
    assert_is_the_talk(cues, (116, 121, 126))
    assert "50% of 4.3 min recognized" in messages.text


def test_another_language_than_the_named_one_is_named(talk, tmp_path, messages, toolkit_python):
    orchestrator.load_model(WHISPER, source="fr").transcribe(wav(tmp_path, talk[: 5 * RATE]))
    assert "at 0:00:01, sounds like English (en), but is recognized as French (fr)" in messages.text
    assert "Use --lang en or --lang auto." in messages.text


def test_each_passage_is_written_in_its_language_and_translated_from_it(whisper, talk, tmp_path, monkeypatch, messages):
    """The voice knows only English, so Whisper is made to hear French in the second passage."""
    answers = iter(["en", "en", "fr", "fr"])
    recognize, told = whisper._whisper.recognize, []
    monkeypatch.setattr(spoken_language, "_SHORTEST_PASSAGE", 1)
    monkeypatch.setattr(whisper._whisper, "languages", lambda *_, **__: {"en": 0, "fr": 0} | {next(answers): 1})
    monkeypatch.setattr(
        whisper._whisper, "recognize", lambda clips, code, *rest: told.append(code) or recognize(clips, "en", *rest)
    )
    from_english = SimpleNamespace(source="en", target="de", _reads_written_text=True, translate=lambda _: ["Wetter"])
    transcript = whisper.transcript(wav(tmp_path, talk[: 10 * RATE]))
    assert told == [cue.language for cue in transcript.cues()] == ["en", "fr"]
    assert "the language changes to French (fr) at 0:00:06" in messages.text
    transcript, french = replace(transcript, language="en"), transcript.sentences[1].text
    assert Translators(from_english).translated(transcript, True).translations == ["Wetter", french]
    assert "does not read, and has left, French (fr) at 0:00:0" in messages.text
    from_french = SimpleNamespace(source="fr", _reads_written_text=True, translate=lambda _: ["Auto"])
    both = Translators(from_english, {"fr": from_french}.get)
    assert both.translated(transcript, True).translations == ["Wetter", "Auto"]


@pytest.mark.skipif("ORCHESTRATOR_TEST_DATA" not in os.environ, reason="needs the benchmarks' data")
def test_german_and_spanish_are_written_as_they_are_and_translated(whisper, tmp_path):
    folder = Path(os.environ["ORCHESTRATOR_TEST_DATA"], "speech/fleurs-multi")
    blocks = [block for name in ("de-003", "es-004") for block in Recording(folder / f"fleurs-{name}.ogg").blocks()]
    german, *_, spanish = whisper.transcribe(wav(tmp_path, np.concatenate(blocks)))
    assert (german.language, spanish.language) == ("de", "es") and "Männer" in german.text and " en " in spanish.text
    direct = orchestrator.load_model(WHISPER, target="en")
    assert "women" in direct.transcribe(tmp_path / "talk.wav")[0].translation


def test_whisper_is_told_to_translate_and_only_into_english(talk, tmp_path, monkeypatch, toolkit_python):
    folder, _ = hub_cache.ensure_converted(WHISPER)
    direct, tasks = orchestrator.load_model(WHISPER, source="de", target="en"), []
    prompt = direct._whisper._model.get_prompt
    monkeypatch.setattr(
        direct._whisper._model,
        "get_prompt",
        lambda told, *a, **k: tasks.append(told.sot_sequence) or prompt(told, *a, **k),
    )
    [cue] = direct.transcribe(wav(tmp_path, talk[: 5 * RATE]))
    assert cue.text == "" and "weather" in cue.translation
    text = WhisperText(folder, HubFinetune())
    assert tasks[0][1:] == text.utterance("", 1, "a", "de", "en")["start"] != text.utterance("", 1, "a", "de")["start"]
    assert text.utterance("", 1, "a", "mdw", "fr")["start"] == text.utterance("", 1, "a", "fr")["start"]
    with pytest.raises(OrchestratorError, match="only into English, not into 'fr'"):
        orchestrator.load_model(WHISPER, source="de", target="fr")


def test_the_end_of_a_clip_is_not_the_end_of_a_sentence():
    texts = iter([" cost in casting.", " setting, etc.", " and printing.", " Then"])
    whisper = SimpleNamespace(
        target=None,
        recognize=lambda *_: [
            Hypothesis([Word(0, 1, word) for word in re.findall(" [^ ]+", next(texts))], False, 0, 0, {})
        ],
    )
    passes = Passes(whisper, "en", None)
    for start in (0, 1.5, 3, 4.5):
        passes.add([[finding.Stretch(start, np.ones(RATE), start, start + 1)]])
    assert "".join(word.text for word in passes.mended_words()) == " cost in casting, setting, etc. and printing. Then"


def test_a_translator_that_does_not_read_the_spoken_language_is_refused(whisper, talk, tmp_path):
    from_french, audio = SimpleNamespace(source="fr", target="de"), wav(tmp_path, talk[: 5 * RATE])
    with pytest.raises(OrchestratorError, match=r"set to English \(en\), but the translation model reads French"):
        orchestrator.load_model(WHISPER, source="en").transcribe(audio, from_french)
    with pytest.raises(OrchestratorError, match=r"talk.wav is in English \(en\), but .* reads French"):
        whisper.transcribe(audio, from_french)


def test_a_language_that_whisper_lacks_needs_a_stand_in(toolkit_python):
    folder, _ = hub_cache.ensure_converted(WHISPER)
    with pytest.raises(OrchestratorError, match=r"does not know the language 'mdw' \(Mboshi\)"):
        Whisper(folder, 1, 1, "mdw")
    assert Whisper(folder, 1, 1, "mdw", finetune=HubFinetune(stand_in="ln")).language == "mdw"


def test_a_recognizer_without_punctuation_ends_sentences_at_pauses(talk, tmp_path):
    answers = iter(["why not", "", "i agree"])
    recognizer = speech.EspnetRecognizer(SimpleNamespace(ask=lambda _: [next(answers)]), "en")
    translator = SimpleNamespace(source="en", target="de", _reads_written_text=True, translate=list)
    cues = recognizer.transcribe(wav(tmp_path, talk), translator)
    assert [(round(cue.start), cue.text, cue.translation) for cue in cues] == [
        (1, "why not", "Why not?"),
        (11, "i agree", "I agree."),
    ]


def test_the_commands_of_the_manual(talk, tmp_path):
    mux(tmp_path / "talk.mp4", "aac", [Track([(0, talk)])], video_seconds=16)
    notes = write(tmp_path / "subtitles/talk.txt", "my own notes")
    page = (Path(__file__).parents[2] / "docs/subtitles.md").read_text()
    commands = [shlex.split(line.partition(" > ")[0]) for line in re.findall(r"(?m)^orchestrator (.*)", page)]
    plain, detected, _, direct, _, _, translated = (cli(*command, cwd=tmp_path) for command in commands)

    assert "weather" in direct.stdout
    drafted = {tier.name: tier.annotations for tier in read_annotated(tmp_path / "drafts/talk.eaf").tiers}
    assert all(
        word in drafted[name][1].text for name, word in (("draft", "car"), ("draft-2", "car"), ("draft-mt", "Auto"))
    )
    assert notes.read_text().startswith("[0:00:01] The weather") and "talk.txt.bak" in plain.stderr
    assert (tmp_path / "subtitles/talk.txt.bak").read_text().strip() == "my own notes"
    assert json.loads(detected.stdout)["language"] == "en" and "the language is English (en)" in detected.stderr
    english, french, original = (
        pysubs2.load(str(tmp_path / "subtitles" / name)) for name in ("talk.en.vtt", "talk.fr.vtt", "talk.srt")
    )
    german = pysubs2.SSAFile.from_string(translated.stdout, "srt")
    assert ("car" in english[1].text, "voiture" in french[1].text, "Auto" in german[1].text) == (True, True, True)
    assert [(cue.start, cue.end) for cue in german] == [(cue.start, cue.end) for cue in original]
