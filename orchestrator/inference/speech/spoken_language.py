"""Which language Whisper hears: first in a recording as a whole, and then passage by passage."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from orchestrator.corpora.speech.audio import Recording
from orchestrator.inference.grouping import runs
from orchestrator.inference.speech.finding import Stretch
from orchestrator.inference.speech.whisper_passes import Clip, clip_samples, clips_of, whisper_stretches
from orchestrator.messages import log, some
from orchestrator.text.languages import language_name
from orchestrator.toolkits.hub.whisper import Whisper

_FIRST_CLIPS = 4
_SURE, _LIKELY, _UNLIKELY = 0.8, 0.5, 0.1
_SURE_OF_A_CHANGE = 0.9  # an accent or a few names must not do
_SHORTEST_PASSAGE = 2.5  # seconds of speech; in less, Whisper often mistakes the language
_ENDS_OF_A_PASSAGE = ((0.0, 1.0), (_SHORTEST_PASSAGE, 0.5), (8.0, 0.0))  # after so many seconds, so long a pause


def named(language: str) -> str:
    """Such as "German (de)"."""
    name = language_name(language)
    return language if name == language else f"{name} ({language})"


def clock(seconds: float) -> str:
    return f"{int(seconds) // 3600}:{int(seconds) // 60 % 60:02}:{int(seconds) % 60:02}"


def places(found: Iterable[tuple[float, str]]) -> str:
    """Such as "German (de) at 0:01:05", for each start and language."""
    return some([f"{named(language)} at {clock(start)}" for start, language in found], 10)


def _speech_seconds(passage: Clip) -> float:
    return sum(stretch.close - stretch.onset for stretch in passage if stretch.is_speech)


def first_language(whisper: Whisper, recording: Recording) -> str | None:
    """The language of the first minutes of speech, or else of other sound, which may be singing. None for silence."""
    for is_speech in (True, False):
        stretches = (stretch for stretch in whisper_stretches(recording) if stretch.is_speech == is_speech)
        weights, seconds = Counter[str](), 0.0
        for clip in islice(clips_of(stretches), _FIRST_CLIPS):
            length = sum(stretch.seconds for stretch in clip)
            weights.update({code: length * each for code, each in whisper.languages(clip_samples(clip)).items()})
            seconds += length
            if max(weights.values()) > _SURE * seconds:
                break
        for language, weight in weights.most_common(1):
            if weight > _LIKELY * seconds:
                log.info(f"{recording.path}: the language is {named(language)}.")
            elif is_speech:
                log.warning(f"{recording.path}: {named(language)} is only a guess. Name the language with --lang.")
            return language
    return None


def _ends_before(passage: Clip, stretch: Stretch) -> bool:
    seconds, pause = _speech_seconds(passage), stretch.onset - passage[-1].close
    is_over = any(seconds >= least and pause >= long for least, long in _ENDS_OF_A_PASSAGE)
    return is_over or not (stretch.is_speech and passage[-1].is_speech)


class Follower:
    """Follows a recording from one language into another. It keeps to a language until it is sure of a change."""

    def __init__(self, whisper: Whisper, first: str) -> None:
        self._whisper, self._current, self._heard = whisper, first, {first}
        self._changes: list[tuple[float, str]] = []
        self._doubts: list[tuple[float, str]] = []

    def language_of(self, passage: Clip) -> str:
        if _speech_seconds(passage) < _SHORTEST_PASSAGE:
            return self._current
        samples = clip_samples(passage)
        if self._whisper.languages(samples, roughly=True)[self._current] > _LIKELY:
            return self._current
        found = self._whisper.languages(samples)
        best = max(found, key=found.__getitem__)
        if found[self._current] < _UNLIKELY and found[best] > _LIKELY:
            if best in self._heard or found[best] > _SURE_OF_A_CHANGE:
                self._current = best
                self._heard.add(best)
            (self._changes if best == self._current else self._doubts).append((passage[0].onset, best))
        return self._current

    def labelled(self, stretches: Iterable[Stretch]) -> Iterator[tuple[str, Stretch]]:
        for passage in runs(stretches, _ends_before):
            language = self.language_of(passage)
            yield from ((language, stretch) for stretch in passage)

    def report(self, recording: Recording) -> None:
        if self._changes:
            log.info(f"{recording.path}: the language changes to {places(self._changes)}.")
        if self._doubts:
            log.warning(f"{recording.path}: check the text where the language may be {places(self._doubts)}.")
