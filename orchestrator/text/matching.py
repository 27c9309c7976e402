"""When two lines count as the same: whatever their case, spacing, punctuation and escapes."""

import html
import unicodedata


class _LettersAndDigits(dict[int, str]):
    """A table for str.translate, filled as characters come. Marks are spelling, as in Indic scripts."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        self[code] = str(int(character)) if kind == "Nd" else character if kind[0] in "LM" else " "
        return self[code]


_LETTERS_AND_DIGITS = _LettersAndDigits()


def plain(line: str) -> str:
    """Lower case, with ASCII digits, and a space for whatever is no letter or digit."""
    return (html.unescape(line) if ";" in line else line).casefold().translate(_LETTERS_AND_DIGITS)


def line_key(line: str) -> str:
    """Equal for lines that count as the same. Empty for a line without letters and digits, which matches none."""
    return plain(line).replace(" ", "")
