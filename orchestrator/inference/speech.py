"""From a recording to timed sentences, and their translations."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

from orchestrator.corpora.audio import RATE, Recording, write_clip
from orchestrator.errors import OrchestratorError
from orchestrator.inference.speech_finding import speech_windows
from orchestrator.inference.text_models import Translator
from orchestrator.messages import log
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.lines import clean
from orchestrator.text.sentences import ends_sentence
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.whisper import Whisper

_PAUSE_THAT_ENDS_A_SENTENCE = 2.0
_LONGEST_SENTENCE = 60  # words
_SHORTEST_CUE = 0.01


@dataclass(frozen=True)
class Cue:
    """One sentence. Times are in seconds."""

    start: float
    end: float
    text: str
    translation: str | None = None


def as_written(text: str) -> str:
    """A recognizer's bare words, made to look like a sentence for a model that expects one."""
    text = re.sub(r"\bi\b", "I", text)
    question = re.match(r"(who|what|when|where|why|how|can|could|must|do|does|did|is|are|will|would)\b", text)
    return text[:1].upper() + text[1:] + ("?" if question else ".")


def in_order(cues: list[Cue], seconds: float) -> list[Cue]:
    """Cues in whole milliseconds that never overlap and lie within the recording. No text is lost."""
    ordered: list[Cue] = []
    limit = int(seconds * 1000) / 1000
    for cue in cues:
        start, end = round(max(cue.start, ordered[-1].end if ordered else 0), 3), min(round(cue.end, 3), limit)
        if end - start >= _SHORTEST_CUE:
            ordered.append(Cue(start, end, cue.text))
        elif ordered:
            ordered[-1] = replace(ordered[-1], text=f"{ordered[-1].text} {cue.text}")
        else:
            ordered.append(Cue(max(0.0, round(end - _SHORTEST_CUE, 3)), max(end, _SHORTEST_CUE), cue.text))
    return ordered


class Recognizer:
    """Speech into text. `language` is the code of the spoken language, or "auto" if each recording's is detected."""

    language: str
    _punctuates = True

    def _sentences(self, recording: Recording) -> Iterator[Cue]:
        raise NotImplementedError

    def transcribe(self, audio: str | Path, translator: Translator | None = None) -> list[Cue]:
        """The sentences in an audio or video file, translated too if a translator is given."""
        recording = Recording(Path(audio))
        sentences = [cue for cue in self._sentences(recording) if cue.text]
        if not recording.seconds:
            raise OrchestratorError(f"{audio}: holds no sound.")
        if recording.truncated:
            log.warning(f"{audio} is truncated; its first {recording.seconds:.1f} s were used.")
        cues = in_order(sentences, recording.seconds)
        if translator is None:
            return cues
        prepare = as_written if translator._reads_written_text and not self._punctuates else str
        translations = translator.translate([prepare(cue.text) for cue in cues])
        return [replace(cue, translation=translation) for cue, translation in zip(cues, translations, strict=True)]


class WhisperRecognizer(Recognizer):
    def __init__(self, folder: Path, threads: int, language: str | None = None, stand_in: str | None = None) -> None:
        self.language = language or DEFAULT_DIRECTION.source
        self._whisper = Whisper(folder, 5, threads, self.language, stand_in)

    def _words(self, recording: Recording) -> Iterator[Cue]:
        for window in speech_windows(recording, longest=29, longest_pause=3):
            spans = [(start / RATE, end / RATE) for start, end in window.spans]
            for start, end, word in self._whisper.timed_words(window.samples, spans):
                yield Cue(window.offset + start, window.offset + end, word)

    def _sentences(self, recording: Recording) -> Iterator[Cue]:
        words: list[Cue] = []
        for word, following in pairwise(chain(self._words(recording), [None])):
            assert word
            words.append(word)
            if following is None or (
                following.text.startswith(" ")
                and (
                    ends_sentence(word.text.strip(), following.text.strip())
                    or following.start - word.end > _PAUSE_THAT_ENDS_A_SENTENCE
                    or len(words) >= _LONGEST_SENTENCE
                )
            ):
                yield Cue(words[0].start, word.end, clean("".join(each.text for each in words)))
                words = []


class EspnetRecognizer(Recognizer):
    """It writes no punctuation, so pauses end its sentences."""

    _punctuates = False

    def __init__(self, server: Launched, language: str = DEFAULT_DIRECTION.source) -> None:
        self._server, self.language = server, language

    def _sentences(self, recording: Recording) -> Iterator[Cue]:
        with tempfile.TemporaryDirectory() as scratch:
            clip = Path(scratch, "clip.flac")
            for window in speech_windows(recording, longest=15, longest_pause=0):
                for start, end in window.spans:
                    write_clip(clip, window.samples[start:end])
                    text = clean(self._server.ask([str(clip)])[0])
                    yield Cue(window.offset + start / RATE, window.offset + end / RATE, text)
