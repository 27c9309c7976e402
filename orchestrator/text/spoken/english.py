"""How English says its numbers."""

import re
from typing import ClassVar

from orchestrator.text.spoken.numbers import CLOCK, CURRENCY_SIGNS, NOT_IN_A_NUMBER
from orchestrator.text.spoken.speaker import Noun, Speaker, nouns

_HALF_DAY = r" ?(?P<half>[ap])(?:\. ?m\b\.?|m\b)"
_TIME_RANGE = re.compile(
    rf"{NOT_IN_A_NUMBER}(?P<start>{CLOCK}(?: ?[ap]\.?m\b\.?)?)(?: ?[-–] ?| (?P<word>to|and|until) )"
    rf"(?={CLOCK} ?[ap]\.? ?m\b|(?(word)(?!))[012]?\d:[0-5]\d(?![\d:]))",
    re.I,
)
_TIME = re.compile(
    rf"{NOT_IN_A_NUMBER}(?P<hour>[012]?\d)(?:(?:[:.](?P<minute>[0-5]\d))?{_HALF_DAY}"
    r"|(?::|\.(?=\d\d (?:GMT|BST|UTC|CET|EST|o['’]clock)\b))(?P<bare_minute>[0-5]\d)(?!\d|:\d|\.\d)(?: o['’]clock)?)",
    re.I,
)
_ORDINAL = re.compile(
    r"(?<!\d)(?<!\d[,.])(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:st|nd|rd|th)\b(?P<dash>[-–](?=\d))?", re.I
)
_DECADE = re.compile(r"(?<!\d)(?<!\d[,.])([1-9]\d\d0|[1-9]0)['’]?s\b(?P<dash>[-–](?=\d))?")
_HEIGHT = re.compile(r"(?<![\w.,'])(\d)(?:['’′]| ?ft) ?(1[01]|\d)(?:[\"”″]|''| ?in\b)")
_PENCE = re.compile(rf"(?<![\w.,{CURRENCY_SIGNS}])(\d\d?(?:\.\d+)?)p\b")


class English(Speaker):
    # Also India's 1,00,000, and 10 000 where the zero shows that it is one number.
    grouped = (
        r"[1-9]\d{0,2}(?:(?:,\d\d){0,6}(?:,\d{3}){1,9}+|(?=(?:[ ]\d{3}){0,4}[ ]0\d\d(?!\d))(?:[ ]\d{3}){1,9}+)(?!\d)"
    )
    plus, other_point = "plus", ""
    until, conjunction, per, to_the_power = "to", "and", "per", "to the power of"
    # fmt: off
    scales: ClassVar = nouns({
        "thousand": "thousand", "million|mn|mln": "million", "billion|bn|bln": "billion", "trillion|tn|trn": "trillion",
        "hundred": "hundred", "lakh": "lakh", "crore": "crore",
    })
    money_scales: ClassVar = nouns({"k": "thousand", "m|mm|mil": "million", "b": "billion", "t": "trillion"})
    currencies: ClassVar = nouns({
        "$": "dollar(s)", "€": "euro(s)", "£": "pound(s)", "¥": "yen", "¢": "cent(s)", "₹": "rupee(s)", "₽": "ruble(s)",
        "₩": "won", "₪": "shekel(s)", "₺": "lira", "US$": "u s dollar(s)", "C$": "canadian dollar(s)",
        "A$": "australian dollar(s)", "S$": "singapore dollar(s)", "HK$": "hong kong dollar(s)",
        "NZ$": "new zealand dollar(s)", "R$": "real/reais", "CHF": "swiss franc(s)", "CNY|RMB|CN¥": "yuan",
    })
    cents: ClassVar = nouns({"$|€": "cent(s)", "£": "penny/pence"})
    units: ClassVar = nouns({
        "%": "percent", "‰": "per mille", "°": "degree(s)", "°C|° C|℃": "degree(s) celsius",
        "°F|° F|℉": "degree(s) fahrenheit", "km": "kilometer(s)", "m": "meter(s)", "cm": "centimeter(s)",
        "mm": "millimeter(s)", "µm|μm": "micrometer(s)", "nm": "nanometer(s)", "ft": "foot/feet", "yd": "yard(s)",
        "mi": "mile(s)", "km²|km2|sq km": "square kilometer(s)", "m²|m2|sq m": "square meter(s)",
        "cm²": "square centimeter(s)", "sq ft|ft²": "square foot/square feet", "m³|m3": "cubic meter(s)",
        "cm³": "cubic centimeter(s)", "ha": "hectare(s)", "l": "liter(s)", "ml|mL": "milliliter(s)",
        "kg": "kilogram(s)", "g": "gram(s)", "mg": "milligram(s)", "µg|μg": "microgram(s)", "lb|lbs": "pound(s)",
        "oz": "ounce(s)", "h|hr|hrs": "hour(s)", "min|mins": "minute(s)", "sec|secs": "second(s)",
        "ms": "millisecond(s)", "mph": "mile(s) per hour", "kph|kmh": "kilometer(s) per hour",
        "m/s": "meter(s) per second", "km/s": "kilometer(s) per second", "kW": "kilowatt(s)", "MW": "megawatt(s)",
        "GW": "gigawatt(s)", "kWh": "kilowatt hour(s)", "kV": "kilovolt(s)", "hp": "horsepower", "Hz": "hertz",
        "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "kB|KB": "kilobyte(s)", "MB": "megabyte(s)",
        "GB": "gigabyte(s)", "TB": "terabyte(s)", "dB": "decibel(s)", "kcal": "kilocalorie(s)",
    })
    counted_words = (
        "dollars|euros|pounds|yen|percent|per cent|miles|(?:kilo)?met(?:er|re)s|feet|kilograms|tons|tonnes|years"
    )
    dotted: ClassVar = {
        r"\be\. ?g\.": "for example", r"\bi\. ?e\.": "that is", r"\bno\.(?= ?\d)|#(?=\d)": "number", r"\bms\.": "miss",
        r"\bprof\.": "professor", r"\bapprox\.|[~≈](?= ?[\d$€£])": "approximately",
        r"(?<![\w/])<(?= ?[-\d$€£])|(?<=\d)<(?=\d)": "less than",
        r"(?<![\w/\">-])>(?= ?[-\d$€£])|(?<=\d)>(?=\d)": "more than",
    }
    signs: ClassVar = {
        r"\bkm/h\b": "kilometers per hour", "&": "and", "°C|℃": "degrees celsius", "°F|℉": "degrees fahrenheit",
        "°": "degrees", "%": "percent", "‰": "per mille", r"±": "plus or minus", r"\+": "plus", "−": "minus",
        "×": "times", "÷": "divided by", "(?<!=)=(?![=>])": "equals", "≤": "at most", "≥": "at least",
        "§§": "sections", "§": "section",
    }
    undotted: ClassVar = {
        "mr": "mister", "mrs": "missus", "dr": "doctor", "jr": "junior", "vs": "versus", "etc": "et cetera",
        "km": "kilometers", "kg": "kilograms", "mph": "miles per hour",
    }
    # fmt: on

    def fraction(self, whole: str, numerator: int, denominator: int) -> str:
        part = {2: "half", 4: "quarter"}.get(denominator) or self.spelled(denominator, "ordinal").removeprefix("one ")
        if numerator != 1:
            words = f"{self.spelled(numerator)} {'halves' if denominator == 2 else part + 's'}"
        else:
            words = f"{'one' if not whole else 'an' if part.startswith('e') else 'a'} {part}"
        return f"{self.cardinal(whole)} and {words}" if whole else words

    def power(self, exponent: str) -> str:
        return {"two": "squared", "three": "cubed"}.get(exponent) or super().power(exponent)

    def _height(self, match: re.Match[str]) -> str:
        return f" {match[1]} ft {match[2]} {'inch' if match[2] == '1' else 'inches'} "

    def _time(self, match: re.Match[str]) -> str:
        hour, minute = self.spelled(int(match["hour"])), int(match["minute"] or match["bare_minute"] or 0)
        half = f"{match['half']} m" if match["half"] else ""
        if not minute:
            return f" {hour} {half} " if half else f" {hour} o'clock "
        return f" {hour} {'oh ' if minute < 10 else ''}{self.spelled(minute)} {half} "

    def _ordinal(self, match: re.Match[str]) -> str:
        return f" {self.spelled(int(match[1].replace(',', '')), 'ordinal')} {'to ' if match['dash'] else ''}"

    def _decade(self, match: re.Match[str]) -> str:
        words = self.year_or_cardinal(match[1])
        return f" {words[:-1] + 'ie' if words.endswith('y') else words}s {'to ' if match['dash'] else ''}"

    def special_numbers(self, line: str) -> str:
        line = _TIME_RANGE.sub(lambda m: re.sub(r"(?<=\d)\.(?=\d)", ":", f"{m['start']} {m['word'] or 'to'} "), line)
        line = _DECADE.sub(self._decade, _ORDINAL.sub(self._ordinal, _TIME.sub(self._time, line)))
        line = _PENCE.sub(lambda match: f"{match[1]} {'penny' if match[1] == '1' else 'pence'}", line)
        return _HEIGHT.sub(self._height, line)

    def unit(self, written: str, gap: str) -> Noun:
        # 5m is as often five million as five meters.
        return Noun("m", "m") if (written, gap) == ("m", "") else super().unit(written, gap)
