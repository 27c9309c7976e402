"""Name pairs: a folder of LANG.tsv, one table, wide like Irvine's or long, or Merhav and Ash's files.

`language` is the side that ranges, and `fixed` the side that all languages share.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.formats import columns
from orchestrator.corpora.formats.tables import TABLE_SUFFIXES, DataTable, open_table
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.text.direction import DEFAULT_NAME_LANGUAGE
from orchestrator.text.languages import language_code, language_name, same_language
from orchestrator.text.lines import clean, raw_lines
from orchestrator.text.packed import PACKED_SUFFIXES

_CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,12})*")
_SUFFIXES = [suffix for suffix in TABLE_SUFFIXES if suffix != ".json"]  # a folder's log.json is no language
_LANGUAGE_FILE = re.compile(
    rf"({_CODE.pattern})({'|'.join(map(re.escape, _SUFFIXES))})({'|'.join(map(re.escape, PACKED_SUFFIXES))})?", re.I
)
_MERHAV_LANGUAGES = {"ru": "russian", "ar": "arabic", "he": "hebrew", "ko": "korean", "ja": "katakana"}
_MERHAV_PARTS = {"train": 64, "dev": 16, "test": 20}
_LANGUAGE_HEADING = re.compile(r"(source[ _])?lang(uage)?([ _]?(code|id))?|locale")
_NATIVE_HEADING = re.compile(r"(native|local)([ _]name)?")
_LATIN_HEADING = re.compile(r"(name[ _])?(latin|roman(i[sz](ed|ation))?|transliterat(ed|ion))([ _]name)?")
_NOT_A_NAME = re.compile(r"[\d/_@]")


def _layout(fixed: str) -> str:
    return (
        f"Expected two columns, the name then its {language_name(fixed)} form, or a header of language codes "
        f"with '{fixed}'."
    )


def _file_language(path: Path) -> str | None:
    named = _LANGUAGE_FILE.fullmatch(path.name)
    return named[1].lower() if named else None


def _language_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if (language := _file_language(path)) and found.setdefault(language, path) != path:
            raise OrchestratorError(f"{found[language]} and {path} hold the same language. Keep one.")
    return found


def _merhav_file(folder: Path, language: str, part: str) -> Path | None:
    name = f"wd_{_MERHAV_LANGUAGES.get(language)}_{_MERHAV_PARTS[part]}"
    return next((path for packed in ("", *PACKED_SUFFIXES) if (path := folder / f"{name}{packed}").is_file()), None)


def has_own_splits(path: Path) -> bool:
    return any(_merhav_file(path, language, "train") for language in _MERHAV_LANGUAGES)


def _fixed_cells(header: list[str], fixed: str) -> list[str]:
    return columns.language_cells(header, fixed) or columns.side_cells(header, "target")


def _long_cells(header: list[str], fixed: str) -> list[str]:
    """The headings of the language, the name and its fixed form, if each row says which language it is in."""
    languages = [cell for cell in header if _LANGUAGE_HEADING.fullmatch(cell)]
    shared = _fixed_cells(header, fixed) or [cell for cell in header if _LATIN_HEADING.fullmatch(cell)]
    own = columns.side_cells(header, "source") or [cell for cell in header if _NATIVE_HEADING.fullmatch(cell)]
    return [*languages, *own, *shared] if len(languages) == len(own) == len(shared) == 1 else []


def _long_rows(table: DataTable, fixed: str, warnings: list[str]) -> Iterator[tuple[str, Pair]]:
    """Each pair with the code of its language."""
    used = [table.header.index(cell) for cell in _long_cells(table.header, fixed)]
    warnings += table.unused_warnings(used)
    for number, row in table.rows("Expected the language, the name and its other form.", used):
        written, *sides = (row[index] for index in used)
        if not (code := written.lower() if _CODE.fullmatch(written.lower()) else language_code(written)):
            raise table.error(f"'{written}' is no language. Give a code, such as ru.", number)
        yield code, Pair(*sides)


def _open(path: Path, language: str | None, fixed: str) -> DataTable:
    def is_header(cells: list[str]) -> bool:
        if _long_cells(cells, fixed):
            return True
        shared = _fixed_cells(cells, fixed)
        others = [cell for cell in cells if cell and cell not in shared]
        if not shared:
            return False
        # Beside 'English', which is also a surname, a short word such as 'Ian' is no language code.
        if fixed.lower() in shared and any(map(_CODE.fullmatch, others)):
            return True
        if language is None:
            return any(map(columns.language_of, others))
        return bool(columns.source_cells(others, language))

    def is_other_header(cells: list[str]) -> bool:
        # Short names such as Li and Su are language codes too, but then both cells are the same.
        named = set(filter(None, cells))
        return len(named) > 1 and all(map(columns.is_heading, named))

    codes = [language, fixed] if language else [fixed]
    table = open_table(path, is_header, codes)
    return table if table.header else open_table(path, is_other_header, codes, first_only=True)


def _holds_names(values: list[tuple[str, str]]) -> bool:
    """Judged by a column's cells, each with the fixed language's cell beside it: not numbers, addresses or labels."""
    cells, persons = [cell for cell, _ in values], {person for _, person in values}
    return 2 * sum(bool(_NOT_A_NAME.search(cell)) for cell in cells) <= len(cells) and not (
        cells and len(set(cells)) <= min(len(persons) // 5, 10)
    )


def _language_columns(table: DataTable, fixed: str) -> dict[int, str]:
    """The code of each column that holds names in another language than the fixed one."""
    shared = table.language_column(_fixed_cells(table.header, fixed), fixed)
    start = [list(map(clean, row)) for _, row in islice(table.rows(_layout(fixed), []), 1000)]
    found = {}
    for index, cell in enumerate(table.header):
        # id and no are also Indonesian and Norwegian, so their cells decide.
        is_code = _CODE.fullmatch(cell) and (cell in ("id", "no") or not columns.is_bookkeeping(cell))
        plain = columns.heading(cell).side is None and not columns.heading(cell).says_text
        code = cell if is_code and plain else None if columns.is_bookkeeping(cell) else columns.language_of(cell)
        if code and index != shared and _holds_names([(row[index], row[shared]) for row in start if row[index]]):
            found[index] = code
    return found


def languages_in(path: Path, fixed: str) -> list[str]:
    """The languages whose names the folder or table pairs with those in `fixed`."""
    if path.is_dir():
        held = list(_language_files(path))
        if not held:
            held = [code for code in _MERHAV_LANGUAGES if _merhav_file(path, code, "train")]
            if held and fixed not in (*held, DEFAULT_NAME_LANGUAGE):
                raise OrchestratorError(
                    f"{path} has no names in '{fixed}'. It pairs '{DEFAULT_NAME_LANGUAGE}' with {', '.join(held)}."
                )
    elif _long_cells((table := _open(path, None, fixed)).header, fixed):
        held = list(dict.fromkeys(code for code, _ in _long_rows(table, fixed, []) if code != fixed))
    else:
        for cell in table.header:
            if "/" in cell or ".." in cell:
                raise OrchestratorError(f"{path}: the column '{cell}' is no language code. Rename or remove it.")
        named = _language_columns(table, fixed).values() if table.header else []
        held = list(dict.fromkeys(named) or filter(None, [_file_language(path)]))
    if not held:
        raise OrchestratorError(
            f"{path}: no names found. Expected a folder of files such as ru.tsv (name TAB {language_name(fixed)}), "
            f"or one table whose header is language codes, with '{fixed}' among them."
        )
    if fixed in held and fixed != DEFAULT_NAME_LANGUAGE:  # the file of the fixed language itself, read the other way
        return [DEFAULT_NAME_LANGUAGE]
    return held


def find_files(path: Path, language: str, part: str, fixed: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = _language_files(path)
    for code in (language, fixed) if language == DEFAULT_NAME_LANGUAGE else (language,):
        if found := files.get(code) or _merhav_file(path, code, part):
            return [found]
    raise OrchestratorError(
        f"{path} has no {part} names for '{language}'. {suggest(language, languages_in(path, fixed))}"
    )


def _merhav_pairs(path: Path) -> Iterator[Pair]:
    for number, line in enumerate(raw_lines(path), 1):
        cells = [clean(cell) for cell in line.split("\t")]
        if any(cells):
            if len(cells) < 2:
                raise OrchestratorError(f"{path}, line {number}: expected English TAB spaced letters TAB count.")
            yield Pair(clean(cells[1].replace(" ", "")), cells[0])


def _is_latin(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return 2 * sum(unicodedata.name(letter, "").startswith("LATIN") for letter in letters) > len(letters)


def read_pairs(path: Path, language: str, fixed: str, warnings: list[str]) -> list[Pair]:
    """The file's pairs, with `language` as their source. warnings grows by what was passed over."""
    is_merhav = path.name.startswith("wd_") and not _file_language(path)
    if language == DEFAULT_NAME_LANGUAGE != fixed and (is_merhav or _file_language(path) == fixed):
        return [pair.reversed() for pair in read_pairs(path, fixed, language, warnings)]
    if is_merhav:
        return list(_merhav_pairs(path))
    table = _open(path, language, fixed)
    if _long_cells(table.header, fixed):
        return [pair for code, pair in _long_rows(table, fixed, warnings) if code == language.lower()]
    ranging, shared = (0, 1)
    if table.header:
        shared_cells = _fixed_cells(table.header, fixed)
        others = [cell for cell in table.header if cell not in shared_cells]
        ranging = table.language_column(columns.source_cells(others, language), language)
        shared = table.language_column(shared_cells, fixed)
        warnings += table.unused_warnings([ranging, shared, *_language_columns(table, fixed)])
    pairs = [Pair(row[ranging], row[shared]) for _, row in table.rows(_layout(fixed), [ranging, shared])]
    if len(table.header) > 2:  # a wide table leaves the cell empty where a language lacks the name
        pairs = [pair for pair in pairs if pair.source]
    # Only the default language is known to be written in Latin letters.
    sides = ["".join(pair[side] for pair in pairs[:500]) for side in (0, 1)]
    for code, (own, other) in ((language, sides), (fixed, sides[::-1])):
        if same_language(code, DEFAULT_NAME_LANGUAGE) and own and not _is_latin(own) and _is_latin(other):
            raise OrchestratorError(
                f"{path}: the columns look swapped, as the {language_name(code)} one is not in Latin letters. "
                f"{_layout(fixed)}"
            )
    return pairs
