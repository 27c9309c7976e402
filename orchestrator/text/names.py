"""What is particular to people's names: cleaning pairs, aligning their words, and capitals."""

import re
import unicodedata
from itertools import product

from anyascii import anyascii

from orchestrator.text.distance import edit_distance

_BRACKETED = re.compile(r"\s*[(\[（][^)\]）]*[)\]）]")
_WORD_BREAK = re.compile(r"([ \-·・＝゠])")
_KATAKANA, _HAN = "[\u30a1-\u30fa\u30fc\u3099\u309a]", "[\u3400-\u9fff]"
_DOT_BETWEEN_WORDS = re.compile(f"・|(?<={_HAN})·")
_HYPHENS = "-＝゠"
_PARTICLES = {
    "al", "bin", "da", "de", "del", "della", "den", "der", "di", "du", "ibn", "of", "the", "van", "von",
    "аль", "ван", "да", "де", "дель", "дер", "ди", "дю", "ибн", "фон",
}  # fmt: skip
_SUFFIX = re.compile(r"[JS]r\.?|[IVX]{2,}")
_ROMAN_NUMERAL = re.compile(r"(?=..)x{0,3}(ix|iv|v?i{0,3})")
# Letters that transliteration swaps freely. Vowels go, since abjads do not write them.
_SOUND_CLASSES = str.maketrans("bfvwcgjkqxzdl", "ppppkkkkkkstr", "aeiouyh'`")
_MAX_SOUND_DISTANCE = 0.5
# Letters whose sound in a foreign name is not what their romanization shows, such as the pairs with which Greek spells
# b, d, g, j and w.
_FOREIGN_SOUNDS = {
    "μπ": "b", "ντζ": "j", "ντ": "d", "γκ": "g", "τζ": "j", "τσ": "c", "γου": "u", "γι": "y", "γε": "e", "χ": "h",
    "αυ": "av", "ευ": "ev", "дж": "j", "џ": "j", "ј": "y", "х": "h", "ჯ": "j", "تش": "c", "و": "u", "ו": "u",
}  # fmt: skip
_FOREIGN_SOUND = re.compile("|".join(_FOREIGN_SOUNDS))
_ACCENTS = re.compile("[\u0300-\u036f]")
# In Latin letters, w is often a vowel, j often a y, and gh silent.
_SILENT = re.compile("w|j|gh")


def consonants(word: str) -> str:
    letters = re.sub("[^a-z]", "", anyascii(word).lower())
    return re.sub(r"(.)\1+", r"\1", letters.translate(_SOUND_CLASSES).replace("s", "k"))


def sound_distance(one: str, other: str) -> float:
    """From 0 for the same consonants to 1 for none in common, in any two scripts."""
    first, second = consonants(one), consonants(other)
    return edit_distance(first, second) / max(len(first), len(second), 1)


def plain_order(name: str) -> str:
    """'Surname, Given (remark)' as 'Given Surname'."""
    name = _BRACKETED.sub("", name).strip()
    parts = re.split("[,،] ?", name)
    if len(parts) != 2:
        return name
    return " ".join(parts if _SUFFIX.fullmatch(parts[1]) else parts[::-1]).strip()


def pieces(name: str) -> list[str]:
    """Words at the even places, and what separates them at the odd ones."""
    return _WORD_BREAK.split(name)


def joined(parts: list[str]) -> str:
    """The reverse of pieces, with the separators that are usual in the script of the words."""
    letters = "".join(parts[::2])
    space, hyphen = "・＝" if re.search(_KATAKANA, letters) else "·-" if re.search(_HAN, letters) else " -"
    return "".join(
        part if index % 2 == 0 else hyphen if part in _HYPHENS else space for index, part in enumerate(parts)
    )


def _words(name: str) -> tuple[list[str], str]:
    """A name's words, and what stands between them."""
    dot = _DOT_BETWEEN_WORDS.search(name)
    return _DOT_BETWEEN_WORDS.sub(" ", name).split(), dot[0] if dot else " "


def _readings(word: str) -> set[str]:
    bare = _ACCENTS.sub("", decomposed(word))
    return {word, _FOREIGN_SOUND.sub(lambda letters: _FOREIGN_SOUNDS[letters[0]], bare), _SILENT.sub("", bare)}


def _sound_alike(words: list[str], others: list[str]) -> bool:
    return len(words) == len(others) and all(
        any(sound_distance(*pair) <= _MAX_SOUND_DISTANCE for pair in product(_readings(word), _readings(other)))
        for word, other in zip(words, others, strict=True)
    )


def clean_pair(source: str, target: str, reverse: bool = False) -> tuple[str, str] | None:
    """The pair as a transliteration, word for word, or None if it is a translation or another name.

    The target is the side that all languages share, usually English: it keeps its word order, and loses what follows
    a comma. With reverse, the source is that side.
    """
    if reverse:
        cleaned = clean_pair(target, source)
        return (cleaned[1], cleaned[0]) if cleaned else None
    source_words, source_gap = _words(plain_order(source))
    target_words, target_gap = _words(_BRACKETED.sub("", target).partition(",")[0])
    # One side may have a hyphen where the other has a space, as in Jean-Paul.
    parts = [pieces(" ".join(words))[::2] for words in (source_words, target_words)]
    if source_words and len(source_words) != len(target_words) and _sound_alike(*parts):
        return source_gap.join(source_words), target_gap.join(target_words)
    # A patronymic or a middle name that only one side has.
    if len(source_words) == 3 and len(target_words) == 2:
        del source_words[1]
    elif len(target_words) == 3 and len(source_words) == 2:
        del target_words[1]
    if not source_words:
        return None
    for order in (source_words, source_words[::-1]):
        if _sound_alike(order, target_words):
            return source_gap.join(order), target_gap.join(target_words)
    return None


def word_pairs(source: str, target: str) -> list[tuple[str, str]]:
    """The pair word by word where the words align, and whole where they do not."""
    for words, others in ((pieces(source)[::2], pieces(target)[::2]), (_words(source)[0], _words(target)[0])):
        if len(words) == len(others):
            return list(zip(words, others, strict=True))
    return [(source, target)]


def decomposed(word: str) -> str:
    """Lower case, with Hangul syllables and accented letters taken apart."""
    return unicodedata.normalize("NFD", word.lower())


def capitalized(name: str) -> str:
    """A lower-case name with its usual capitals. Scripts without case stay as they are."""

    def word(text: str, first: bool) -> str:
        if _ROMAN_NUMERAL.fullmatch(text):
            return text.upper()
        if text in _PARTICLES and not first:
            return text
        return re.sub(r"(^mc|^[odод]'|^|\.)(\w)", lambda match: match[1].title() + match[2].title(), text)

    parts = pieces(unicodedata.normalize("NFC", name))
    return unicodedata.normalize("NFC", "".join(word(part, index == 0) for index, part in enumerate(parts)))
