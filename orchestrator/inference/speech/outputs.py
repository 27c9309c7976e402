"""A transcript in each of the formats that `speech` writes."""

import json
from dataclasses import asdict
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from orchestrator.corpora.speech.annotations import is_annotated
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import is_own_output, write_output
from orchestrator.inference.speech.drafts import elan_text, praat_text
from orchestrator.inference.speech.spoken_language import clock
from orchestrator.inference.speech.transcript import Transcript
from orchestrator.inference.subtitles.rules import USUAL_RULES, SubtitleRules, warn_of_faults
from orchestrator.inference.subtitles.screens import screens_of, subtitle_text
from orchestrator.text.packed import plain_suffix
from orchestrator.text.sentences import join_sentences

FORMS = ("txt", "srt", "vtt", "json", "eaf", "textgrid")
_ENDS_OF_A_PARAGRAPH = ((0, 2.0), (250, 0.7), (600, 0.0))  # after so many characters, so long a pause


class Layout(NamedTuple):
    paragraphs: bool = False
    rules: SubtitleRules = USUAL_RULES


def usual_form(source: Path) -> str:
    return plain_suffix(source)[1:] if is_annotated(source) else "txt"


def check_form(form: str, source: Path) -> None:
    if form not in FORMS:
        raise OrchestratorError(f"'{form}' is not a format that a transcript can have. {suggest(form, FORMS)}")
    if is_annotated(source) and form not in (usual_form(source), "txt", "json"):
        raise OrchestratorError(
            f"{source}: its drafts can be written as {usual_form(source)}, txt or json. For {form}, give its recording."
        )


def _paragraphs(transcript: Transcript, texts: list[str], language: str) -> str:
    """Each starts with its time, and with its speaker if an annotated file names one."""
    speakers = [tier.speaker for tier, _ in transcript.segments.found] if transcript.segments else [""] * len(texts)
    paragraphs: list[tuple[str, list[str]]] = []
    last_voice, last_end = None, 0.0
    for sentence, text, speaker in zip(transcript.sentences, texts, speakers, strict=False):
        if not text:
            continue
        voice, length = (speaker, sentence.language), sum(map(len, paragraphs[-1][1])) if paragraphs else 0
        pause = max(0.0, sentence.start - last_end)
        if voice != last_voice or any(length >= least and pause >= long for least, long in _ENDS_OF_A_PARAGRAPH):
            paragraphs.append((f"[{clock(sentence.start)}] {speaker and f'{speaker}: '}", []))
        paragraphs[-1][1].append(text)
        last_voice, last_end = voice, sentence.end
    return "\n\n".join(head + join_sentences(own, language) for head, own in paragraphs)


def formatted(transcript: Transcript, form: str, layout: Layout, path: Path | None = None) -> str:
    """The translation if there is one, and else what was said; JSON, ELAN and Praat have both.

    It has no final line end. `path` is where the text will be stored, if anywhere.
    """
    language = transcript.target or transcript.language or ""
    if form == "txt":
        texts = transcript.translations or [each.text for each in transcript.sentences]
        return _paragraphs(transcript, texts, language) if layout.paragraphs else join_sentences(texts, language)
    if form == "json":
        audio = str(transcript.audio).encode(errors="surrogateescape").decode(errors="replace")
        about = {"format": 1, "audio": audio, "language": transcript.language, "target": transcript.target}
        return json.dumps({**about, "cues": [asdict(cue) for cue in transcript.cues()]}, ensure_ascii=False)
    if form in ("eaf", "textgrid"):
        return elan_text(transcript, path.parent if path else Path()) if form == "eaf" else praat_text(transcript)
    screens = screens_of(transcript.sentences, transcript.translations, language, transcript.seconds, layout.rules)
    warn_of_faults(screens, layout.rules, str(path or transcript.audio))
    return subtitle_text(screens, "vtt" if form == "vtt" else "srt", language)


def write(transcript: Transcript, form: str, path: Path, layout: Layout) -> Path:
    """An annotated file that is in the way is somebody's work, so it stays, and ours becomes NAME.draft.eaf."""
    source = transcript.segments.file.path.resolve() if transcript.segments else None
    if is_annotated(path):
        drafts = (path.with_suffix(f".draft{number if number > 1 else ''}{path.suffix}") for number in count(1))
        names = (each for each in chain([path], drafts) if each.resolve() != source)
        path = next(each for each in names if not each.exists() or is_own_output(each))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_output(path, formatted(transcript, form, layout, path) + "\n")
    return path
