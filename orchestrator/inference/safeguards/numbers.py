"""Whether a translation has each number of its source, in whichever way its language writes it."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from orchestrator.text.direction import Direction
from orchestrator.text.languages import TABLE, language

_DATE = re.compile(r"(?<![\d.])(?:\d\d?([/.-])\d\d?\1\d\d(?:\d\d)?|\d{4}-\d\d-\d\d)(?!\.?\d)")
_NUMBER = re.compile(rf"{_DATE.pattern}|\d+(?:[.,'’]\d+|(?<!\d{{4}}) \d{{3}}(?!\d))*")
_TIME = re.compile(r"\d\d?\.\d\d")
_HALF_DAY = re.compile(r"\d ?(?:[ap]\.? ?m\b|o'clock)", re.I)
_SCALE = re.compile(
    r" ?(?:m[ií][lo]|b[in]|tri|mrd|mld|mln|thousand|tausend|lakh|crore|мил|млн|млрд|тыс|тис|[km]\b"
    r"|[万萬億亿千百兆만억천조])",
    re.I,
)
_GROUPED_BY_DOTS = ("ca", "da", "de", "el", "es", "id", "is", "it", "nl", "pt", "ro", "sl", "sr", "tr", "vi")
_SMALL = 12  # up to here, numbers are often written as words
_LEAST_LIKENESS = 60  # of 100, for digits to count as a garbled copy


@lru_cache(maxsize=4096)
def _digits(text: str) -> str:
    return "".join(str(int(each)) for each in text if each.isdecimal())


def _value(text: str, decimal_mark: str) -> Decimal | None:
    """None if a language with this decimal mark does not write a number so."""
    whole, _, fraction = text.partition(decimal_mark)
    is_grouped = re.fullmatch(r"(?!0)\d{1,3}(\D)(?:(?:\d\d\1)*|(?:\d{3}\1)*)\d{3}", whole)
    if not (whole.isdecimal() or is_grouped) or (fraction and not fraction.isdecimal()):
        return None
    return Decimal(f"{_digits(whole)}.{_digits(fraction)}")


@lru_cache(maxsize=4096)
def _values(text: str, lang: str) -> set[Decimal]:
    """What a reader of the language takes it for. A foreign spelling counts where it cannot be misread."""
    rules = language(lang)
    own = _value(text, rules.decimal_mark) if rules.code in TABLE else None
    return {own} if own is not None else {value for mark in ".," if (value := _value(text, mark)) is not None}


def _parts(text: str) -> set[Decimal]:
    return {Decimal(_digits(part)) for part in re.findall(r"\d+", text)}


@lru_cache(maxsize=4096)
def _spelled(value: Decimal, lang: str) -> list[str]:
    """The number as a word and as an ordinal, without their endings."""
    from num2words import num2words

    code, words = language(lang).num2words, []
    for kind in ("cardinal", "ordinal") if code and value < 10**6 and value == int(value) else ():
        with suppress(NotImplementedError, AttributeError, TypeError, LookupError):  # not every language has both
            word = re.sub(r"\W", "", num2words(int(value), lang=code, to=kind).lower())
            words.append(word[:-1] if len(word) > 3 or value == 1 else word)
    return words


class Number(NamedTuple):
    start: int
    end: int
    source: str  # the text that it stands in
    direction: Direction

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def written(self) -> str:
        """As the target language writes it."""
        ours, theirs = map(language, self.direction)
        if not {ours.code, theirs.code} <= TABLE.keys() or _value(self.text, ours.decimal_mark) is None:
            return self.text
        group = "," if theirs.decimal_mark == "." else "." if theirs.code in _GROUPED_BY_DOTS else " "
        return re.sub(r"\D", lambda mark: theirs.decimal_mark if mark[0] == ours.decimal_mark else group, self.text)

    def is_written_as(self, found: re.Match[str]) -> bool:
        source, target = self.direction
        ours, theirs = _values(self.text, source), _values(found[0], target)
        if ours & theirs or (not ours and _parts(self.text) == _parts(found[0])):
            return True
        # 1,500,000 may be 1,5 Mio., and 2 billion may be 2.000 millones.
        scales = _SCALE.match(self.source, self.end), _SCALE.match(found.string, found.end())
        is_rescaled = len({scale[0].strip().lower()[0] if scale else "" for scale in scales}) > 1
        if is_rescaled and _digits(self.text).strip("0") == _digits(found[0]).strip("0"):
            return all(scales) or max(ours | theirs, default=0) >= 1000 * min(ours | theirs, default=1)
        if not theirs or _TIME.fullmatch(found[0]):
            theirs = theirs | _parts(found[0])
        if _HALF_DAY.search(self.source) or _HALF_DAY.search(found.string):
            hours = {hour for hour in ours | _parts(self.text[:2]) if hour <= 24}
            if any(abs(hour - other) == 12 for hour in hours for other in theirs):
                return True
        decades = {year % 100 for year in ours if 1900 <= year < 2100 and not year % 10}
        return bool((ours | decades) & theirs)

    def is_in(self, output: str) -> bool:
        found, values = list(_NUMBER.finditer(output)), _values(self.text, self.direction.source)
        if any(map(self.is_written_as, found)) or self.text == "00":
            return True
        parts = _parts(self.text) - {Decimal(0)}
        if _DATE.fullmatch(self.text):  # its month may have become a word
            lacking = parts - {value for each in found for value in _values(each[0], self.direction.target)}
            return len(lacking) <= 1 and max(lacking, default=0) <= _SMALL
        if (not values or " " in self.text or _TIME.fullmatch(self.text)) and parts <= _parts(output):
            return True
        letters = re.sub(r"\W", "", output.lower())
        if any(word in letters for value in values for word in _spelled(value, self.direction.target)):
            return True
        # The language may have words for it that we do not know.
        return min(values, default=_SMALL + 1) <= _SMALL and not _strays(
            numbers_in(self.source, self.direction), output
        )


def numbers_in(source: str, direction: Direction) -> list[Number]:
    return [Number(*found.span(), source, direction) for found in _NUMBER.finditer(source)]


def _strays(numbers: list[Number], output: str) -> list[re.Match[str]]:
    return [found for found in _NUMBER.finditer(output) if not any(each.is_written_as(found) for each in numbers)]


def mended(numbers: list[Number], output: str) -> str:
    """The output with each number of the source in place of its garbled copy."""
    lacking, changes = [number for number in numbers if not number.is_in(output)], []
    strays = _strays(numbers, output) if lacking else []
    for number in lacking:
        likeness = {stray: fuzz.ratio(_digits(number.text), _digits(stray[0])) for stray in strays}
        if strays and likeness[stray := max(strays, key=likeness.__getitem__)] > _LEAST_LIKENESS:
            strays.remove(stray)
            changes.append((*stray.span(), number.written))
    for start, end, written in sorted(changes, reverse=True):
        output = output[:start] + written + output[end:]
    return output
