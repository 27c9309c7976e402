"""What is particular to people's names: cleaning pairs, aligning their words, and capitals."""

import re
import unicodedata

import editdistance
from anyascii import anyascii

_BRACKETED = re.compile(r"\s*[(\[（][^)\]）]*[)\]）]")
_WORD_BREAK = re.compile(r"([ \-·])")
_PARTICLES = {
    "al",
    "bin",
    "da",
    "de",
    "del",
    "della",
    "den",
    "der",
    "di",
    "du",
    "ibn",
    "of",
    "the",
    "van",
    "von",
}
_ROMAN_NUMERAL = re.compile(r"(?=..)x{0,3}(ix|iv|v?i{0,3})")
# Letters that transliteration swaps freely. Vowels go, since abjads do not write them.
_SOUND_CLASSES = str.maketrans("bfvwcgjkqxzdl", "ppppkkkkkkstr", "aeiouyh'`")
_MAX_SOUND_DISTANCE = 0.5


def consonants(word: str) -> str:
    letters = re.sub("[^a-z]", "", anyascii(word).lower())
    return re.sub(r"(.)\1+", r"\1", letters.translate(_SOUND_CLASSES).replace("s", "k"))


def sound_distance(source: str, english: str) -> float:
    """From 0 for the same consonants to 1 for none in common."""
    ours, theirs = consonants(source), consonants(english)
    return editdistance.eval(ours, theirs) / max(len(ours), len(theirs), 1)


def plain_order(name: str) -> str:
    """'Surname, Given (remark)' as 'Given Surname'."""
    name = _BRACKETED.sub("", name).strip()
    parts = re.split("[,،] ?", name)
    return f"{parts[1]} {parts[0]}".strip() if len(parts) == 2 else name


def pieces(name: str) -> list[str]:
    """Words at the even places, and what separates them at the odd ones."""
    return _WORD_BREAK.split(name)


def _sound_alike(source: list[str], english: list[str]) -> bool:
    return all(sound_distance(*pair) <= _MAX_SOUND_DISTANCE for pair in zip(source, english, strict=True))


def clean_pair(source: str, english: str) -> tuple[str, str] | None:
    """The pair as a transliteration, word for word, or None if it is a translation or another name."""
    ours = plain_order(source).split()
    theirs = _BRACKETED.sub("", english).partition(",")[0].split()
    # A patronymic or a middle name that only one side has.
    if len(ours) == 3 and len(theirs) == 2:
        del ours[1]
    elif len(theirs) == 3 and len(ours) == 2:
        del theirs[1]
    if not ours or len(ours) != len(theirs):
        return None
    for order in (ours, ours[::-1]):
        if _sound_alike(order, theirs):
            return " ".join(order), " ".join(theirs)
    return None


def word_pairs(source: str, english: str) -> list[tuple[str, str]]:
    """The pair word by word where the words align, and whole where they do not."""
    for ours, theirs in ((pieces(source)[::2], pieces(english)[::2]), (source.split(), english.split())):
        if len(ours) == len(theirs):
            return list(zip(ours, theirs, strict=True))
    return [(source, english)]


def decomposed(word: str) -> str:
    """Lower case, with Hangul syllables and accented letters taken apart."""
    return unicodedata.normalize("NFD", word.lower())


def capitalized(name: str) -> str:
    def word(text: str, first: bool) -> str:
        if _ROMAN_NUMERAL.fullmatch(text):
            return text.upper()
        if text in _PARTICLES and not first:
            return text
        return re.sub(r"(^mc|^[od]'|^|\.)(\w)", lambda match: match[1].title() + match[2].title(), text)

    parts = pieces(unicodedata.normalize("NFC", name))
    return "".join(word(part, index == 0) for index, part in enumerate(parts))
