"""What the cells of a table's header mean, in the spellings that people and programs use."""

import re
from functools import lru_cache
from typing import NamedTuple

from orchestrator.text.languages import language_code, likely_language, same_language

_SIDES = dict.fromkeys(["source", "src", "input", "original"], "source") | dict.fromkeys(
    ["target", "tgt", "trg", "output", "translation", "translated", "reference", "ref"], "target"
)
_TEXT_WORDS = {"text", "sentence", "sent", "segment", "name", "transcript", "transcription"}
# Columns that say something about an entry, and that no one would expect to be trained on.
_BOOKKEEPING = re.compile(
    r"(.+ )?(id|url)|no|nr|num|number|index|idx|key|uid|qid|row|line|unnamed|count|date|dob|tag|domain|split|"
    r"attribution|licen[cs]e|speaker|sex|gender|age|accents?|variant|locale|segment|(up|down) votes|sentence domain|"
    r"duration|n frames|num samples|wav filesize"
)
_CLIP_COLUMNS = ("audio", "start", "end")  # of a table of speech, which also serves as a translator's text


class Heading(NamedTuple):
    side: str | None  # "source" or "target", if it says so
    rest: str  # what is left without the words that we know, which may be a language
    number: int | None  # as in ref2
    says_text: bool


def words_of(cell: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", cell)


@lru_cache(maxsize=4096)
def heading(cell: str) -> Heading:
    side, number, says_text, rest = None, None, False, []
    for word in words_of(re.sub(r"(?<=\w{4}) \([^()]*\)$", "", cell)):
        if word in _SIDES:
            side = _SIDES[word]
        elif word in _TEXT_WORDS:
            says_text = True
        elif word.isdecimal() and len(word) < 3:
            number = int(word)
        else:
            rest.append(word)
    return Heading(side, (" " if rest and len(rest[0]) > 3 else "-").join(rest), number, says_text)


def names_language(cell: str, code: str) -> bool:
    """Whether a heading is in this language. en-US is en, but pt-BR is not pt-PT."""
    spelling, code = heading(cell).rest, code.lower().replace("_", "-")
    if is_bookkeeping(cell):  # sentence_id is not Indonesian
        return cell == code
    if code in (cell, spelling):
        return True
    variant, wanted_variant = spelling.partition("-")[2], code.partition("-")[2]
    if variant and wanted_variant and variant != wanted_variant:
        return False
    return bool(spelling) and len(spelling) < 40 and same_language(spelling, code)


def spells(cell: str, code: str) -> bool:
    """Whether a heading has this very code, with its region or script."""
    return heading(cell).rest == code.lower().replace("_", "-")


def language_of(cell: str) -> str | None:
    """The well-known language that a heading stands for, if any."""
    spelling = heading(cell).rest
    return likely_language(spelling) if 0 < len(spelling) < 40 else None


def language_cells(header: list[str], code: str) -> list[str]:
    """The headings that fit the language best, not counting further references. More than one is ambiguous."""
    exact = [cell for cell in header if cell == code.lower()]
    if exact and not is_bookkeeping(exact[0]):
        return exact
    fitting = [cell for cell in header if heading(cell).number is None and names_language(cell, code)]
    if exact:  # id and no stand for a language only where no other column can
        fitting = [cell for cell in fitting if cell not in exact]
        has_plain_text = side_cells(header, "target") or {"text", "sentence"} & set(header)
        return fitting or ([] if has_plain_text else exact)
    return [cell for cell in fitting if spells(cell, code)] or fitting


def side_cells(header: list[str], side: str) -> list[str]:
    """The headings that name a side but no language, such as source_text. A bare 'text' is a source."""
    plain = [cell for cell in header if not heading(cell).rest and heading(cell).number is None]
    named = [cell for cell in plain if heading(cell).side == side]
    if named or side != "source":
        return named
    return [cell for cell in plain if heading(cell).says_text and not heading(cell).side and cell != "segment"]


def source_cells(header: list[str], code: str) -> list[str]:
    return language_cells(header, code) or side_cells(header, "source")


def reference_cells(header: list[str], code: str, unnamed: bool = True) -> list[str]:
    """The numbered references in the language, in order: ref1.de, de_2, and, if unnamed ones count, ref1."""

    def is_reference(cell: str) -> bool:
        side, rest, number, _ = heading(cell)
        return number is not None and (names_language(cell, code) if rest else unnamed and side == "target")

    return sorted(filter(is_reference, header), key=lambda cell: heading(cell).number or 0)


def target_cells(header: list[str], code: str) -> list[str]:
    return language_cells(header, code) or side_cells(header, "target") or reference_cells(header, code)[:1]


def is_bookkeeping(cell: str) -> bool:
    words = " ".join(word for word in words_of(cell) if not word.isdecimal())
    return cell != "id-id" and bool(_BOOKKEEPING.fullmatch(words))


def is_heading(cell: str) -> bool:
    """Whether a cell reads as a column's name, and not as an entry. 'Hi.' is an entry."""
    side, rest, _, says_text = heading(cell)
    if cell.endswith((".", "!", "?")):
        return False
    if re.fullmatch(r"[a-z]+(_[a-z\d]+)+|(col|column|field) ?\d", cell):
        return True
    return bool(language_of(cell)) if rest and not is_bookkeeping(cell) else bool(rest or side or says_text)


def found_languages(header: list[str]) -> str:
    """A sentence for an error, on what a header offers."""
    codes = [cell for cell in header if language_of(cell) or (len(cell) == 3 and not is_bookkeeping(cell))]
    codes = [cell for cell in codes if cell not in _CLIP_COLUMNS and language_code(heading(cell).rest)]
    if codes:
        return f"The languages found are {', '.join(codes)}: set source and target to match."
    return f"Its columns are {', '.join(filter(None, header[:20]))}."


def is_understood(cell: str, header: list[str]) -> bool:
    """Whether a column can be passed over without a word: another language, or bookkeeping."""
    return (cell in _CLIP_COLUMNS and "audio" in header) or is_bookkeeping(cell) or bool(language_of(cell))
