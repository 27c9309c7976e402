"""Translates a subtitle file: whole sentences across cues, spread back over the same cues."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby, pairwise
from math import ceil
from pathlib import Path

from orchestrator.inference.grouping import runs
from orchestrator.inference.subtitles.files import Form, Subtitle, SubtitleFile, read_subtitles
from orchestrator.inference.subtitles.line_breaking import is_small_word, joined, letter_count, pieces_of, spread, wrap
from orchestrator.inference.subtitles.rules import LONGEST, USUAL_RULES, SubtitleRules, fitted, warn_of_faults
from orchestrator.inference.subtitles.styling import Turn, directed, restyled, screen_of, tag_places, turns_of
from orchestrator.inference.text_models import Translator
from orchestrator.text.languages import language
from orchestrator.text.lines import raw_lines
from orchestrator.text.sentences import join_sentences, split_sentences

_PAUSE_THAT_ENDS_A_SENTENCE, _LEAD = 3000, 500  # milliseconds
_LONGEST_SENTENCE = 250  # letters; automatic captions have no full stops at all
_POLITE_YOU = ("sie", "ihr", "ihre", "ihren", "ihnen")  # in German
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


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text)


def _common_words(slots: list[_Slot], lang: str) -> set[str]:
    """Words that have a capital only at the start of a sentence, going by the language's lists and by this file."""
    texts, rules = [slot.turn.text for slot in slots], language(lang)
    inner = {word.lower() for text in texts for word in re.findall(r"(?<=[\w,] )\w+", text) if word.istitle()}
    seen = {word for text in texts for word in _words(text) if word.islower() or is_small_word(word, lang)}
    common = {*map(str.lower, seen), *rules.function_words.split(), *rules.question_words.split()}
    return common - inner - {*rules.capital_words.split(), *_POLITE_YOU}


def _stands_alone(text: str, following: str, common_words: set[str], lang: str) -> bool:
    """Whether text without a final mark, such as a title or a sign, is no part of the sentence after it."""
    words, after = _words(text), _words(following)
    if not (words and after and text[-1].isalnum() and following[0].isupper()) or following.isupper():
        return False
    is_title = all(word[0].isupper() or is_small_word(word, lang) for word in words) and words[-1][0].isupper()
    return is_title or (after[0].lower() in common_words and not is_small_word(words[-1], lang))


def _is_apart(before: _Slot, slot: _Slot) -> bool:
    """Whether no sentence can run from one turn into the next."""
    voice = slot.turn.voice
    return bool(
        before.cue is slot.cue
        or before.turn.is_sound
        or slot.turn.is_sound
        or (voice and not ("<v" in voice and voice == before.turn.voice))
        or before.cue.voice != slot.cue.voice
        or before.turn.ends_song_line
        or slot.turn.starts_song_line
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
    common_words = _common_words(slots, lang)

    def ends_before(run: list[_Slot], slot: _Slot) -> bool:
        if _is_apart(run[-1], slot):
            return True
        _set_dots_aside(run[-1].turn, slot.turn)
        *_, unfinished = split_sentences(join_sentences((each.turn.text for each in run), lang), lang)
        first, *_ = split_sentences(join_sentences([unfinished, slot.turn.text], lang), lang)
        goes_on = letter_count(unfinished) < letter_count(first) <= _LONGEST_SENTENCE
        return not goes_on or _stands_alone(unfinished, slot.turn.text, common_words, lang)

    # By voice, since a sign may come between two halves of a sentence.
    return runs(sorted(slots, key=lambda slot: slot.cue.voice), ends_before)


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


def _hand_out(sentence: _Sentence, translation: str, lang: str, line_length: int) -> None:
    pieces = pieces_of(translation or sentence.text, lang, line_length)
    if len(pieces) < len(sentence.shares):  # too few words to go round, so all stay on the screen
        parts = [pieces] * len(sentence.shares)
    else:
        parts = spread(pieces, list(sentence.shares.values()))
    for slot, part in zip(sentence.shares, parts, strict=True):
        slot.parts.append(joined(part))


def _new_lines(slot: _Slot, translations: dict[str, str], form: Form, lang: str, line_length: int) -> list[str]:
    pieces = pieces_of(join_sentences(slot.parts, lang) or slot.turn.text, lang, line_length)
    lines = restyled(slot.turn, wrap(pieces, line_length), tag_places(slot.turn, pieces, translations), form)
    return [directed(line, lang, form) for line in lines]


def _retime(file: SubtitleFile, rules: SubtitleRules) -> None:
    """Cues that overlap others keep their times, and bound the rest."""
    if file.form == "ass":  # which counts hundredths of a second
        rules = replace(rules, min_gap=ceil(round(100 * rules.min_gap, 3)) / 100)
    cues, gap = sorted(file.cues, key=lambda cue: cue.start), round(1000 * rules.min_gap)
    ends_before = list(accumulate((cue.end for cue in cues), max, initial=-gap))
    starts_after = [*(cue.start for cue in cues[1:]), ends_before[-1] + LONGEST]

    def is_free(at: int) -> bool:
        return bool(cues[at].lines) and max(0, ends_before[at]) <= cues[at].start < cues[at].end <= starts_after[at]

    for run in (list(run) for free, run in groupby(range(len(cues)), is_free) if free):
        screens = [screen_of(cues[at], file.form) for at in run]
        span = max(0, ends_before[run[0]] + gap), max(starts_after[run[-1]] - gap, screens[-1].start + 10)
        for at, screen in zip(run, fitted(screens, rules, _LEAD, 0, span), strict=True):
            cues[at].move(screen.start, screen.end, file.form)


def translate_subtitles(
    subtitles: str | Path | Iterable[str],
    translator: Translator,
    rules: SubtitleRules = USUAL_RULES,
    *,
    retime: bool = False,
) -> str:
    """An SRT, WebVTT or ASS file, given by its path or as its lines, with its text translated.

    Cue numbers and settings, styling and notes stay as they are. So does a cue without a letter in it. Times do too,
    unless `retime` lets cues use the free time around them. The cues that break a rule are listed in warnings.
    """
    if isinstance(subtitles, str | Path):
        name, lines = str(subtitles), raw_lines(Path(subtitles))
    else:
        name, lines = "the subtitles", (line.removesuffix("\n") for line in subtitles)
    file, source, target = read_subtitles(lines, name), translator.source, translator.target
    by_cue = [[_Slot(cue, turn) for turn in turns_of(cue.lines, file.form, source)] for cue in file.cues]
    spoken = [slot for slots in by_cue for slot in slots if re.search(r"\w", slot.turn.text)]
    sentences = [sentence for run in _runs(spoken, source) for sentence in _sentences(run, source)]
    texts = [(next(iter(sentence.shares)).cue.line_number, sentence.text) for sentence in sentences]
    texts += [(slot.cue.line_number, words) for slot in spoken for words in slot.turn.styled_words().values()]
    translations = _translated(texts, translator)
    for sentence in sentences:
        _hand_out(sentence, translations[sentence.text], target, rules.line_length)
    for cue, slots in zip(file.cues, by_cue, strict=True):
        if any(slot.parts for slot in slots):
            turns = (_new_lines(slot, translations, file.form, target, rules.line_length) for slot in slots)
            cue.lines = [line for turn in turns for line in turn]
    if file.form == "vtt" and file.cues:
        header = file.cues[0].before
        header[:] = [re.sub(r"^Language: *[\w-]+\s*$", lambda _: f"Language: {target}", line) for line in header]
    if retime:
        _retime(file, rules)
    advice = "" if retime else "The times are the original's. With --retime, cues may use the free time around them."
    warn_of_faults([screen_of(cue, file.form) for cue in file.cues], rules, f"{name}, translated", advice)
    return file.text()
