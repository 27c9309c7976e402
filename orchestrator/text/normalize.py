"""Makes written text look like a recognizer's output."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.text.lines import clean

LANGUAGES = ("en", "de")
STYLES = ("thesis", "spoken")

_CURLY_APOSTROPHE = re.compile("[’‘ʼ´`]")
# TED-LIUM writes "i 'd". A letter in quotes, as in "the 's' key", is no such ending.
_DETACHED_ENDING = re.compile(r" '(?:(?<=\w ')(?:s|d|m|t|ll|re|ve)|(?<=\bo ')clock)(?![\w'])")


@cache
def _tokenizer() -> Callable[[str], list[str]]:
    from nltk.tokenize import RegexpTokenizer

    marks = "".join(each for each in map(chr, range(0x20000)) if unicodedata.category(each)[0] == "M")
    letter = r"[^\W_]"
    return RegexpTokenizer(rf"{letter}(?:'?{letter}|[{marks}\u200c\u200d])*+").tokenize


@lru_cache(maxsize=1 << 18)
def _words_in(chunk: str) -> str:
    """Text repeats its words, so remembering each is several times as fast as tokenizing whole lines."""
    return " ".join(_tokenizer()(chunk))


def _thesis_style(line: str) -> str:
    line = line.lower()
    if not line.isascii() or "`" in line:
        line = _CURLY_APOSTROPHE.sub("'", unicodedata.normalize("NFC", line))
    if " '" in line:
        line = _DETACHED_ENDING.sub(lambda match: match[0][1:], line)
    return " ".join(filter(None, map(_words_in, line.split())))


def normalizer(lang: str, style: str) -> Callable[[str], str]:
    """A function from a cleaned line to its ASR-like form. The style `raw` leaves text as it is."""
    if style == "raw":
        return lambda line: line
    if style == "thesis":
        return _thesis_style
    from orchestrator.text.spoken import SPEAKERS

    speaker = SPEAKERS[lang]
    return lambda line: " ".join(speaker.expand_words(_thesis_style(speaker.spell_out(line)).split()))


def normalize(text: str, lang: str, style: str = "thesis") -> str:
    """One line of English or German, in lower case and without punctuation."""
    if not isinstance(text, str):
        raise OrchestratorError(f"normalize takes one line as a str, not {type(text).__name__}.")
    for value, known in ((lang, LANGUAGES), (style, STYLES)):
        if value not in known:
            raise OrchestratorError(f"Cannot normalize with '{value}'. {suggest(value, known)}")
    return normalizer(lang, style)(clean(text))
