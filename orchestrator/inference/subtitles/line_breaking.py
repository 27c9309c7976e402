"""Where subtitle text may break, and how good each place is. configs/phrasing.yaml has each language's words."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import regex
import yaml

from orchestrator.files import shipped
from orchestrator.inference.subtitles.rules import width
from orchestrator.text.languages import UNSPACED, language_code
from orchestrator.text.sentences import ends_sentence

# What a break costs.
_AT_SENTENCE, _AT_PUNCTUATION, _AT_CLAUSE, _AT_PHRASE = 0, 1, 3, 6
_ANYWHERE, _IN_NAME, _IN_PHRASE, _IN_WORD = 9, 13, 18, 40
_CLAUSE_END = re.compile(r"[,;:!?…—–、，；：。！？،؛][ \"'”’»)\]」』）]*$|[)\]]$| -$")
# A word, with any marks that French or a dialogue sets off by a space.
_WORD = re.compile(r" ?(?:[«¿¡♪] |^[-–—] )*[^ ]+(?: [?!:;»%♪–—-]+[.,]?(?![^ ]))*")
# A character with its accents, and with the marks that may not start or end a line.
_CHARACTER = regex.compile(r" ?[\p{Ps}\p{Pi}เแโใไ]*(?:\p{Latin}+|\d+|\X)[\p{Pe}\p{Pf}\p{Po}ーゃゅょっャュョッ]*")


class Piece(NamedTuple):
    """Text that stays on one line, with the space before it if there is one, and the cost of a break before it."""

    text: str
    cost: float


@dataclass(frozen=True)
class _Phrasing:
    clause: frozenset[str]
    phrase: frozenset[str]
    binding: frozenset[str]
    parser: Any


@cache
def _phrasing(lang: str) -> _Phrasing:
    row = yaml.safe_load(shipped("configs/phrasing.yaml").read_bytes()).get(language_code(lang), {})
    clause, phrase, binding = (frozenset(row.get(key, "").split()) for key in ("clause", "phrase", "binding"))
    parser = None
    if "budoux" in row:
        import budoux

        parser = getattr(budoux, f"load_default_{row['budoux']}_parser")()
    return _Phrasing(clause, phrase, clause | phrase | binding, parser)


def letter_count(text: str) -> int:
    """Characters other than white space: a position that survives splitting, joining and wrapping."""
    return len("".join(text.split()))


def is_small_word(word: str, lang: str) -> bool:
    """Whether it is an article, a preposition or the like, which is never a name and seldom ends a sentence."""
    return word.lower() in _phrasing(lang).binding


def _cost(before: str, after: str, lang: str) -> float:
    rules = _phrasing(lang)
    if ends_sentence(before, after, lang):
        return _AT_SENTENCE
    if _CLAUSE_END.search(before):
        return _AT_PUNCTUATION
    if before.endswith(".") or before.lower() in rules.binding or before[-1].isdigit():
        return _IN_PHRASE
    if after.lower() in rules.clause or after[0] in "([":
        return _AT_CLAUSE
    if after.lower() in rules.phrase:
        return _AT_PHRASE
    is_short = not (rules.binding or rules.parser) and width(before) <= 2
    return _IN_NAME if is_short or (before[0].isupper() and after[0].isupper()) else _ANYWHERE


def pieces_of(text: str, lang: str, line_length: int) -> list[Piece]:
    """A line of text, cut wherever it may break. A word is cut only in scripts that have no spaces."""
    parser, pieces = _phrasing(lang).parser, list[Piece]()
    for word in _WORD.findall(text):
        is_unspaced = bool(re.search(UNSPACED, word))
        phrases = parser.parse(word.strip()) if parser and is_unspaced else [word.strip()]
        for index, phrase in enumerate(filter(str.strip, phrases)):
            cost = _cost(pieces[-1].text.strip(), phrase.strip(), lang) if pieces else 0
            if word[0] == " " and not index:
                phrase, cost = f" {phrase}", min(cost, _AT_CLAUSE) if is_unspaced else cost
            first, *rest = _CHARACTER.findall(phrase) if is_unspaced and width(phrase) > line_length / 2 else [phrase]
            pieces += [Piece(first, cost), *(Piece(each, _IN_WORD) for each in rest)]
    return pieces


def joined(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces).strip()


def wrap(pieces: list[Piece], line_length: int) -> list[str]:
    """As few lines as will hold the pieces, even in length and broken at good places."""
    columns = [0, *accumulate(width(piece.text) for piece in pieces)]
    best: list[tuple[int, float, list[int]]] = [(0, 0.0, [0])]  # for each start: lines, cost, where they end
    for end in range(1, len(pieces) + 1):
        options = []
        for start in range(end - 1, -1, -1):
            length = columns[end] - columns[start] - pieces[start].text.startswith(" ")
            if length > line_length and start < end - 1:
                break
            count, cost, ends = best[start]
            unevenness = 16 * (1 - length / line_length) ** 2
            options.append((count + 1, cost + unevenness + (pieces[start].cost if start else 0), [*ends, end]))
        best.append(min(options))
    return [joined(pieces[start:end]) for start, end in pairwise(best[-1][2])]


def spread(pieces: list[Piece], shares: list[float]) -> list[list[Piece]]:
    """Cut the pieces into one part for each share, about in proportion, at good places. None is empty.

    There must be at least as many pieces as shares.
    """
    columns = [0, *accumulate(width(piece.text) for piece in pieces)]
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [0])}  # for each end of the parts so far
    for index, share in enumerate(shares, 1):
        wanted, last = columns[-1] * share / sum(shares), len(pieces) - (len(shares) - index)
        best = {
            end: min(
                (
                    cost
                    + (pieces[start].cost if start else 0)
                    + (columns[end] - columns[start] - wanted) ** 2 / (wanted + 4),
                    [*ends, end],
                )
                for start, (cost, ends) in best.items()
                if start < end
            )
            for end in range(index if index < len(shares) else last, last + 1)
        }
    return [pieces[start:end] for start, end in pairwise(best[len(pieces)][1])]
