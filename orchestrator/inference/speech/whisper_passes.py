"""Gets every word of a recording out of Whisper, in batches.

Whisper is fastest on full clips and without timestamps, but then it skips speech: a quieter voice, or whatever
follows a long pause. So clips are packed from the speech alone, with quiet voices made louder, and speech that
is left without words is recognized again by itself.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from orchestrator.corpora.speech.audio import Recording
from orchestrator.inference.speech.finding import Stretch, find_stretches, frame_levels
from orchestrator.text.languages import language
from orchestrator.text.sentences import ends_sentence
from orchestrator.toolkits.hub.whisper import Hypothesis, Whisper, Word

_BATCH = 4
_CLIP_SECONDS = (29.5, 12.0, 5.0)  # in the first pass and in each further one
_WELL_FILLED = 0.75
_SHORTEST_PAUSE, _MARGIN = 0.16, 0.4
_LEAST_LEVEL, _MOST_GAIN = 0.05, 300.0
_LONGEST_WORD, _SHORTEST_SPEECH = 1.5, 0.35
_SHORTEST_UNTRANSLATED = 4.0  # a translation's words are timed only roughly, so less may have its words next door
_PAUSE_AT_A_COMMA, _PAUSE_AT_A_SEAM = 0.25, 2.0
_LEAD = 0.2  # Whisper's times run ahead of the voice detector's, so a short word would fall before its pause
# Where the voice detector heard no speech, Whisper must be surer than usual: it invents words for music and noise.
_SURE_SILENCE_PROBABILITY, _SURE_LOG_PROBABILITY = 0.4, -0.7

Clip = list[Stretch]


def clips_of(stretches: Iterable[Stretch], longest: float = _CLIP_SECONDS[0]) -> Iterator[Clip]:
    """Stretches packed together, speech apart from other sound. A full clip ends at the best of its last pauses."""
    waiting: dict[bool, Clip] = {True: [], False: []}
    for stretch in (part for whole in stretches for part in whole.cut_to(longest)):
        clip = waiting[stretch.is_speech]
        clip.append(stretch)
        while (lengths := list(accumulate(each.seconds for each in clip)))[-1] > longest:
            fitting = max(1, bisect_right(lengths, longest))
            counts = range(min(fitting, bisect_right(lengths, _WELL_FILLED * longest) + 1), fitting + 1)
            _, count = max((min(clip[count].onset - clip[count - 1].close, 1.0), count) for count in counts)
            yield clip[:count]
            del clip[:count]
    yield from filter(None, waiting.values())


def batches_of(stretches: Iterable[Stretch], longest: float = _CLIP_SECONDS[0]) -> Iterator[list[Clip]]:
    """A batch holds clips either of speech or of other sound."""
    waiting: dict[bool, list[Clip]] = {True: [], False: []}
    for clip in clips_of(stretches, longest):
        is_speech = clip[0].is_speech
        waiting[is_speech].append(clip)
        if len(waiting[is_speech]) == _BATCH:
            yield waiting[is_speech]
            waiting[is_speech] = []
    yield from filter(None, waiting.values())


def whisper_stretches(recording: Recording) -> Iterator[Stretch]:
    return find_stretches(recording, 29, _SHORTEST_PAUSE, _MARGIN)


def clip_samples(clip: Clip) -> Any:
    """The stretches end to end, the quiet ones raised to within 6 dB of the loudest."""
    levels = [max(1e-9, float(np.percentile(frame_levels(np.pad(each.samples, (0, 512))), 95))) for each in clip]
    least = max(_LEAST_LEVEL, max(levels) / 2)
    gains = [min(max(1.0, least / level), _MOST_GAIN) for level in levels]
    return np.concatenate([gain * stretch.samples for gain, stretch in zip(gains, clip, strict=True)])


def _by_stretch(words: list[Word], clip: Clip) -> list[list[Word]]:
    """Each stretch's words, on the recording's clock. Whisper counts a pause into the word after it; we do not."""
    placed: list[list[Word]] = [[] for _ in clip]
    starts = accumulate((stretch.seconds for stretch in clip[:-1]), initial=0.0)
    shifts = [stretch.start - start for stretch, start in zip(clip, starts, strict=True)]
    index = 0
    for word in words:
        overlaps = [
            min(word.end + shift + _LEAD, stretch.close) - max(word.start + shift + _LEAD, stretch.onset)
            for stretch, shift in zip(clip, shifts, strict=True)
        ]
        index += int(np.argmax(overlaps[index:]))
        stretch, shift = clip[index], shifts[index]
        start = min(max(word.start + shift, stretch.onset), stretch.close)
        placed[index].append(Word(start, max(start, min(word.end + shift, stretch.close + 0.1)), word.text))
    return placed


def _skipped(stretch: Stretch, words: list[Word], is_translated: bool) -> Iterator[Stretch]:
    """The parts of a stretch of speech that have no words."""
    if not words and stretch.close - stretch.onset >= (_SHORTEST_UNTRANSLATED if is_translated else _SHORTEST_SPEECH):
        yield stretch
    if is_translated or not words:
        return
    # A word that is stretched over skipped speech was said at one end of its span, and most often at the last.
    covered = [(max(word.start, word.end - _LONGEST_WORD), word.end) for word in words]
    for (_, start), (end, _) in pairwise([(0, stretch.onset), *covered, (stretch.close, 0)]):
        if end - start > _LONGEST_WORD:
            yield stretch.part(start, end)


def _letters(words: Iterable[Word]) -> str:
    return re.sub(r"\W", "", "".join(word.text for word in words).casefold())


def _without_echoes(again: list[Word], known: list[Word], stretch: Stretch) -> list[Word]:
    """Drop what a later pass found in a stretch, if it was only timed wrongly and stands right beside it already."""
    before = _letters(word for word in known if stretch.onset - 3 < word.end and word.start < stretch.onset)
    after = _letters(word for word in known if stretch.onset <= word.start < stretch.close + 3)
    is_brief, letters = stretch.close - stretch.onset < _LONGEST_WORD, _letters(again)
    return [] if is_brief and (before.endswith(letters) or after.startswith(letters)) else again


def _is_credible(hypothesis: Hypothesis, is_speech: bool) -> bool:
    if is_speech:
        return not hypothesis.is_silence
    return (
        hypothesis.silence_probability < _SURE_SILENCE_PROBABILITY
        and hypothesis.log_probability > _SURE_LOG_PROBABILITY
        and not hypothesis.broke_down
    )


class Passes:
    """Collects the words of one recording."""

    def __init__(self, whisper: Whisper, lang: str, prompt: str | None) -> None:
        self._whisper, self._language, self._prompt = whisper, lang, prompt
        self._found: list[tuple[float, Word]] = []  # each with a time to sort by, which keeps Whisper's order
        self._written = whisper.target or lang
        self._seams: set[Word] = set()  # the last word of each clip

    def words(self) -> list[Word]:
        return [word for _, word in sorted(self._found, key=lambda each: each[0])]

    def mended_words(self) -> list[Word]:
        """Whisper closes a clip with a full stop. A small letter at the start of the next shows that this was none."""
        words = self.words()
        for at, (word, following) in enumerate(pairwise(words)):
            after, pause = following.text.strip(), following.start - word.end
            is_cut = word in self._seams and after.islower() and pause < _PAUSE_AT_A_SEAM
            if is_cut and word.text.endswith(".") and ends_sentence(word.text.strip(), after.title(), self._written):
                words[at] = word._replace(text=word.text.rstrip(".") + ("," if pause >= _PAUSE_AT_A_COMMA else ""))
        return words

    def add(self, batch: list[Clip], with_languages: bool = False, done_passes: int = 0) -> list[Hypothesis]:
        """Recognize a batch, and then what that left out. Returns the first pass's hypotheses."""
        is_speech, is_last = batch[0][0].is_speech, done_passes + 1 == len(_CLIP_SECONDS)
        prompt = self._prompt if is_speech else None  # Whisper would read the prompt into noise
        hypotheses = self._whisper.recognize(list(map(clip_samples, batch)), self._language, prompt, with_languages)
        skipped: list[Stretch] = []
        for clip, hypothesis in zip(batch, hypotheses, strict=True):
            if hypothesis.broke_down and is_speech and not is_last:
                skipped += clip
                continue
            words = hypothesis.words if _is_credible(hypothesis, is_speech) else []
            if words and language(self._written).spaces:  # or it could cling to the last word of the clip before
                words = [words[0]._replace(text=f" {words[0].text.lstrip()}"), *words[1:]]
            placed = _by_stretch(words, clip)
            self._seams.update([word for own in placed for word in own][-1:])
            for stretch, own in zip(clip, placed, strict=True):
                if is_speech and (words or len(clip) > 1):  # or it would be the same clip again
                    skipped += _skipped(stretch, own, self._written != self._language)
                if done_passes:
                    own = _without_echoes(own, self.words(), stretch)
                self._found += zip(accumulate((word.start for word in own), max), own, strict=True)
        if not is_last:
            for further in batches_of(skipped, _CLIP_SECONDS[done_passes + 1]):
                self.add(further, done_passes=done_passes + 1)
        return hypotheses
