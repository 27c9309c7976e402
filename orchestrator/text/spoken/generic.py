"""Numbers in any language that num2words has. They come in their plain form, whatever the grammar around them."""

import re

from num2words import CONVERTER_CLASSES

from orchestrator.text.language_table import Language
from orchestrator.text.languages import ALPHABETIC
from orchestrator.text.spoken.numbers import (
    CURRENCY_SIGNS,
    MINUS,
    TELEPHONE,
    NumberSpeaker,
    currency_name,
    fractions_in_digits,
)

_CURRENCY_CODES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₽": "RUB", "₹": "INR", "₩": "KRW", "₪": "ILS"}
_CURRENCY = f"[{CURRENCY_SIGNS}]"
# Digits after the letters of a word are tones (ma35) or a name (MP3). In 10h30 and Rp5000 they are numbers.
_WORD_WITH_DIGITS = rf"(?<![\d{ALPHABETIC}])(?=\w)(?:[{ALPHABETIC}]++\d{{1,3}}+(?![.,]?\d))++"


class GenericSpeaker(NumberSpeaker):
    def __init__(self, rules: Language, keeps_spelling: bool) -> None:
        super().__init__(rules)
        self._converter = CONVERTER_CLASSES[self._code]
        thousands = "[,٬]" if rules.decimal_mark == "." else "[. '’]"
        self._amount = re.compile(
            rf"(?P<word>{_WORD_WITH_DIGITS if keeps_spelling else '(?!)'})|"
            rf"(?P<minus>{MINUS})?(?:(?P<before>{_CURRENCY}) ?|(?P<percent_first>%))?"
            rf"(?P<whole>(?!0)\d{{1,3}}(?:{thousands}\d{{3}})++(?!\d)|\d++)"
            rf"(?:(?P<ordinal>{rules.ordinal_endings or '(?!)'})(?!\w)|(?<![.,]\d)[.,٫](?P<decimals>\d++)(?![.,]\d))?"
            rf"(?: ?(?P<percent>[%％٪])|(?(before)| ?(?P<after>{_CURRENCY})(?!\d)))?"
        )

    def cardinal(self, digits: str) -> str:
        try:
            return super().cardinal(digits)
        except Exception:  # each of num2words' languages has its own limit, and its own error beyond it
            return self.digits(digits)

    def _currency(self, sign: str, count: int) -> str:
        forms = getattr(self._converter, "CURRENCY_FORMS", {}).get(_CURRENCY_CODES.get(sign))
        if not forms:
            return currency_name(sign)
        if isinstance(forms[0], str):
            return forms[0]
        try:
            word = self._converter.pluralize(count, forms[0])
        except (NotImplementedError, IndexError, TypeError):  # not every language has it
            word = None
        return word if isinstance(word, str) else str(forms[0][0])

    def _padded(self, words: str) -> str:
        return f" {words} " if self.rules.spaces else words.replace(" ", "")

    def _say_amount(self, match: re.Match[str]) -> str:
        if match["word"]:
            return match[0]
        whole = re.sub(r"\D", "", match["whole"])
        words = [self.minus] if match["minus"] else []
        if match["percent_first"] or (match["percent"] and self.rules.percent_first):
            words.append(self.percent)
        if match["ordinal"] and len(whole) <= 4 and int(whole):
            words.append(self.spelled(int(whole), "ordinal"))
        else:
            words += [self.cardinal(whole), match["ordinal"] or ""]
        if match["decimals"]:
            words += [self.point, self.digits(match["decimals"])]
        if match["percent"] and not self.rules.percent_first:
            words.append(self.percent)
        if sign := match["before"] or match["after"]:
            plain = not match["decimals"] and len(whole) <= self.rules.longest_number
            words.append(self._currency(sign, int(whole) if plain else 2))
        said = self._padded(" ".join(words))
        # 1-2 must not become the one word 12.
        return said if self.rules.spaces or not re.match(r"\W+\d", match.string[match.end() :][:4]) else f"{said} "

    def spell_out(self, line: str) -> str:
        line = fractions_in_digits(line)
        line = TELEPHONE.sub(lambda match: self._padded(self.digits(match[0])), line)
        line = self._amount.sub(self._say_amount, line)
        line = re.sub(_CURRENCY, lambda match: self._padded(self._currency(match[0], 2)), line)
        return line.replace("%", self._padded(self.percent))
