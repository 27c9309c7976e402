"""Takes this machine's folders, which often hold the user's name, out of what is made to be shared."""

import re
from pathlib import Path
from typing import Any

_BEFORE, _AFTER = r"(?<![^\s='\"`(\[,:])", r"(?![^\s/'\"`)\],:])"
_WORD = r"[^\s/'\"`,:;=()\[\]]+"
_FOLDER = rf"{_WORD}(?: (?!-){_WORD}){{0,4}}"  # its name may have spaces
_ABSOLUTE = re.compile(rf"{_BEFORE}/(?:{_FOLDER}/)+({_WORD})")
_HOME = re.compile(rf"{_BEFORE}/(?:home|Users)/(?:{_FOLDER}(?=/)|{_WORD})")


def _shortened(text: str) -> str:
    if not re.search(f"{_BEFORE}/", text):
        return text
    here, home = Path.cwd(), Path.home()
    if here not in home.parents:
        text = re.sub(rf"{_BEFORE}{re.escape(str(here))}/(?=\S)", "", text)
        text = re.sub(rf"{_BEFORE}{re.escape(str(here))}{_AFTER}", ".", text)
    text = re.sub(rf"{_BEFORE}{re.escape(str(home))}{_AFTER}", "~", text)
    return _ABSOLUTE.sub(r"…/\1", _HOME.sub("~", text))


def without_local_paths(value: Any) -> Any:
    """A text or JSON's content, in which no path is absolute.

    A path becomes relative to the current folder, or else starts with ~, or else keeps its last name alone.
    """
    if isinstance(value, dict):
        return {without_local_paths(key): without_local_paths(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(without_local_paths, value))
    return _shortened(value) if isinstance(value, str) else value
