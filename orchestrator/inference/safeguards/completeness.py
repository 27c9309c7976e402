"""Notices output that has lost part of its input, and translates that input again in smaller parts."""

import re
from functools import partial

from anyascii import anyascii

from orchestrator.inference.safeguards.rounds import Answer, Task, together
from orchestrator.scoring.output_checks import loops
from orchestrator.text.direction import Direction
from orchestrator.text.languages import UNSPACED, language
from orchestrator.text.sentences import join_sentences
from orchestrator.toolkits.decoding.line_translator import combined

# Where a text is cut, from the best place to the worst.
_GAPS = [r"(?<=\w\w[.!?;:]) |(?<=[。！？；])|(?<= [-–—]) ", r"(?<=,) |(?<=[，、])", " ", f"(?<={UNSPACED})", ""]
_ENDS = re.compile(r"\w\w[.!?][\"'”’“»]? |[。！？]."), re.compile(r"[,;:] | [-–—] |[，、；：]")  # inside a text
_SHORTEST_PART = 12  # letters
_LONG = 250  # letters, from which a lost clause no longer shows in the length
# Lengths of the output, as shares of the input's.
SHORT, _FAR_TOO_SHORT, _FAR_TOO_LONG = 0.8, 0.5, 1.7
_GAIN = 1.12  # the parts must say this much more than the whole did, since they lack each other's context
_REPEATED_RUN, _MORE_REPEATED = 8, 0.05  # letters; and the share by which the parts may repeat themselves more
_CAPITAL_NOUNS = ("de", "lb")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, anyascii(text))).lower()


def size(text: str) -> int:
    """A length that is about the same in every script."""
    return len(_letters(text))


def _repeated_share(text: str) -> float:
    letters = _letters(text)
    runs = [letters[start : start + _REPEATED_RUN] for start in range(len(letters) - _REPEATED_RUN + 1)]
    return (len(runs) - len(set(runs))) / max(1, len(letters))


def _says_more(again: str, output: str, source: str) -> bool:
    """A small model pads part of a sentence by repeating itself, in ways too loose to count as a loop."""
    usual = max(_repeated_share(source), _repeated_share(output))
    return size(again) >= _GAIN * size(output) and _repeated_share(again) <= usual + _MORE_REPEATED


def halves(text: str, anywhere: bool) -> list[str]:
    """Two parts, cut at the best gap near the middle. One if there is none between clauses, unless `anywhere`."""
    for gap in _GAPS if anywhere else _GAPS[:2]:
        margin = max(_SHORTEST_PART if gap != _GAPS[0] else 4, len(text) // 10)
        if cuts := [each.end() for each in re.finditer(gap, text) if margin <= each.end() <= len(text) - margin]:
            cut = min(cuts, key=lambda each: abs(each - len(text) / 2))
            return [text[:cut].rstrip(), text[cut:]]
    return [text]


def is_far_too_short(source: str, output: str) -> bool:
    return size(source) > 2 * _SHORTEST_PART and size(output) < _FAR_TOO_SHORT * size(source)


def _may_have_lost(source: str, output: str) -> bool:
    given, made = size(source), size(output)
    lacks_sentence, lacks_clause = (len(end.findall(source)) > len(end.findall(output)) for end in _ENDS)
    if given > _LONG:
        return made < given or lacks_sentence or lacks_clause
    return made < SHORT * given or (made < given and (lacks_sentence or (lacks_clause and given > _LONG / 2)))


def _rejoined(sources: list[str], whole: str, lang: str, outputs: list[str]) -> str:
    """The model takes each part for a sentence, which the first does not end and the second does not begin."""
    (first, second), rules = outputs, language(lang)
    if not re.search("[.!?。！？]$", sources[0]):
        comma = ("," if rules.sentence_gap else "，") if re.search("[,，、]$", sources[0]) else ""
        first = re.sub(r"(?<=\w)[.。]?$", comma, first, count=1)
    word = re.split(r"\W", second)[0]
    may_be_noun = rules.code in _CAPITAL_NOUNS and word.lower() not in f"{rules.function_words} {whole}".split()
    if sources[1][0].islower() and not (may_be_noun or word in sources[1] or word.lower() in rules.capital_words):
        second = second[:1].lower() + second[1:]
    return join_sentences([first, second], lang)


def complete(text: str, direction: Direction) -> Task[Answer]:
    """The model's answer for the text, or for its parts where that says clearly more."""
    (whole,) = yield [text]
    output = whole.candidates[0].text
    is_broken = whole.is_cut or (loops(output, direction.target) and not loops(text, direction.source))
    if not (is_broken or whole.was_too_long or _may_have_lost(text, output)):
        return whole
    parts = halves(text, anywhere=is_broken or whole.was_too_long or is_far_too_short(text, output))
    if len(parts) == 1:
        return whole
    answers = yield from together(complete(part, direction) for part in parts)
    join = partial(_rejoined, parts, output, direction.target)
    candidates = combined([each.candidates for each in answers], join, len(whole.candidates))
    again, is_cut = candidates[0].text, any(each.is_cut for each in answers)
    is_sound = size(again) <= _FAR_TOO_LONG * size(text) and not is_cut and not loops(again, direction.target)
    if is_sound and (is_broken or whole.was_too_long or _says_more(again, output, text)):
        return Answer(candidates, whole.was_too_long, is_cut)
    return whole
