"""Whole numbers and telephone numbers, which every language reads by the same rules."""

import re
import unicodedata
from functools import lru_cache

from num2words import num2words

from orchestrator.text.language_table import Language

CURRENCY_SIGNS = "$¢£¤¥֏؋৳฿៛₠-⃀﷼＄￠￡￥￦"  # for a character class
MINUS = r"(?:(?<![\w%.,)\]°'\"’”–-])[-–]|− ?)"
CLOCK = r"[012]?\d(?:[:.][0-5]\d)?"
NOT_IN_A_NUMBER = rf"(?<![\d:{CURRENCY_SIGNS}])(?<!\d[.,])"
_FRACTION_SIGN = re.compile("[¼-¾⅐-⅞]")
TELEPHONE = re.compile(
    rf"""(?=[\d+(])(?<![\w.,/+{CURRENCY_SIGNS}–-])(?<![\d{CURRENCY_SIGNS}]\ )(?:
        \+(?!\d{{1,3}}(?:[ .]\d{{3}})++(?![ .-]?\d))(?=(?:[ ()/.-]{{0,2}}\d){{8}})\d++(?:[ ()/.-]{{1,2}}\d++)*+
      | (?:1[-. ])?(?:\(\d{{3}}\)\ ?\d{{3}}[-. ]|\d{{3}}-\d{{3}}-|\d{{3}}\.\d{{3}}\.|\d{{3}}\ \d{{3}}[- ])\d{{4}}
      | (?=(?:[ ()/-]{{0,3}}\d){{7}})\(?0\d{{2,4}}\)?(?:(?:\ ?[/-]\ ?|\ )\d{{2,}}+)++
      | 0\d(?:[ .]\d\d){{4}}
      | (?!\d\d0-\d{{3}}0)\d{{3}}-\d{{4}}  # two round numbers are a range
    )(?![\w%]|[-.,]\d|\ ?[%{CURRENCY_SIGNS}])""",
    re.X,
)


@lru_cache(maxsize=1 << 16)
def spelled(number: int, lang: str, form: str = "cardinal") -> str:
    return str(num2words(number, lang=lang, to=form))


def fractions_in_digits(line: str) -> str:
    return _FRACTION_SIGN.sub(lambda match: f" {unicodedata.normalize('NFKC', match[0])}", line)


def currency_name(sign: str) -> str:
    """For a sign that a language has no word for: Unicode's name, as 'baht' for ฿."""
    return unicodedata.name(sign, "currency").lower().removesuffix(" sign").rpartition(" ")[2]


class NumberSpeaker:
    def __init__(self, rules: Language) -> None:
        self.rules, self._code = rules, rules.num2words or rules.code
        self.minus, self.point, self.percent = rules.number_words

    def spelled(self, number: int, form: str = "cardinal") -> str:
        return spelled(number, self._code, form)

    def digits(self, digits: str) -> str:
        return " ".join(self.spelled(int(digit)) for digit in digits if digit.isdecimal())

    def cardinal(self, digits: str) -> str:
        if len(digits) > self.rules.longest_number or (len(digits) > 1 and int(digits[0]) == 0):
            return self.digits(digits)
        return self.spelled(int(digits))

    def spell_out(self, line: str) -> str:
        """A written line with words in place of its numbers and signs."""
        raise NotImplementedError

    def expand_words(self, line: str) -> str:
        """A normalized line with its abbreviations written out."""
        return line
