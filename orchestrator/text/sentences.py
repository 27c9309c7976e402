"""Where sentences end in English text."""

import re

_NO_END = {
    "mr",
    "mrs",
    "ms",
    "dr",
    "prof",
    "st",
    "mt",
    "jr",
    "sr",
    "vs",
    "gen",
    "gov",
    "sen",
    "rep",
    "fig",
    "inc",
}
_ENDING = re.compile(r"[.!?…][\"'”’)\]]*$")
_START = re.compile(r"[\"'“‘(\[]*(\w)")
_INITIALS = re.compile(r"(?:[^\W\d]\.)+")


def ends_sentence(word: str, following: str) -> bool:
    start = _START.match(following)
    if not (_ENDING.search(word) and start) or start[1].islower():
        return False
    bare = word.lstrip("\"'“‘([")
    abbreviated = bare[:-1].lower() in _NO_END or (bare.lower() == "no." and start[1].isdigit())
    return not (bare.endswith(".") and (abbreviated or _INITIALS.fullmatch(bare)))


def split_sentences(paragraph: str) -> list[str]:
    words, sentences, start = paragraph.split(), [], 0
    for end in range(1, len(words) + 1):
        if end == len(words) or ends_sentence(words[end - 1], words[end]):
            sentences.append(" ".join(words[start:end]))
            start = end
    return sentences
