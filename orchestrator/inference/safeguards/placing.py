"""Takes marks out of a sentence, and puts them back at the matching places of its translation."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex
from rapidfuzz import fuzz

from orchestrator.inference.safeguards.spans import HIDDEN, Role, Spans
from orchestrator.text.languages import UNSPACED

WORD = regex.compile(rf"{UNSPACED}|{HIDDEN}|<unk>|(?:(?!{UNSPACED})[\w\ufffd]|(?<=\w)[-'’](?=\w)|(?<=\d)[.,:](?=\d))+")
_TAG_NAME = re.compile(r"[<\[](/?)([\w:.-]+)(?!.*/>$)")
_CLAUSE_MARK = re.compile(r"[,;:] |[，、；：]")
_LEAST_LIKENESS = 70  # of 100, for words to count as a phrase's translation
Stretch = tuple[int, int]


class Mark(NamedTuple):
    character: str
    at: int  # in the text without marks
    space_before: bool
    space_after: bool


def lifted(text: str, is_mark: Callable[[str], bool], spans: Spans) -> tuple[str, list[Mark]]:
    """The text without its marks, and the marks."""
    plain, marks = "", []
    for index, character in enumerate(text):
        before, after = text[index - 1 : index], text[index + 1 : index + 2]
        if not is_mark(character):
            plain += character if character != " " or plain[-1:] not in " " else ""
            continue
        if before == " " and re.match("[.,!?;:]", after):
            plain = plain.rstrip()
        marks.append(Mark(character, len(plain), before == " ", after == " "))
        span = spans[character]
        parts_words = span.role is not Role.TAG or span.text.lower().startswith("<br")
        if parts_words and plain[-1:] not in " " and after.isalnum() and not re.match(UNSPACED, after):
            plain += " "
    return plain.rstrip(), [mark._replace(at=min(mark.at, len(plain.rstrip()))) for mark in marks]


def pairs(marks: Sequence[Mark], spans: Spans) -> list[tuple[int, int]]:
    """The index of each opening tag, with that of the tag that closes it."""
    opened: list[tuple[str, int]] = []
    found = []
    for index, mark in enumerate(marks):
        if tag := _TAG_NAME.match(spans[mark.character].text):
            if not tag[1]:
                opened.append((tag[2], index))
            while tag[1] and any(name == tag[2] for name, _ in opened):
                name, start = opened.pop()
                if name == tag[2]:
                    found.append((start, index))
                    break
    return found


def located(spellings: Iterable[str], output: str, expected: float) -> Stretch | None:
    """The words of the output that are most like one of the spellings. Among equals, the nearest to `expected`."""
    words = [word.span() for word in WORD.finditer(output)]
    rated = []
    for spelling in spellings:
        own = [word.span() for word in WORD.finditer(spelling)]
        bare = spelling[own[0][0] : own[-1][1]].lower() if own else ""
        for size in range(max(1, len(own) - 1), len(own) + 2):
            for (start, _), (_, end) in zip(words, words[size - 1 :], strict=False):
                if likeness := fuzz.ratio(bare, output[start:end].lower(), score_cutoff=_LEAST_LIKENESS):
                    rated.append((likeness - 10 * abs(start / len(output) - expected), (start, end)))
    return max(rated)[1] if rated else None


def _place(mark: Mark, source: str, output: str) -> int:
    """At the same end, or else as far through the same clause."""
    own, words = ([word.span() for word in WORD.finditer(text)] for text in (source, output))
    if not mark.at or mark.at == len(source) or not (own and words):
        return len(output) if mark.at else 0
    if mark.at <= own[0][0] or mark.at >= own[-1][1]:  # only punctuation is further out
        return words[0][0] if mark.at <= own[0][0] else words[-1][1]
    ours, theirs = ([0, *(each.end() for each in _CLAUSE_MARK.finditer(text)), len(text)] for text in (source, output))
    if len(ours) != len(theirs):
        ours, theirs = [0, len(source)], [0, len(output)]
    clause = sum(edge <= mark.at for edge in ours) - 1
    share = (mark.at - ours[clause]) / (ours[clause + 1] - ours[clause])
    ideal = theirs[clause] + share * (theirs[clause + 1] - theirs[clause])
    if source[mark.at - 1] == " ":
        edges = [0, *(gap.end() for gap in re.finditer(f" |{UNSPACED}", output))]
    else:
        edges = [end for _, end in words] + [gap.start() for gap in re.finditer(" ", output)] * (source[mark.at] == " ")
        ideal += 0.5
    return min(edges, key=lambda edge: abs(edge - ideal))


def put_back(marks: list[Mark], source: str, output: str, spans: Spans, found: dict[Stretch, Stretch]) -> str:
    """The output with the source's marks. `found` has the place in it of the words between some pairs of tags."""
    places, paired = [_place(mark, source, output) for mark in marks], pairs(marks, spans)
    for first, last in paired:
        if stretch := found.get((marks[first].at, marks[last].at)):
            places[first], places[last] = stretch
        elif marks[first].at < marks[last].at and places[first] >= places[last]:  # what it styles must not vanish
            near = min(WORD.finditer(output), key=lambda word: abs(word.start() - places[first]), default=None)
            places[first], places[last] = near.span() if near else (0, len(output))
    order = sorted(range(len(marks)), key=lambda index: places[index])
    if {(order[first], order[last]) for first, last in pairs([marks[index] for index in order], spans)} != set(paired):
        order, places = list(range(len(marks))), list(accumulate(places, max))  # or the tags would cross
    text, done, owes_space = "", 0, False
    for index in order:
        between, mark = output[done : places[index]], marks[index]
        text += " " * (owes_space and bool(WORD.match(between) or not between)) + between
        text += " " * (mark.space_before and text[-1:] not in " ") + mark.character
        done, owes_space = places[index], mark.space_after
    return text + " " * (owes_space and bool(WORD.match(output, done))) + output[done:]
