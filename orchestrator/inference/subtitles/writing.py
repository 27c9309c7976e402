"""A transcript as text, SRT, WebVTT or JSON.

pysubs2 is not used for this: it reads braces and backslashes in the text as styling.
"""

import json
from dataclasses import asdict

from orchestrator.inference.speech.recognizer import Transcript
from orchestrator.inference.subtitles.files import escaped
from orchestrator.inference.subtitles.screens import Screen, screens_of
from orchestrator.text.sentences import join_sentences


def _block(screen: Screen, form: str) -> str:
    mark, text = "." if form == "vtt" else ",", "\n".join(screen.lines)
    times = " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{mark}{ms % 1000:03}"
        for ms in (screen.start, screen.end)
    )
    return f"{times}\n{escaped(text, form)}\n"


def formatted(transcript: Transcript, form: str, audio: str) -> str:
    """The translation if there is one, and else what was said; JSON has both. Without a final line end."""
    language = transcript.target or transcript.language or ""
    if form == "txt":
        return join_sentences(transcript.translations or [each.text for each in transcript.sentences], language)
    if form == "json":
        about = {"format": 1, "audio": audio, "language": transcript.language, "target": transcript.target}
        return json.dumps({**about, "cues": [asdict(cue) for cue in transcript.cues()]}, ensure_ascii=False)
    screens = screens_of(transcript.sentences, transcript.translations, language, transcript.seconds)
    if form == "vtt":
        return "\n".join(["WEBVTT\n", *(_block(screen, form) for screen in screens)])
    return "\n".join(f"{number}\n{_block(screen, form)}" for number, screen in enumerate(screens, 1))
