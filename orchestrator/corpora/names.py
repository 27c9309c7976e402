"""Name pairs: a folder of LANG.tsv, one wide table such as Irvine's, or Merhav and Ash's files."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.parallel import ENGLISH
from orchestrator.corpora.tables import Table, open_table
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.text.lines import clean, raw_lines

_CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,12})*")
_LANGUAGE_FILE = re.compile(rf"({_CODE.pattern})\.[tc]sv(\.gz)?", re.I)
_MERHAV_LANGUAGES = {"ru": "russian", "ar": "arabic", "he": "hebrew", "ko": "korean"}
_MERHAV_PARTS = {"train": 64, "dev": 16, "test": 20}
_LAYOUT = "Expected two columns, the name then its English form, or a header of language codes with 'en'."


def _language_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if (named := _LANGUAGE_FILE.fullmatch(path.name)) and found.setdefault(named[1].lower(), path) != path:
            raise OrchestratorError(f"{found[named[1].lower()]} and {path} hold the same language. Keep one.")
    return found


def _merhav_file(folder: Path, language: str, part: str) -> Path | None:
    name = f"wd_{_MERHAV_LANGUAGES.get(language)}_{_MERHAV_PARTS[part]}"
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def has_own_splits(path: Path) -> bool:
    return any(_merhav_file(path, language, "train") for language in _MERHAV_LANGUAGES)


def _language_name(code: str) -> str:
    import pycountry

    return getattr(pycountry.languages.get(alpha_2=code), "name", code).lower()


def _open(path: Path, language: str | None) -> Table:
    def is_header(cells: list[str]) -> bool:
        others = [cell for cell in cells if cell not in (*ENGLISH, "target")]
        if len(others) == len(cells):
            return False
        known = (language, "source", "name", _language_name(language)) if language else ()
        # Beside 'English', which is also a surname, a short word such as 'Ian' is no language code.
        return any(cell in known or ("en" in cells and _CODE.fullmatch(cell)) for cell in others)

    return open_table(path, is_header)


def languages_in(path: Path) -> list[str]:
    if path.is_dir():
        held = list(_language_files(path)) or [code for code in _MERHAV_LANGUAGES if _merhav_file(path, code, "train")]
    elif header := _open(path, None).header:
        for cell in header:
            if "/" in cell or ".." in cell:
                raise OrchestratorError(f"{path}: the column '{cell}' is no language code. Rename or remove it.")
        held = [cell for cell in header if _CODE.fullmatch(cell) and cell != "en"]
    else:
        held = [named[1].lower()] if (named := _LANGUAGE_FILE.fullmatch(path.name)) else []
    if not held:
        raise OrchestratorError(
            f"{path}: no names found. Expected a folder of files such as ru.tsv (name TAB English), or one "
            "table whose header is language codes, with 'en' among them."
        )
    return held


def find_files(path: Path, language: str, part: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = _language_files(path).get(language) or _merhav_file(path, language, part)
    if not found:
        raise OrchestratorError(f"{path} has no {part} names for '{language}'. {suggest(language, languages_in(path))}")
    return [found]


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


def read_pairs(path: Path, language: str) -> list[Pair]:
    if path.name.startswith("wd_") and not _LANGUAGE_FILE.fullmatch(path.name):
        return list(_merhav_pairs(path))
    table = _open(path, language)
    source, english = (0, 1)
    if table.header:
        found = table.column(language, "source", _language_name(language))
        if found is None and len(table.header) == 2:
            found = table.column("name")
        if found is None:
            raise OrchestratorError(f"{path} has no column '{language}'. {suggest(language, table.header)}")
        source, english = found, table.column(*ENGLISH, "target") or 0
    pairs = [Pair(row[source], row[english]) for _, row in table.rows(_LAYOUT)]
    if len(table.header or ()) > 2:  # a wide table leaves the cell empty where a language lacks the name
        pairs = [pair for pair in pairs if pair.source]
    sources, targets = ("".join(pair[side] for pair in pairs[:500]) for side in (0, 1))
    if _is_latin(sources) and targets and not _is_latin(targets):
        raise OrchestratorError(
            f"{path}: the columns look swapped, as the English one is not in Latin letters. {_LAYOUT}"
        )
    return pairs
