"""What a model must not or cannot read goes to it as a short word that it copies, and is swapped back afterwards."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

import regex
from anyascii import anyascii

from orchestrator.inference.safeguards.placing import WORD, lifted, put_back
from orchestrator.inference.safeguards.rounds import Task
from orchestrator.inference.safeguards.spans import HIDDEN, Role, Spans
from orchestrator.text.languages import UNSPACED
from orchestrator.text.tokenizing.tokenizers import UNKNOWN
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Translation

STAND_IN_NAMES = [first + second for first in "ZXQ" for second in "XYQKVWJ" if first != second]
STAND_IN_NUMBERS = [str(number) for number in range(731, 1000, 17)]
_NO_WORD = "zxqzxq"
_COUNT = re.compile(r"%\S*[diuf]|\W*(?:n|\w*(?:count|num|total|size)\w*)\W*|[\d., ]+", re.I)
_UNIT = regex.compile(rf"{WORD.pattern}|\X")
_DOUBT = 0.7  # the share of its confidence that a translation keeps if the model did not place a span itself
Translate = Callable[[str], Task[list[Translation]]]


def readable(text: str, model: LineTranslator, spans: Spans, unseen: set[str]) -> str:
    """The text in a form that the model knows: with plainer punctuation, and else with what it cannot read hidden."""

    def form(found: regex.Match[str]) -> str:
        unit: str = found[0]
        if unit == " " or re.match(HIDDEN, unit) or model.can_read(unit):
            return unit
        plainer = regex.sub(r"\p{P}", lambda mark: anyascii(mark[0]), unit)
        if known := next(filter(model.can_read, filter(None, (plainer, plainer.lower()))), None):
            return str(known)
        if model.alphabet is not None:
            unseen.update(each for each in unit if each.isalpha() and not {each, each.lower()} & model.alphabet)
        is_punctuation = regex.match(r"[\p{P}--[#%&@/\\]]", unit, regex.V1)
        return spans.hide(unit, Role.TAG if is_punctuation else Role.WORD if WORD.match(unit) else Role.SYMBOL)

    def merged(found: re.Match[str]) -> str:
        is_word = len(found[0]) > 1 and all(map(spans.having(Role.WORD), found[0]))
        return spans.hide(spans.shown(found[0]), Role.WORD) if is_word else found[0]

    return text if model.can_read(re.sub(HIDDEN, " ", text)) else re.sub(f"{HIDDEN}+", merged, _UNIT.sub(form, text))


def _swapped(text: str, words: list[str]) -> str:
    """The text with these words for its hidden spans, each set off from its neighbours."""
    each, touching = iter(words), rf"(?!{UNSPACED})\w|{HIDDEN}"
    text = re.sub(rf"({touching})(?={HIDDEN})|({HIDDEN})(?={touching})", r"\g<0> ", text)
    return re.sub(HIDDEN, lambda _: next(each), text)


def _choices(text: str, hidden: list[str], model: LineTranslator, spans: Spans) -> Iterator[list[str]]:
    """Stand-ins to try: a number for what is a count and a name for the rest, and then the other way round."""
    counts = [bool(_COUNT.fullmatch(spans[each].text)) for each in hidden]
    for is_flipped in (False, True):
        names, numbers = (
            (word for word in words if word.lower() not in text.lower() and model.can_read(word))
            for words in (STAND_IN_NAMES, STAND_IN_NUMBERS)
        )
        words = [word for is_count in counts for word in islice(numbers if is_count != is_flipped else names, 1)]
        if len(words) == len(hidden):
            yield words


def _by_unknown_words(text: str, spans: Spans, translate: Translate) -> Task[list[Translation]]:
    """A model of whole words answers a word that it does not know with its unknown token."""
    hidden = re.findall(HIDDEN, text)

    def filled(output: str) -> str:
        pieces = output.split(UNKNOWN, len(hidden))
        output = "".join(piece + span for piece, span in zip(pieces[:-1], hidden, strict=False)) + pieces[-1]
        plain, marks = lifted(text, spans.having(*Role), spans)
        return put_back(marks[len(pieces) - 1 :], plain, output, spans, {})

    found = yield from translate(_swapped(text, [_NO_WORD] * len(hidden)))
    return [each._replace(text=filled(each.text), confidence=_DOUBT * each.confidence) for each in found]


def with_stand_ins(text: str, model: LineTranslator, spans: Spans, translate: Translate) -> Task[list[Translation]]:
    """Translations that have each hidden span of the text once. If the model copies no stand-in, we place them."""
    hidden = re.findall(HIDDEN, text)
    plain, marks = lifted(text, spans.having(*Role), spans) if hidden else (text, [])
    if not any(map(str.isalpha, plain)):
        return [Translation(text, 0.0, 1.0)]
    if not hidden:
        return (yield from translate(text))
    if not model.spells:
        return (yield from _by_unknown_words(text, spans, translate))
    for words in _choices(text, hidden, model, spans):
        found = yield from translate(_swapped(text, words))
        for word, span in zip(words, hidden, strict=True):
            # A symbol that clung to a word, as ™ does, clings again.
            clings = (
                spans[span].role is Role.SYMBOL and re.search(side, text) for side in (rf"\w{span}", rf"{span}\w")
            )
            before, after = (" ?" if each else "" for each in clings)
            pattern = re.compile(rf"{before}(?<![a-z\d]){word}(?![a-z\d]){after}", re.I)
            swaps = (pattern.subn(span, each.text) for each in found)
            found = [each._replace(text=new) for each, (new, count) in zip(found, swaps, strict=True) if count == 1]
        if found:
            return found
    return [
        Translation(put_back(marks, plain, output, spans, {}), score, _DOUBT * confidence)
        for output, score, confidence in (yield from translate(plain))
    ]
