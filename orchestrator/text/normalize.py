"""Makes written text look like a recognizer's output."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.text.lines import clean

LANGUAGES = ("en", "de")
STYLES = ("thesis", "spoken")

_CURLY_APOSTROPHE = re.compile("[’‘ʼ´`]")
# TED-LIUM writes "i 'd". A letter in quotes, as in "the 's' key", is no such ending.
_DETACHED_ENDING = re.compile(r" '(?:(?<=\w ')(?:s|d|m|t|ll|re|ve)|(?<=\bo ')clock)(?![\w'])")


@cache
def _tokenizer(ascii_only: bool) -> Callable[[str], list[str]]:
    from nltk.tokenize import RegexpTokenizer

    if ascii_only:  # most English lines, and twice as fast
        return RegexpTokenizer(r"[a-z0-9]++(?:'[a-z0-9]++)*+").tokenize
    characters = map(chr, range(min(sys.maxunicode, 0x1FFFF)))
    marks = "".join(character for character in characters if unicodedata.category(character)[0] == "M")
    # The lookahead spares most words the long list of combining marks.
    return RegexpTokenizer(rf"\w++(?:(?![ ,.])(?:'\w|[{marks}\u200c\u200d])\w*+)*+").tokenize


def _words(line: str) -> list[str]:
    line = line.lower()
    if not line.isascii() or "`" in line:
        line = _CURLY_APOSTROPHE.sub("'", unicodedata.normalize("NFC", line)).replace("_", " ")
    if " '" in line:
        line = _DETACHED_ENDING.sub(lambda match: match[0][1:], line)
    return _tokenizer(line.isascii())(line)


def normalizer(lang: str, style: str) -> Callable[[str], str]:
    """A function from a cleaned line to its ASR-like form. The style `raw` leaves text as it is."""
    if style == "raw":
        return lambda line: line
    if style == "thesis":
        return lambda line: " ".join(_words(line))
    from orchestrator.text.spoken import SPEAKERS

    speaker = SPEAKERS[lang]
    return lambda line: " ".join(speaker.expand_words(_words(speaker.spell_out(line))))


def normalize(text: str, lang: str, style: str = "thesis") -> str:
    """One line of English or German, in lower case and without punctuation."""
    if not isinstance(text, str):
        raise OrchestratorError(f"normalize takes one line as a str, not {type(text).__name__}.")
    for value, known in ((lang, LANGUAGES), (style, STYLES)):
        if value not in known:
            raise OrchestratorError(f"Cannot normalize with '{value}'. {suggest(value, known)}")
    return normalizer(lang, style)(clean(text))
