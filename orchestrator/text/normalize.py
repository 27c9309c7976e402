"""Makes written text look like a recognizer's output."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.text.language_table import TABLE, Language
from orchestrator.text.languages import ALPHABETIC, UNSPACED, language, language_name, lower
from orchestrator.text.lines import clean

STYLES = ("thesis", "spoken")
SPELLING_IS_KEPT = "Outside English and German, normalized text keeps tones, length marks, clicks and glottal stops."
_THESIS_LANGUAGES = ("en", "de")  # in which only an apostrophe inside a word is spelling
_TONES = "⁰¹²³⁴-⁹₀-₉\u02c2-\u02d7\u02de-\u02ff\ua700-\ua721↑↓↗↘"  # with the other signs that modify a sound
# A dash typed as hyphens, a closing tag, an underscore, and accents that are on no letter.
_NO_SPELLING = re.compile(rf"--+|</|_|(?<![^\W_])(?<![{ALPHABETIC}{_TONES}])[\u0300-\u036f]+")
_DIGIT = re.compile(r"\d")
_GAP_IN_UNSPACED_TEXT = re.compile(rf"(?<={UNSPACED}) | (?={UNSPACED})")


@cache
def _tokenizer(letter_marks: str) -> Callable[[str], list[str]]:
    from nltk.tokenize import RegexpTokenizer

    marks = "".join(each for each in map(chr, range(0x20000)) if unicodedata.category(each)[0] == "M")
    letter = rf"(?:[^\W_]|{letter_marks})" if letter_marks else r"[^\W_]"
    return RegexpTokenizer(rf"{letter}(?:'?{letter}|[{marks}\u200c\u200d])*+").tokenize


def _spelling_marks(rules: Language, hyphens: bool) -> str:
    """A pattern for the punctuation and the signs that are part of a word.

    A language without a row may use nearly any sign as a letter or a tone mark, so there a doubtful one stays.
    """
    alphabetic, inside = f"[{ALPHABETIC}]", f"(?<=[{ALPHABETIC}{_TONES}])"
    marks = [
        f"[{_TONES}]",
        rf"[!|≠](?=[!|≠]{{0,2}}'?{alphabetic})",
        rules.letter_marks or rf"(?<=[\d{ALPHABETIC}{_TONES}])'|'(?={alphabetic})",
    ]
    if rules.code in TABLE:
        marks.append(f"(?<={alphabetic}):(?={alphabetic})")
    else:
        marks += [f"{inside}[:·^~=+´`]|(?<={alphabetic}:)[:']", f"[?#@^~=+´`](?={alphabetic})|/(?=/?{alphabetic})"]
    if hyphens:
        in_word = rf"[\w{ALPHABETIC}{_TONES}\u0900-\u0dff]"
        marks.append(f"(?<={in_word})-(?=\\w)" if rules.code in TABLE else f"(?<={in_word})-|-(?={alphabetic})")
    return "|".join(marks)


def _without_quotes(words: str) -> str:
    """An apostrophe that starts a word and a later one that ends a word are quotation marks."""
    padded = f" {words} "
    return re.sub(r"(?<!\S)'|'(?!\S)", "", words) if 0 <= padded.find(" '") < padded.rfind("' ") else words


@cache
def _bare_words(lang: str, keeps_spelling: bool, hyphens: bool) -> Callable[[str], str]:
    rules = language(lang)
    marks = _spelling_marks(rules, hyphens) if keeps_spelling else rules.letter_marks
    typed = rules.apostrophes if rules.code in TABLE or not keeps_spelling else "’‘"  # ´ and ` may be tones
    apostrophe, loose_apostrophe = re.compile(f"[{typed}]"), re.compile(rules.loose_apostrophe)
    has_quotes = keeps_spelling and rules.code in TABLE and not rules.letter_marks

    # Text repeats its words, so remembering each is several times as fast as tokenizing whole lines.
    @lru_cache(maxsize=1 << 18 if rules.spaces else 0)
    def words_in(chunk: str) -> str:
        if keeps_spelling:
            chunk = _NO_SPELLING.sub(" ", chunk.replace("\u2010", "-").replace("\u2011", "-"))
        words = " ".join(_tokenizer(marks)(chunk))
        return words if rules.spaces else _GAP_IN_UNSPACED_TEXT.sub("", words)

    def styled(line: str) -> str:
        line = lower(line, lang)
        if not line.isascii() or "`" in line:
            line = apostrophe.sub("'", unicodedata.normalize("NFC", line))
        if rules.loose_apostrophe and " '" in line:
            line = loose_apostrophe.sub("'", line)
        words = " ".join(filter(None, map(words_in, line.split())))
        return _without_quotes(words) if has_quotes else words

    return styled


def normalizer(lang: str, style: str, keeps_spelling: bool = True) -> Callable[[str], str]:
    """A function from a cleaned line in any language to its ASR-like form. The style `raw` leaves text as it is.

    Without keeps_spelling, tone marks, clicks and the like count as punctuation. Some stored models learned that text.
    """
    if style == "raw":
        return lambda line: line
    keeps_spelling = keeps_spelling and language(lang).code not in _THESIS_LANGUAGES
    plain = _bare_words(lang, keeps_spelling, style == "spoken")
    if style == "thesis" or not language(lang).num2words:
        return plain
    from orchestrator.text.spoken import speaker_for

    speaker = speaker_for(lang, keeps_spelling)
    return lambda line: speaker.expand_words(plain(speaker.spell_out(line)))


def style_warning(lang: str, style: str, texts: Iterable[str] | None = None) -> str | None:
    """What to tell the user if this style cannot do its whole job in this language, on these texts or on any."""
    if style != "spoken" or language(lang).num2words or not (texts is None or any(map(_DIGIT.search, texts))):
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
