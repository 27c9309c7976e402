"""Makes written text look like a recognizer's output."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.text.languages import UNSPACED, language, language_name, lower
from orchestrator.text.lines import clean

STYLES = ("thesis", "spoken")
_GAP_IN_UNSPACED_TEXT = re.compile(rf"(?<={UNSPACED}) | (?={UNSPACED})")


@cache
def _tokenizer(letter_marks: str) -> Callable[[str], list[str]]:
    from nltk.tokenize import RegexpTokenizer

    marks = "".join(each for each in map(chr, range(0x20000)) if unicodedata.category(each)[0] == "M")
    letter = rf"(?:[^\W_]|{letter_marks})" if letter_marks else r"[^\W_]"
    return RegexpTokenizer(rf"{letter}(?:'?{letter}|[{marks}\u200c\u200d])*+").tokenize


@cache
def _thesis_style(lang: str) -> Callable[[str], str]:
    rules = language(lang)
    apostrophe, loose_apostrophe = re.compile(f"[{rules.apostrophes}]"), re.compile(rules.loose_apostrophe)

    # Text repeats its words, so remembering each is several times as fast as tokenizing whole lines.
    @lru_cache(maxsize=1 << 18 if rules.spaces else 0)
    def words_in(chunk: str) -> str:
        words = " ".join(_tokenizer(rules.letter_marks)(chunk))
        return words if rules.spaces else _GAP_IN_UNSPACED_TEXT.sub("", words)

    def styled(line: str) -> str:
        line = lower(line, lang)
        if not line.isascii() or "`" in line:
            line = apostrophe.sub("'", unicodedata.normalize("NFC", line))
        if rules.loose_apostrophe and " '" in line:
            line = loose_apostrophe.sub("'", line)
        return " ".join(filter(None, map(words_in, line.split())))

    return styled


def normalizer(lang: str, style: str) -> Callable[[str], str]:
    """A function from a cleaned line in any language to its ASR-like form. The style `raw` leaves text as it is."""
    if style == "raw":
        return lambda line: line
    plain = _thesis_style(lang)
    if style == "thesis" or not language(lang).num2words:
        return plain
    from orchestrator.text.spoken import speaker_for

    speaker = speaker_for(lang)
    return lambda line: speaker.expand_words(plain(speaker.spell_out(line)))


def style_warning(lang: str, style: str) -> str | None:
    """What to tell the user if this style cannot do its whole job in this language."""
    if style != "spoken" or language(lang).num2words:
        return None
    return f"The spoken style cannot write out numbers in {language_name(lang)}, so digits stay as they are."


def normalize(text: str, lang: str, style: str = "thesis") -> str:
    """One line in the language with the code lang, in lower case and without punctuation."""
    if not isinstance(text, str):
        raise OrchestratorError(f"normalize takes one line as a str, not {type(text).__name__}.")
    if not isinstance(lang, str) or not lang.strip():
        raise OrchestratorError(f"normalize needs a language code, such as 'fr', not {lang!r}.")
    if style not in STYLES:
        raise OrchestratorError(f"Cannot normalize with '{style}'. {suggest(style, STYLES)}")
    return normalizer(lang, style)(clean(text))
