"""What is known of a recording's text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.inference.speech.segments import Segments
from orchestrator.inference.speech.timed_sentences import Sentence


@dataclass(frozen=True)
class Cue:
    """One sentence, and the language that it is spoken in. Times are in seconds.

    A recognizer that translates by itself gives no `text`.
    """

    start: float
    end: float
    text: str
    translation: str | None = None
    language: str | None = None


@dataclass(frozen=True)
class Transcript:
    """`translations` has one for each sentence, if there is a `target`."""

    audio: Path
    sentences: list[Sentence]
    seconds: float
    language: str | None  # the one that is spoken most. None if it was to be detected, and nobody spoke
    target: str | None = None
    translations: list[str] | None = None
    is_direct: bool = False  # the sentences are translations already
    segments: Segments | None = None  # of an annotated file. Each has one of the sentences, which may be empty

    def cues(self) -> list[Cue]:
        translations: Sequence[str | None] = self.translations or [None] * len(self.sentences)
        return [
            Cue(each.start, each.end, "" if self.is_direct else each.text, translation, each.language)
            for each, translation in zip(self.sentences, translations, strict=True)
        ]

    def untranslated(self) -> "Transcript":
        return replace(self, target=None, translations=None)
