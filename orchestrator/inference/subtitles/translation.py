"""Translates a subtitle file: whole sentences across cues, spread back over the same cues."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from orchestrator.inference.speech.timed_sentences import letter_count
from orchestrator.inference.subtitles.files import Subtitle, read_subtitles
from orchestrator.inference.subtitles.line_breaking import joined, pieces_of, spread, wrap
from orchestrator.inference.subtitles.styling import Turn, restyled, tag_places, turns_of
from orchestrator.inference.text_models import Translator
from orchestrator.text.sentences import join_sentences, split_sentences

_PAUSE_THAT_ENDS_A_SENTENCE = 3.0
_LONGEST_SENTENCE = 250  # letters; automatic captions have no full stops at all
_TRAILING_DOTS, _LEADING_DOTS = re.compile(r" ?(\.\.\.|…)$"), re.compile(r"(\.\.\.|…) ?")


@dataclass(eq=False)
class _Slot:
    """A turn in its cue, and the parts of translated sentences that it is to show."""

    cue: Subtitle
    turn: Turn
    parts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Sentence:
    text: str
    shares: dict[_Slot, int]  # how many of its letters each slot held


def _may_go_on(before: _Slot, slot: _Slot) -> bool:
    """Whether a sentence can run from one turn into the next."""
    voice = slot.turn.voice
    return not (
        before.cue is slot.cue
        or before.turn.is_sound
        or slot.turn.is_sound
        or (voice and not ("<v" in voice and voice == before.turn.voice))
        or ("♪" in before.turn.closing and "♪" in slot.turn.opening)
        or not before.cue.start < slot.cue.start <= before.cue.end + _PAUSE_THAT_ENDS_A_SENTENCE
    )


def _set_dots_aside(before: Turn, turn: Turn) -> None:
    """Dots on both sides of a break only say that the sentence goes on, so they are styling."""
    trailing, leading = _TRAILING_DOTS.search(before.text), _LEADING_DOTS.match(turn.text)
    if trailing and leading and not (before.tags or turn.tags):
        before.text, before.closing = before.text[: trailing.start()], trailing[0] + before.closing
        turn.text, turn.opening = turn.text[leading.end() :], turn.opening + leading[0]


def _runs(slots: list[_Slot], lang: str) -> Iterator[list[_Slot]]:
    """Turns that sentences join together."""
    run: list[_Slot] = []
    for slot in slots:
        if run and _may_go_on(run[-1], slot):
            _set_dots_aside(run[-1].turn, slot.turn)
            *_, unfinished = split_sentences(join_sentences((each.turn.text for each in run), lang), lang)
            first, *_ = split_sentences(join_sentences([unfinished, slot.turn.text], lang), lang)
            if letter_count(unfinished) < letter_count(first) <= _LONGEST_SENTENCE:
                run.append(slot)
                continue
        if run:
            yield run
        run = [slot]
    if run:
        yield run


def _sentences(run: list[_Slot], lang: str) -> Iterator[_Sentence]:
    texts = split_sentences(join_sentences((slot.turn.text for slot in run), lang), lang)
    slot_spans = list(pairwise(accumulate((letter_count(slot.turn.text) for slot in run), initial=0)))
    for text, (start, end) in zip(texts, pairwise(accumulate(map(letter_count, texts), initial=0)), strict=True):
        shares = {slot: min(end, last) - max(start, first) for slot, (first, last) in zip(run, slot_spans, strict=True)}
        yield _Sentence(text, {slot: share for slot, share in shares.items() if share > 0})


def _translated(texts: list[tuple[int, str]], translator: Translator) -> dict[str, str]:
    """Each text is passed on at its line number in the file, or just after, so that warnings lead to its cue."""
    lines: list[str] = []
    for number, text in sorted(texts, key=lambda each: each[0]):
        lines += [""] * (number - 1 - len(lines)) + [text]
    return dict(zip(lines, translator.translate(lines), strict=True))


def _hand_out(sentence: _Sentence, translation: str, lang: str) -> None:
    pieces = pieces_of(translation or sentence.text, lang)
    if len(pieces) < len(sentence.shares):  # too few words to go round, so all stay on the screen
        parts = [pieces] * len(sentence.shares)
    else:
        parts = spread(pieces, list(sentence.shares.values()))
    for slot, part in zip(sentence.shares, parts, strict=True):
        slot.parts.append(joined(part))


def _new_text(slot: _Slot, translations: dict[str, str], form: str, lang: str) -> str:
    pieces = pieces_of(join_sentences(slot.parts, lang) or slot.turn.text, lang)
    return restyled(slot.turn, wrap(pieces), tag_places(slot.turn, pieces, translations), form)


def translate_subtitles(path: Path, translator: Translator) -> str:
    """The SRT or WebVTT file with its text translated, and with its final line end.

    Times, cue numbers and settings, styling and notes stay as they are. So does a cue without a letter in it.
    """
    file, source, target = read_subtitles(path), translator.source, translator.target
    by_cue = [[_Slot(cue, turn) for turn in turns_of(cue.lines, file.form, source)] for cue in file.cues]
    spoken = [slot for slots in by_cue for slot in slots if re.search(r"\w", slot.turn.text)]
    sentences = [sentence for run in _runs(spoken, source) for sentence in _sentences(run, source)]
    texts = [(next(iter(sentence.shares)).cue.line_number, sentence.text) for sentence in sentences]
    texts += [(slot.cue.line_number, words) for slot in spoken for words in slot.turn.styled_words().values()]
    translations = _translated(texts, translator)
    for sentence in sentences:
        _hand_out(sentence, translations[sentence.text], target)
    for cue, slots in zip(file.cues, by_cue, strict=True):
        if any(slot.parts for slot in slots):
            cue.lines = [_new_text(slot, translations, file.form, target) for slot in slots]
    if file.form == "vtt" and file.cues:
        header = file.cues[0].before
        header[:] = [re.sub(r"^Language: *[\w-]+\s*$", lambda _: f"Language: {target}", line) for line in header]
    return file.text()
