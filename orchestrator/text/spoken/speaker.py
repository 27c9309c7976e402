"""Amounts: a sign, a number, a scale, and a currency or a unit. English and German share this grammar."""

import re
import unicodedata
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from orchestrator.text.language_table import Language
from orchestrator.text.spoken.numbers import (
    CURRENCY_SIGNS,
    MINUS,
    TELEPHONE,
    NumberSpeaker,
    currency_name,
    fractions_in_digits,
)

# Others are mostly dates and names, as 9/11 and 24/7 are.
_DENOMINATORS = "1000|100|10|16|32|64|[2-9]"
_SLASHED_FRACTION = re.compile(rf"(?<![\w/.,])([1-9]\d?)/({_DENOMINATORS})(?:(?:st|nd|rd|th)s?\b)?(?![\d/]|[.,]\d)")
_POWER = re.compile("⁻?[⁰¹²³⁴-⁹]+")
_SUBSCRIPTS = re.compile("[₀-₉]+")
_NUMERIC = re.compile(r"[\d¼-¾⅐-⅞⁰¹²³⁴-⁹₀-₉]")
_WORD_END = r"(?![^\W\d]|['’&][^\W\d])"
_CURRENCY_CODES = {
    "USD": "US$", "$US": "US$", "US-$": "US$", "US $": "US$", "U.S.$": "US$", "EUR": "€", "GBP": "£", "JPY": "¥",
    "INR": "₹", "RUB": "₽", "KRW": "₩", "CAD": "C$", "CA$": "C$", "AUD": "A$", "AU$": "A$", "＄": "$", "￥": "¥",
    "￡": "£",
}  # fmt: skip


class Noun(NamedTuple):
    one: str
    many: str


def nouns(table: dict[str, str]) -> dict[str, Noun]:
    """Keys are spellings with | between them. Values are like 'dollar(s)' or 'foot/feet'."""
    found: dict[str, Noun] = {}
    for spellings, forms in table.items():
        one, _, many = forms.partition("/")
        noun = Noun(re.sub(r"\(.*?\)", "", one), many or re.sub("[()]", "", one))
        found |= dict.fromkeys(spellings.split("|"), noun)
    return found


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


class Speaker(NumberSpeaker):
    """A subclass supplies the words, and the forms that its language marks in its own way."""

    grouped: str  # a pattern for a whole number with its thousands marked
    plus: str
    other_point: str  # for the decimal mark of other languages
    until: str
    conjunction: str
    per: str
    to_the_power: str
    scales: ClassVar[dict[str, Noun]]  # in lower case
    money_scales: ClassVar[dict[str, Noun]]  # scales only beside a currency, as m is
    currencies: ClassVar[dict[str, Noun]]
    cents: ClassVar[dict[str, Noun]]
    units: ClassVar[dict[str, Noun]]
    counted_words: str  # a pattern for words before which a number is no year
    dotted: ClassVar[dict[str, str]]  # patterns that are abbreviations only with their dots
    signs: ClassVar[dict[str, str]]  # patterns, for what is no part of an amount
    undotted: ClassVar[dict[str, str]]

    def __init__(self, rules: Language) -> None:
        super().__init__(rules)
        self._dotted = [(re.compile(pattern, re.I), words) for pattern, words in self.dotted.items()]
        self._any_dotted = re.compile("|".join(self.dotted), re.I)
        self._signs = [(re.compile(pattern), words) for pattern, words in self.signs.items()]
        self._any_sign = re.compile("|".join(self.signs))
        self._counted_word = re.compile(rf"[ -](?:{self.counted_words})\b")
        named = _any_of(each for each in [*self.currencies, *_CURRENCY_CODES] if len(each) > 1)
        currency = rf"(?:(?<![^\W\d])(?:{named})|[{CURRENCY_SIGNS}])"
        prefix = rf"(?![A-Z][a-z]){currency}"  # a currency's name comes only after its number
        self._currency = re.compile(rf"(?:\b[A-Z]{{1,2}}(?=\$))?[{CURRENCY_SIGNS}]")
        scale = rf"[ -]?(?i:{_any_of(self.scales)})(?![^\W\d])"
        money_scale = rf"(?:(?i:{_any_of(self.money_scales)})| [mM])(?![^\W\d])"
        unit = rf"(?:{_any_of(self.units)})(?:(?<![^\W\d])|{_WORD_END})"
        self._measure = re.compile(rf" ?(?:{unit}|{currency})|{self._counted_word.pattern}")
        mark, other_mark = (r"\.", ",") if rules.decimal_mark == "." else (",", r"\.")
        self._amount = re.compile(
            rf"""(?=[-−–+.\d{CURRENCY_SIGNS}A-Z])
            (?:(?P<minus>{MINUS})|(?P<plus>\+))?(?:(?P<before>{prefix})[ ]?(?P<inner_minus>[-−–])?)?
            (?:(?P<numerator>\d{{1,3}})⁄(?P<denominator>\d{{1,4}})(?!\d)
              | (?:(?P<whole>{self.grouped}|\d++)|(?<![\w.,])(?=\.\d))
                (?:(?:{mark}|(?<!\d)\.)(?P<decimals>\d++)(?P<levels>(?:\.\d++)*+)
                  | (?<![\d]{other_mark}\d){other_mark}(?P<other_decimals>\d\d?)(?![.,]?\d)
                  | [ -](?P<part>\d{{1,3}})⁄(?P<of>\d{{1,4}})(?!\d)
                  | [.,][-–—]{{1,2}}(?![\w-])
                )?
            )
            (?P<scale>{scale}|(?(before){money_scale}|{money_scale}(?=[ ]?{currency}(?![ ]?\d))))?
            (?(before)(?:[ ](?P<repeated>{named}|{self._currency_words()})(?![^\W\d])(?![ ]?\d))?
              | (?:[ -]?(?P<after>{currency})(?:(?<![^\W\d])(?!\d)|(?<=[^\W\d]){_WORD_END})
                  (?(scale)|(?P<late_scale>{scale})?)
                | (?P<gap>[ -]?)(?P<unit>{unit}))?
            )
            (?:/(?P<per>{unit}|[^\W\d]{{3,}}+))?""",
            re.X,
        )
        number = rf"(?:{self.grouped}|\d++)(?:{mark}\d++)?"
        self._range = re.compile(
            rf"""(?=[\d{CURRENCY_SIGNS}A-Z])(?<![\w.,:⁄])(?<!\d[-–])(?P<currency>{prefix}[ ]?)?(?P<low>{number})
            (?P<noun>{scale}|{money_scale}|[ ]?(?:{unit}|{currency}))?
            (?:(?P<dash>[-–]|[ ][-–][ ]|[ ]–|(?<=\d{{4}})[ ]-(?=\d{{4}}))
              | [ ](?P<word>{self.until}|{self.conjunction})[ ])
            (?=(?P<second_currency>{prefix}[ ]?)?(?P<high>{number})(?![-–]\d)(?P<scale>{scale}|{money_scale})?)""",
            re.X,
        )

    def _currency_words(self) -> str:
        return _any_of({word for noun in self.currencies.values() for word in noun} - {"won", "real"})

    def counted(self, digits: str, noun: Noun) -> str:
        return f"{self.cardinal(digits)} {noun.one if digits == '1' else noun.many}"

    def fraction(self, whole: str, numerator: int, denominator: int) -> str:
        """whole is empty unless the number is a mixed one."""
        raise NotImplementedError

    def power(self, exponent: str) -> str:
        return f"{self.to_the_power} {exponent}"

    def special_numbers(self, line: str) -> str:
        """Times, ordinals and the like, as words."""
        raise NotImplementedError

    def year_or_cardinal(self, digits: str) -> str:
        is_year = len(digits) == 4 and 1100 <= int(digits) < 2100
        return self.spelled(int(digits), "year") if is_year else self.cardinal(digits)

    def _currency_noun(self, written: str) -> Noun:
        sign = _CURRENCY_CODES.get(written, written)
        if sign in self.currencies:
            return self.currencies[sign]
        if len(sign) > 1:
            return Noun(*(f"{sign[:-1]} {word}" for word in self._currency_noun(sign[-1])))
        return Noun(currency_name(sign), currency_name(sign))

    def _money(self, whole: str, cents: str, currency: Noun, cent: Noun) -> str:
        units = self.counted(whole, currency)
        if not int(cents):
            return units
        small = self.counted(str(int(cents)), cent)
        return small if whole == "0" else f"{units} {self.conjunction} {small}"

    def _number(self, match: re.Match[str], noun: Noun | None) -> str:
        """An amount's number, and the first word that it counts."""
        whole, decimals = re.sub(r"\D", "", match["whole"] or ""), match["decimals"] or match["other_decimals"]
        one, many = noun or ("", "")
        if match["numerator"]:
            return f"{self.fraction('', int(match['numerator']), int(match['denominator']))} {one}"
        if match["part"]:
            return f"{self.fraction(whole, int(match['part']), int(match['of']))} {many}"
        if match["other_decimals"] and not noun:
            return f"{self.cardinal(whole)} {self.other_point} {self.cardinal(decimals)}"
        if match["levels"]:  # a version, an address or a date
            levels = [whole, decimals, *match["levels"].split(".")[1:]]
            return f" {self.point} ".join(level and self.cardinal(level) for level in levels) + f" {many}"
        if decimals:
            return " ".join([whole and self.cardinal(whole), self.point, self.digits(decimals), many])
        if noun:
            return self.counted(whole, noun)
        alone = match[0] == whole and not self._counted_word.match(match.string, match.end())
        return self.year_or_cardinal(whole) if alone else self.cardinal(whole)

    def unit(self, written: str, gap: str) -> Noun:
        noun = self.units[written]
        return Noun(noun.one, noun.one) if gap == "-" else noun  # a 10-km race

    def _say_amount(self, match: re.Match[str]) -> str:
        sign = match["before"] or match["after"]
        if match["repeated"] in _CURRENCY_CODES:  # $5 USD
            sign = match["repeated"]
        counted = (
            [self._currency_noun(sign)] if sign else [self.unit(match["unit"], match["gap"])] if match["unit"] else []
        )
        if scale := (match["scale"] or match["late_scale"] or "").strip(" -").lower():
            counted.insert(0, self.scales.get(scale) or self.money_scales[scale])
        words = [self.minus] if match["minus"] or match["inner_minus"] else [self.plus] if match["plus"] else []
        decimals = match["decimals"] or match["other_decimals"] or ""
        cent = self.cents.get(_CURRENCY_CODES.get(sign, sign)[-1]) or self.cents.get(sign) if sign else None
        if cent and not scale and len(decimals) == 2 and not match["levels"]:
            words.append(self._money(re.sub(r"\D", "", match["whole"] or "0"), decimals, counted[0], cent))
        else:
            words += [self._number(match, counted[0] if counted else None), *(noun.many for noun in counted[1:])]
        if per := match["per"]:
            words += [self.per if counted else "", self.units[per].one if per in self.units else per]
        return f" {' '.join(words)} "

    def _is_less(self, low: str, high: str) -> bool:
        def size(number: str) -> tuple[int, str, str]:
            whole, _, decimals = number.partition(self.rules.decimal_mark)
            digits = re.sub(r"\D", "", whole)
            return len(digits), digits, decimals

        return size(low) < size(high)

    def _say_range(self, match: re.Match[str]) -> str:
        """The start of a range and its 'to'. A currency that both ends share moves to the end: $5-10 million."""
        currency, low, high = match["currency"], match["low"], match["high"]
        rising, link = self._is_less(low, high), match["word"] or self.until
        if currency and not match["noun"]:
            moves = rising if match["scale"] else match["dash"] and rising and not match["second_currency"]
            if moves and (not match["second_currency"] or match["second_currency"] == currency):
                number = self._amount.sub(lambda found: self._number(found, Noun("", "")), low)
                return f" {number} {link} {'' if match['second_currency'] else currency}"
        if match["word"] or (match["dash"][0] == " " and not rising) or (high == "0" and not match["noun"]):
            return match[0]
        start = match.string[match.start() : match.start("dash")]
        if currency and match["noun"] and match["scale"] and not match["second_currency"]:  # $5m-10m
            return f"{start} {link} {currency}"
        if start == low and len(low) == 4 and low.isdecimal() and self._measure.match(match.string, match.end("high")):
            start = self.cardinal(low)
        return f"{start} {link} "

    def _say_telephone(self, match: re.Match[str]) -> str:
        if len(match[0]) == len("555-1234") and self._measure.match(match.string, match.end()):
            return match[0]
        return f" {self.plus if match[0][0] == '+' else ''} {self.digits(match[0])} "

    def _say_power(self, match: re.Match[str]) -> str:
        exponent = unicodedata.normalize("NFKC", match[0])
        words = self.cardinal(exponent.lstrip("−"))
        return f" {self.power(f'{self.minus} {words}' if exponent[0] == '−' else words)} "

    def _without_numbers(self, line: str) -> str:
        line = _SUBSCRIPTS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), line)
        line = fractions_in_digits(line).replace("  ", " ")
        if "/" in line:
            line = _SLASHED_FRACTION.sub(lambda m: f"{m[1]}⁄{m[2]}" if int(m[1]) < int(m[2]) else m[0], line)
        line = self.special_numbers(TELEPHONE.sub(self._say_telephone, line))
        line = self._amount.sub(self._say_amount, self._range.sub(self._say_range, line))
        return _POWER.sub(self._say_power, line)

    def spell_out(self, line: str) -> str:
        if self._any_dotted.search(line):
            for pattern, words in self._dotted:
                line = pattern.sub(f" {words} ", line)
        if _NUMERIC.search(line):
            line = self._without_numbers(line)
        if self._any_sign.search(line):
            for pattern, words in self._signs:
                line = pattern.sub(f" {words} ", line)
        return self._currency.sub(lambda match: f" {self._currency_noun(match[0]).many} ", line)

    def expand_words(self, line: str) -> str:
        return " ".join([self.undotted.get(word, word) for word in line.split()])
