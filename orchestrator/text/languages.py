"""Language codes and names, and the way to a language's row in the table. Any code is accepted."""

import gettext
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from orchestrator.text.language_table import ALIASES, NAMED_IN, NAMES, OTHER_NAMES, TABLE, Language

# A character of a script that has no spaces between words: Thai, Lao, Tibetan, Burmese, Khmer, kana and Han.
UNSPACED = (
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
# The inside of a character class: Latin, phonetic, Greek and Cyrillic letters, and their accents.
ALPHABETIC = "A-Za-zÀ-ÖØ-öø-ˁːˑ\u0300-\u036fΆΈ-ΊΌΎ-ΡΣ-ϵЀ-ҁҊ-ԯᴀ-ᶿḀ-ỿꜢ-ꞇꞋ-ꟊ"
_RIGHT_TO_LEFT_SCRIPTS = ("arab", "hebr", "thaa", "syrc", "nkoo", "adlm")
_TAG = re.compile(
    r"(?P<base>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2}|\d{3}))?(?:-tarask|-x(?:-[a-z\d]{1,8})+)?"
)
# Codes of well-known languages that head a column more often as an everyday abbreviation.
_EVERYDAY = frozenset(["id", "no", "nr", "to", "ts", "arg", "cat", "div", "est", "geo", "lat", "per", "run", "tel"])


def _iso() -> Any:
    import pycountry

    return pycountry


def _parsed(spelling: str) -> re.Match[str] | None:
    tag = _TAG.fullmatch(spelling.strip().lower().replace("_", "-"))
    return None if tag and tag["script"] and not _iso().scripts.get(alpha_4=tag["script"]) else tag


def _entry(code: str) -> Any:
    languages = _iso().languages
    if len(code) == 2:
        return languages.get(alpha_2=code)
    return languages.get(alpha_3=code) or languages.get(bibliographic=code)


def _bare(name: str) -> str:
    return re.sub(r" ?\(.*\)$", "", name.strip())


@cache
def _codes_by_name() -> dict[str, str]:
    """Only well-known languages: among all the others are some called Label and Male."""
    known = {each.alpha_2: each.name for each in _iso().languages if hasattr(each, "alpha_2")}
    catalogs = [gettext.translation("iso639-3", _iso().LOCALES_DIR, [each], fallback=True) for each in NAMED_IN]
    names = {catalog.gettext(name): code for catalog in catalogs for code, name in known.items()}
    names |= {name: code for code, name in [*known.items(), *NAMES.items()]}
    return {_bare(name).casefold(): ALIASES.get(code, code) for name, code in (names | OTHER_NAMES).items()}


@lru_cache(maxsize=1024)
def language_code(spelling: str) -> str | None:
    """The shortest ISO 639 code for a code, a tag or a name, or None: `en` for en-US, eng, English and Englisch.

    Nearly any three letters are some language's code. To judge a word that may mean something else, such as a
    column's header, use likely_language.
    """
    if tag := _parsed(spelling):
        base = ALIASES.get(tag["base"], tag["base"])
        if base in TABLE:
            return base
        if entry := _entry(base):
            return str(getattr(entry, "alpha_2", entry.alpha_3))
    return _codes_by_name().get(_bare(spelling).casefold())


def likely_language(spelling: str) -> str | None:
    """Like language_code, but None for rare languages' codes (url, sex, src) and for everyday words (id, no)."""
    code = language_code(spelling)
    if code is None or spelling.strip().lower() in _EVERYDAY:
        return None
    tag = _parsed(spelling)
    return code if len(code) == 2 or code in TABLE or code in NAMES or (tag and tag["script"]) else None


@lru_cache(maxsize=1024)
def language(code: str) -> Language:
    """The rules for a language, however its code is spelled. An unknown language gets the generic ones."""
    short = language_code(code) or code
    row = TABLE.get(short, Language(short))
    if (tag := _parsed(code)) and tag["script"]:
        row = replace(row, right_to_left=tag["script"] in _RIGHT_TO_LEFT_SCRIPTS)
        if tag["script"] == "latn":
            row = replace(row, spaces=True, sentence_gap=" ", bleu_tokenizer=Language.bleu_tokenizer)
    return row


def language_name(code: str) -> str:
    """The English name, without a region or a script. For an unknown language it is the code itself."""
    short = language_code(code)
    return code if short is None else NAMES.get(short) or _bare(_entry(short).name)


def same_language(one: str, other: str) -> bool:
    """Whether two spellings mean one language. Regions and scripts do not count, so pt-BR is pt-PT."""
    return (language_code(one) or one.lower()) == (language_code(other) or other.lower())


def lower(text: str, lang: str | None) -> str:
    """Lower case by the language's own rules."""
    if lang and language(lang).dotless_i:
        text = text.replace("I\u0307", "i").replace("İ", "i").replace("I", "ı")
    return text.lower()


def mostly_unspaced(lines: Sequence[str]) -> bool:
    """Whether text is Chinese, Japanese, Thai or the like as it is written, and not split into words."""
    sample = " ".join(lines[:200])
    return 2 * sum(map(len, re.findall(f"{UNSPACED}{{7,}}", sample))) > len(sample)
