"""Groups timed words into sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from orchestrator.inference.subtitles.line_breaking import letter_count
from orchestrator.text.lines import clean
from orchestrator.text.sentences import split_sentences
from orchestrator.toolkits.hub.whisper import Word

_PAUSE_THAT_ENDS_A_SENTENCE = 2.0
_LONGEST_SENTENCE = 60  # words
_SHORTEST_SENTENCE = 0.01  # seconds


@dataclass(frozen=True)
class Sentence:
    start: float
    end: float
    words: list[Word]
    language: str  # that is spoken

    @property
    def text(self) -> str:
        return clean("".join(word.text for word in self.words))


def _cut(words: list[Word], places: list[int]) -> Iterator[list[Word]]:
    return (words[start:end] for start, end in pairwise([0, *places, len(words)]) if start < end)


def _shortened(words: list[Word]) -> list[list[Word]]:
    """Speech that Whisper left without full stops is cut at its best comma or pause."""
    parts = []
    while len(words) > _LONGEST_SENTENCE:
        places = range(_LONGEST_SENTENCE // 3, min(_LONGEST_SENTENCE, len(words) - 5))
        _, place = max(
            (words[at].start - words[at - 1].end + (not words[at - 1].text[-1].isalnum()), at) for at in places
        )
        parts.append(words[:place])
        words = words[place:]
    return [*parts, words]


def sentences_of(words: list[Word], language: str) -> list[Sentence]:
    """Sentences end where the text says so, and at long pauses. No word is lost."""
    words = [word for word in words if word.text]
    pauses = [at for at in range(1, len(words)) if words[at].start - words[at - 1].end > _PAUSE_THAT_ENDS_A_SENTENCE]
    sentences = []
    for run in _cut(words, pauses):
        ends = set(accumulate(map(letter_count, split_sentences("".join(word.text for word in run), language))))
        counts = accumulate(letter_count(word.text) for word in run)
        for whole in _cut(run, [at for at, count in enumerate(counts, 1) if count in ends]):
            sentences += [Sentence(part[0].start, part[-1].end, part, language) for part in _shortened(whole)]
    return [sentence for sentence in sentences if sentence.text]


def in_order(sentences: list[Sentence], seconds: float) -> list[Sentence]:
    """Sentences in whole milliseconds that never overlap and lie within the recording. No text is lost."""
    ordered: list[Sentence] = []
    limit = int(seconds * 1000) / 1000
    for sentence in sentences:
        start = round(max(sentence.start, ordered[-1].end if ordered else 0), 3)
        end = min(round(max(sentence.end, start + 2 * _SHORTEST_SENTENCE), 3), limit)
        if end - start >= _SHORTEST_SENTENCE:
            ordered.append(replace(sentence, start=start, end=end))
        elif ordered:
            ordered[-1] = replace(ordered[-1], words=ordered[-1].words + sentence.words)
        else:
            start = max(0.0, round(end - _SHORTEST_SENTENCE, 3))
            ordered.append(replace(sentence, start=start, end=max(end, _SHORTEST_SENTENCE)))
    return ordered
