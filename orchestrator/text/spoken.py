"""Numbers, symbols and abbreviations, written out as they are said. Digits never pass through a float."""

import re
from functools import lru_cache
from typing import ClassVar

from num2words import num2words

_LONGEST_NUMBER = 15  # longer runs are codes, and are read digit by digit
_CURRENCY = "[$€£]"


@lru_cache(maxsize=1 << 16)
def _spelled(number: int, lang: str, form: str) -> str:
    return str(num2words(number, lang=lang, to=form))


class Speaker:
    """What English and German share. A subclass supplies the words."""

    lang: str
    thousands: str  # a character class
    decimal_mark: str
    minus, point, percent, until, and_cents = "", "", "", "", ""
    scales: str
    currencies: ClassVar[dict[str, tuple[str, str, str, str]]]  # one, many, one cent, many cents
    dotted: ClassVar[dict[str, str]]  # patterns that are abbreviations only with their dots or signs
    undotted: ClassVar[dict[str, str]]

    def __init__(self) -> None:
        whole = rf"[1-9]\d{{0,2}}(?:{self.thousands}\d{{3}})++(?!\d)|\d++"
        self._dotted = [(re.compile(pattern, re.I), words) for pattern, words in self.dotted.items()]
        self._any_dotted = re.compile("|".join(self.dotted), re.I)
        self._amount = re.compile(
            rf"(?P<minus>(?<![\w%.,)-])[-−])?(?:(?P<before>{_CURRENCY}) ?(?P<inner_minus>[-−])?)?"
            rf"(?:(?P<whole>{whole})|(?<![\w.,])(?=\.\d))"
            rf"(?:(?:{re.escape(self.decimal_mark)}|(?<!\d)\.)(?P<fraction>\d++))?"
            rf"(?: (?P<scale>{self.scales})(?![^\W\d]))?"
            rf"(?: ?(?P<percent>%)|(?(before)| ?(?P<after>{_CURRENCY})))?",
            re.I,
        )

    def digits(self, digits: str) -> str:
        return " ".join(_spelled(int(digit), self.lang, "cardinal") for digit in digits)

    def cardinal(self, digits: str) -> str:
        if len(digits) > _LONGEST_NUMBER or (len(digits) > 1 and int(digits[0]) == 0):
            return self.digits(digits)
        return _spelled(int(digits), self.lang, "cardinal")

    def counted(self, digits: str, noun: str) -> str:
        return f"{self.cardinal(digits)} {noun}"

    def year_or_cardinal(self, digits: str) -> str:
        is_year = len(digits) == 4 and 1100 <= int(digits) < 2100
        return _spelled(int(digits), self.lang, "year") if is_year else self.cardinal(digits)

    def special_numbers(self, line: str) -> str:
        """Ordinals, times and the like, which each language marks in its own way."""
        raise NotImplementedError

    def _money(self, symbol: str, whole: str, cents: str) -> str:
        one, many, one_cent, many_cents = self.currencies[symbol]
        units = self.counted(whole, one if whole == "1" else many)
        if not int(cents or 0):
            return units
        small = self.counted(str(int(cents)), one_cent if int(cents) == 1 else many_cents)
        return small if whole == "0" else f"{units} {self.and_cents} {small}"

    def _say_amount(self, match: re.Match[str]) -> str:
        written, fraction, scale = match["whole"] or "", match["fraction"] or "", match["scale"]
        whole = re.sub(r"\D", "", written)
        symbol = match["before"] or match["after"]
        words = [self.minus] if match["minus"] or match["inner_minus"] else []
        if symbol and not scale and len(fraction) in (0, 2):
            words.append(self._money(symbol, whole or "0", fraction))
        elif match[0] == whole:
            words.append(self.year_or_cardinal(whole))
        else:
            noun = " ".join(filter(None, [scale, symbol and self.currencies[symbol][1]]))
            noun += f" {self.percent}" if match["percent"] else ""
            if fraction:
                words += [whole and self.cardinal(whole), self.point, self.digits(fraction), noun]
            else:
                words.append(self.counted(whole, noun.strip()))
        return f" {' '.join(words)} "

    def spell_out(self, line: str) -> str:
        if self._any_dotted.search(line):
            for pattern, words in self._dotted:
                line = pattern.sub(f" {words} ", line)
        if not re.search(r"\d", line):
            return line
        line = re.sub(r"(?<![\d-])(\d{1,4})(?:–|-(?=\d{1,4}(?![\d-])))(?=[1-9])", rf"\1 {self.until} ", line)
        return self._amount.sub(self._say_amount, self.special_numbers(line))

    def expand_words(self, words: list[str]) -> list[str]:
        return [self.undotted.get(word, word) for word in words]


class English(Speaker):
    lang, thousands, decimal_mark = "en", ",", "."
    minus, point, percent, until, and_cents = "minus", "point", "percent", "to", "and"
    scales = "thousand|million|billion|trillion"
    currencies: ClassVar = {
        "$": ("dollar", "dollars", "cent", "cents"),
        "€": ("euro", "euros", "cent", "cents"),
        "£": ("pound", "pounds", "penny", "pence"),
    }
    dotted: ClassVar = {
        r"\be\. ?g\.": "for example",
        r"\bi\. ?e\.": "that is",
        r"\bno\.(?= ?\d)": "number",
        r"\bms\.": "miss",
        r"\bprof\.": "professor",
        r"\bapprox\.": "approximately",
        "&": "and",
        "°C": "degrees celsius",
        "°F": "degrees fahrenheit",
        "°": "degrees",
    }
    undotted: ClassVar = {
        "mr": "mister",
        "mrs": "missus",
        "dr": "doctor",
        "jr": "junior",
        "vs": "versus",
        "etc": "et cetera",
        "km": "kilometers",
        "kg": "kilograms",
        "mph": "miles per hour",
    }

    def _time(self, match: re.Match[str]) -> str:
        hour, minute = self.cardinal(str(int(match[1]))), int(match[2])
        if not minute:
            return f" {hour} " if match[3] else f" {hour} o'clock "
        return f" {hour} {'oh ' if minute < 10 else ''}{self.cardinal(str(minute))} "

    def _ordinal(self, match: re.Match[str]) -> str:
        return f" {_spelled(int(match[1].replace(',', '')), 'en', 'ordinal')} "

    def _decade(self, match: re.Match[str]) -> str:
        words = self.year_or_cardinal(match[1])
        return f" {words[:-1]}ies " if words.endswith("y") else f" {words}s "

    def special_numbers(self, line: str) -> str:
        line = re.sub(r"(?i)(?<![\d:])([012]?\d):([0-5]\d)(?![\d:])(?=( ?[ap]\.?m\b)?)", self._time, line)
        line = re.sub(r"(?i)(?<![\d,.])(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:st|nd|rd|th)\b", self._ordinal, line)
        return re.sub(r"(?<![\d,.])([1-9]\d\d0|[1-9]0)['’]?s\b", self._decade, line)


class German(Speaker):
    lang, thousands, decimal_mark = "de", "[. ]", ","
    minus, point, percent, until, and_cents = "minus", "komma", "prozent", "bis", "und"
    scales = "Millionen|Million|Milliarden|Milliarde|Billionen"
    currencies: ClassVar = {
        "$": ("dollar", "dollar", "cent", "cent"),
        "€": ("euro", "euro", "cent", "cent"),
        "£": ("pfund", "pfund", "penny", "pence"),
    }
    dotted: ClassVar = {
        r"\bz\. ?B\.": "zum Beispiel",
        r"\bd\. ?h\.": "das heißt",
        r"\bu\. ?a\.": "unter anderem",
        r"\bca\.": "circa",
        r"\bprof\.": "Professor",
        r"\bmio\b\.?": "Millionen",
        r"\bmrd\b\.?": "Milliarden",
        "&": "und",
        "°C": "Grad Celsius",
        "°": "Grad",
    }
    undotted: ClassVar = {
        "dr": "doktor",
        "nr": "nummer",
        "bzw": "beziehungsweise",
        "usw": "und so weiter",
        "etc": "et cetera",
        "mio": "millionen",
        "mrd": "milliarden",
        "km": "kilometer",
        "kg": "kilogramm",
    }
    _MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
    _BEFORE_EN = "am|im|vom|zum|beim|dem|den|des|zur|ab|seit|bis"
    # A number and a dot also end sentences, so an ordinal needs an article before it or a month after.
    _ORDINAL = re.compile(
        rf"(?:\b(?P<article>(?i:{_BEFORE_EN}|der|die|das)) |(?<![\d.,])(?=\d+\. ?(?:{_MONTHS.replace(' ', '|')})))"
        r"(?P<number>\d{1,3})\.(?:(?P<month>0?[1-9]|1[0-2])\.|(?= ?[^\W\d]))"
    )

    def counted(self, digits: str, noun: str) -> str:
        if digits == "1" and noun:
            return f"{'eine' if noun.lower().startswith('milli') else 'ein'} {noun}"
        return super().counted(digits, noun)

    def _ordinal(self, match: re.Match[str]) -> str:
        article = match["article"] or ""
        ending = "r" if not article else "n" if re.fullmatch(self._BEFORE_EN, article.lower()) else ""
        numbers = filter(None, (match["number"], match["month"]))
        return " ".join(["", article, *(_spelled(int(number), "de", "ordinal") + ending for number in numbers), ""])

    def _time(self, match: re.Match[str]) -> str:
        minute = int(match[2] or 0)
        return f" {self.counted(str(int(match[1])), 'uhr')} {self.cardinal(str(minute)) if minute else ''} "

    def special_numbers(self, line: str) -> str:
        line = re.sub(r"(?<![\d:.,])([012]?\d)(?:[:.]([0-5]\d))? Uhr\b", self._time, line)
        line = self._ORDINAL.sub(self._ordinal, line)
        line = re.sub(r"(?<![\d,.])(\d{2,4})(ern?)\b", lambda m: f" {self.year_or_cardinal(m[1])}{m[2]} ", line)
        return re.sub(r"(?<![\d,.−-])1 (?=(?:Euro|Dollar|Prozent|Pfund|Cent)\b)", " ein ", line)


SPEAKERS: dict[str, Speaker] = {"en": English(), "de": German()}
