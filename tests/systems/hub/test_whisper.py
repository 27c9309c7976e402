"""Whisper as a kind of system."""

from types import SimpleNamespace

from orchestrator.specs.routes import Route
from orchestrator.systems.hub.whisper import WhisperKind, WhisperSpec
from orchestrator.systems.kind import ModelPlace


def test_an_export_searches_with_the_beam_that_it_was_scored_with(tmp_path, monkeypatch):
    beams = []

    def whisper(folder, beam_size, *_):
        beams.append(beam_size)
        return SimpleNamespace(language="en", target=None)

    monkeypatch.setattr("orchestrator.toolkits.hub.whisper.Whisper", whisper)
    spec = WhisperSpec(type="whisper", hub_id="some/whisper", finetune={}, beam_size=2)
    place = ModelPlace(tmp_path, tmp_path, 1, 0)
    WhisperKind().open_clip_recognizer(spec, place, Route("en", "en", takes="speech"))
    WhisperKind().open_recognizer(spec, place, "en", "en")
    assert beams == [2, 2]
