"""Where sentences end. sentence-splitter knows the abbreviations, and is asked once about each word with a dot."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from orchestrator.text.languages import UNSPACED, language

_ENDS = ".!?…।॥؟۔።፧։။។"
_WIDE_ENDS = "。！？｡"  # these need no space after them
_CLOSERS = "\"'”’“‘»«›‹)]」』）】》〉"
_OPENERS = "\"'“‘„‚«»‹›([¿¡「『（【《〈"
_TITLES = ("dr", "prof", "mr", "mrs")  # met in text of any language
_START = re.compile(rf"(?:[-–—] ?)?[{re.escape(_OPENERS)} ]*([\w$€£¥])")
_INITIALS = re.compile(r"(?:[^\W\d]\.-?)+")
# A word, with the dash or the spaced French quotation marks that belong to it.
_WORD = re.compile(r"(?:[-–—] )?(?:« )?\S+(?: »(?!\w))?")
# A quotation that と or って follows is part of a longer Japanese sentence.
_WIDE_END = re.compile(
    rf"[{_WIDE_ENDS}][{_WIDE_ENDS}!?]*+(?: ?[”’」』）】》〉)])*+(?! ?[、，,]|(?<![{_WIDE_ENDS}]) ?[とっ])"
)
_SPACED_OUT = re.compile(f"{UNSPACED} {UNSPACED}")


@cache
def _splitter(code: str) -> Any:
    from sentence_splitter import SentenceSplitter, SentenceSplitterException

    try:
        return SentenceSplitter(code)
    except SentenceSplitterException:  # it lacks the language
        return None


@lru_cache(maxsize=1 << 16)
def _is_abbreviation(word: str, before_number: bool, lang: str) -> bool:
    rules, stem = language(lang), word[:-1].lower()
    if stem in _TITLES or stem in rules.abbreviations.split():
        return True
    if _INITIALS.fullmatch(word) and not re.search(f"{UNSPACED}|[가-힣]", word):
        return True
    if stem in rules.number_abbreviations.split():
        return before_number
    splitter = _splitter(rules.code)
    return bool(splitter) and len(splitter.split(f"{word} {'1' if before_number else 'A'}")) == 1


def ends_sentence(word: str, following: str, lang: str) -> bool:
    """Whether a sentence ends between two words, each with its punctuation."""
    last = word.rstrip(_CLOSERS + " ")[-1:]
    if last and last in _WIDE_ENDS:
        return any(end.end() == len(word) for end in _WIDE_END.finditer(word + following))
    if not last or last not in _ENDS + language(lang).sentence_ends:
        return False
    start = _START.match(following)
    # Not islower(), which holds for every Georgian letter.
    if not start or start[1] != start[1].title():
        return False
    return not (word.endswith(".") and _is_abbreviation(word.lstrip(_OPENERS + "-–— "), start[1].isdigit(), lang))


def _split_at_spaces(text: str, lang: str) -> list[str]:
    words, sentences, start = _WORD.findall(text), [], 0
    for end in range(1, len(words) + 1):
        if end == len(words) or ends_sentence(words[end - 1], words[end], lang):
            sentences.append(" ".join(words[start:end]))
            start = end
    return sentences


def split_sentences(paragraph: str, lang: str) -> list[str]:
    """The sentences of a paragraph. Nothing but white space is lost."""
    parts = _WIDE_END.sub("\\g<0>\n", " ".join(paragraph.split())).split("\n")
    return [sentence for part in parts for sentence in _split_at_spaces(part, lang)]


def join_sentences(sentences: Iterable[str], lang: str) -> str:
    """A paragraph of the sentences that are not empty. Chinese and Japanese get spaces only if they are tokenized."""
    kept = list(filter(None, sentences))
    tokenized = any(len(_SPACED_OUT.findall(sentence)) > 1 for sentence in kept)
    return (" " if tokenized else language(lang).sentence_gap).join(kept)
