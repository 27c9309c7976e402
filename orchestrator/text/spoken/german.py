"""How German says its numbers."""

import re
from typing import ClassVar

from orchestrator.text.spoken.numbers import CLOCK, NOT_IN_A_NUMBER
from orchestrator.text.spoken.speaker import Noun, Speaker, nouns

_MONTHS = "Januar|Jänner|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
_POSSESSIVE = "[mdsk]?ein|ihr|unser|euer|eur"
_BEFORE_EN = rf"am|im|vom|zum|beim|dem|den|des|zur|ab|seit|bis|(?:{_POSSESSIVE}|dies|jed)e[mnrs]"
_BEFORE_EN += "|(?:in|an|auf|aus|bei|mit|nach|seit|von|vor|zu|ab|während) der"
_BEFORE_E = rf"der|die|das|ins|ans|(?:{_POSSESSIVE}|dies|jed)e"
_FEMININE = re.compile(r"(?:ion|arde|tonne|stunde|minute|sekunde|woche|meile|rupie|lira|person|nacht|kalorie|liga)\b")
_NEUTER = re.compile(
    r" ?\w*(?:jahr|jubiläum|spiel|tor|mal|album|kind|buch|jahrhundert|rennen|kapitel|bestehen)\b", re.I
)
_ALWAYS_ORDINAL = f"{_MONTHS}|Jahrhunderts?|Geburtstag|Jahrestag|Lebensjahr|Platz|Spieltag|Weltkrieg|Liga|Bundesliga"
_DAY = r"\d{1,3}\."
_LINK = r"(?: ?[-–/] ?| (?:und|oder|bis) )"
_MONTH = r"(?:0?[1-9]|1[0-2])\."
# A number and a dot also end sentences, so an ordinal needs an article before it or a telling word after.
_ORDINAL = re.compile(
    rf"(?:\b(?P<article>(?i:{_BEFORE_EN}|{_BEFORE_E}|{_POSSESSIVE})) |(?<![\d.,:])"
    rf"(?=(?:{_DAY}{_LINK})?{_DAY}(?: ?(?:{_ALWAYS_ORDINAL})\b|{_MONTH}\d{{4}}(?!\d))))"
    rf"(?:(?P<first>\d{{1,3}})\.(?P<link>{_LINK}))?(?P<number>\d{{1,3}})\.(?:(?P<month>{_MONTH})|(?= ?[^\W\d]))"
)
_TIME_RANGE = re.compile(
    rf"{NOT_IN_A_NUMBER}(?P<start>{CLOCK})(?: Uhr(?= ?[-–]))?(?: ?[-–] ?| (?P<word>bis|und) )"
    rf"(?={CLOCK} ?Uhr\b|(?<=:\d\d[-–])[012]?\d:[0-5]\d(?![\d:]))"
)
_TIME = re.compile(rf"{NOT_IN_A_NUMBER}(?P<hour>[012]?\d)(?:[:.](?P<minute>[0-5]\d))? ?Uhr\b")
_TIME_WITHOUT_UHR = re.compile(
    r"(?i:\b(um|ab|bis|gegen|seit|von) )([012]?\d(?::[0-5]\d|\.[0-5]\d(?= ?h\b)))(?![\d:]| ?Uhr|[.,]\d)(?: ?h\b)?"
)
_RATIO = re.compile(r"(?<![\d:])(\d{1,3}):(?!0\d)(?=\d++(?!:\d))")
_SUFFIXED = re.compile(r"(?<!\d)(?<!\d[,.])(?:(\d{2,4})-?(ern?)|(\d{1,4})\.?s?te([mnrs]?))\b")
_PERCENT_ADJECTIVE = re.compile(r"(?<![\d,.])(\d{1,3}) ?%-?(?=ig)")


class German(Speaker):
    grouped = r"[1-9]\d{0,2}(?:[. '’]\d{3}){1,9}+(?!\d)"
    plus, other_point = "plus", "punkt"
    until, conjunction, per, to_the_power = "bis", "und", "pro", "hoch"
    # fmt: off
    scales: ClassVar = nouns({
        "tsd.|tsd": "tausend", "million|millionen|mio.|mio|mill.": "million(en)",
        "milliarde|milliarden|mrd.|mrd|mia.|bn": "milliarde(n)", "billion|billionen|bio.": "billion(en)",
    })
    money_scales: ClassVar = nouns({"k": "tausend", "m": "million(en)"})
    currencies: ClassVar = nouns({
        "$|Dollar": "dollar", "€|Euro": "euro", "£": "pfund", "¥": "yen", "¢": "cent", "₹": "rupie(n)", "₽": "rubel",
        "₩": "won", "₪": "schekel", "₺": "lira", "US$|US-Dollar": "us dollar", "C$": "kanada dollar",
        "A$": "australische dollar", "S$": "singapur dollar", "HK$": "hongkong dollar", "R$": "real",
        "CHF": "schweizer franken", "CNY|RMB|CN¥": "yuan",
    })
    cents: ClassVar = nouns({"$|€|Dollar|Euro|US-Dollar": "cent", "£": "penny/pence", "CHF": "rappen"})
    units: ClassVar = nouns({
        "%": "prozent", "‰": "promille", "°": "grad", "°C|° C|℃": "grad celsius", "°F|° F|℉": "grad fahrenheit",
        "km": "kilometer", "m": "meter", "cm": "zentimeter", "mm": "millimeter", "µm|μm": "mikrometer",
        "nm": "nanometer", "km²|km2|qkm": "quadratkilometer", "m²|m2|qm": "quadratmeter", "cm²": "quadratzentimeter",
        "m³|m3": "kubikmeter", "cm³|ccm": "kubikzentimeter", "ha": "hektar", "l": "liter", "ml": "milliliter",
        "t": "tonne(n)", "kg": "kilogramm", "g": "gramm", "mg": "milligramm", "µg|μg": "mikrogramm",
        "h|Std.|Std": "stunde(n)", "min|Min.": "minute(n)", "sek|Sek.": "sekunde(n)", "ms": "millisekunde(n)",
        "kmh": "kilometer pro stunde", "mph": "meile(n) pro stunde", "m/s": "meter pro sekunde",
        "km/s": "kilometer pro sekunde", "kW": "kilowatt", "MW": "megawatt", "GW": "gigawatt",
        "kWh": "kilowattstunde(n)", "kV": "kilovolt", "Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz",
        "GHz": "gigahertz", "kB|KB": "kilobyte", "MB": "megabyte", "GB": "gigabyte", "TB": "terabyte", "dB": "dezibel",
        "kcal": "kilokalorie(n)", "ct|Ct.": "cent",
    }) | {
        # Written out, these only make 1 agree with them, and keep a number from being read as a year.
        word: Noun(word.lower(), word.lower())
        for word in re.findall(r"\w+", """
            Prozent Pfund Cent Franken Grad Meter Kilometer Zentimeter Liter Gramm Kilo Kilogramm Tonne Tonnen Hektar
            Meile Jahr Jahre Monat Woche Tag Nacht Stunde Minute Sekunde Person Stück Punkt Mal
        """)
    }
    counted_words = "Metern|Kilometern|Jahren|Meilen|Stunden"
    dotted: ClassVar = {
        r"\bz\. ?B\.": "zum Beispiel", r"\bd\. ?h\.": "das heißt", r"\bu\. ?a\.": "unter anderem",
        r"\bca\.|[~≈](?= ?[\d$€£])": "circa", r"\bprof\.": "Professor", r"#(?=\d)": "Nummer",
        r"(?<![\w/])<(?= ?[-\d$€£])|(?<=\d)<(?=\d)": "kleiner als",
        r"(?<![\w/\">-])>(?= ?[-\d$€£])|(?<=\d)>(?=\d)": "größer als",
    }
    signs: ClassVar = {
        r"\bkm/h\b": "Kilometer pro Stunde", "&": "und", "°C|℃": "Grad Celsius", "°F|℉": "Grad Fahrenheit",
        "°": "Grad", "%": "Prozent", "‰": "Promille", "±": "plus minus", r"\+": "plus", "−": "minus", "×": "mal",
        "÷": "geteilt durch", "(?<!=)=(?![=>])": "gleich", "≤": "höchstens", "≥": "mindestens", "§§": "Paragrafen",
        "§": "Paragraf",
    }
    undotted: ClassVar = {
        "dr": "doktor", "nr": "nummer", "bzw": "beziehungsweise", "usw": "und so weiter", "etc": "et cetera",
        "mio": "millionen", "mrd": "milliarden", "km": "kilometer", "kg": "kilogramm",
    }
    # fmt: on

    def counted(self, digits: str, noun: Noun) -> str:
        if digits == "1" and noun.one:
            return f"{'eine' if _FEMININE.search(noun.one.split()[0]) else 'ein'} {noun.one}"
        return super().counted(digits, noun)

    def _stem(self, digits: str) -> str:
        """A number as it begins a compound."""
        return re.sub("eins$", "ein", self.cardinal(digits))

    def fraction(self, whole: str, numerator: int, denominator: int) -> str:
        if whole and (numerator, denominator) == (1, 2):
            return f"{self._stem(whole)}einhalb"
        part = "halb" if denominator == 2 else self.spelled(denominator, "ordinal") + "l"
        words = f"{'ein' if numerator == 1 else self.spelled(numerator)} {part}"
        return f"{self.cardinal(whole)} und {words}" if whole else words

    def _ordinal(self, match: re.Match[str]) -> str:
        article, noun = match["article"] or "", match.string[match.end() : match.end() + 40]
        if re.fullmatch(_BEFORE_EN, article, re.I):
            ending = "n"
        elif re.fullmatch(_BEFORE_E, article, re.I):
            ending = ""
        else:
            ending = "s" if _NEUTER.match(noun) else "" if re.match(r" ?\w*[lL]iga\b", noun) else "r"

        def ordinal(number: str | None) -> str:
            return self.spelled(int(number.rstrip(".")), "ordinal") + ending if number else ""

        link = (match["link"] or "").strip()
        link = {"-": "bis", "–": "bis", "/": "und"}.get(link, link)
        return f" {article} {ordinal(match['first'])} {link} {ordinal(match['number'])} {ordinal(match['month'])} "

    def _time(self, match: re.Match[str]) -> str:
        hour, minute = self.counted(str(int(match["hour"])), Noun("uhr", "uhr")), int(match["minute"] or 0)
        return f" {hour} {self.spelled(minute) if minute else ''} "

    def _time_range(self, match: re.Match[str]) -> str:
        start = match["start"] if match["start"].isdecimal() and "Uhr" not in match[0] else f"{match['start']} Uhr"
        return f"{start} {match['word'] or 'bis'} "

    def _suffixed(self, match: re.Match[str]) -> str:
        if match[1]:
            return f" {self.year_or_cardinal(match[1])}{match[2]} "
        return f" {self.spelled(int(match[3]), 'ordinal')}{match[4]} "

    def special_numbers(self, line: str) -> str:
        line = _TIME_WITHOUT_UHR.sub(r"\1 \2 Uhr", _TIME_RANGE.sub(self._time_range, line))
        line = _RATIO.sub(r"\1 zu ", _TIME.sub(self._time, line))
        line = _ORDINAL.sub(self._ordinal, _SUFFIXED.sub(self._suffixed, line))
        return _PERCENT_ADJECTIVE.sub(lambda match: f" {self._stem(match[1])}prozent", line)
