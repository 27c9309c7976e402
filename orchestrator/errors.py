"""The one exception that reaches users, and help for writing its messages."""

import difflib
import errno
from collections.abc import Iterable

DISK_IS_FULL = "The disk is full. Free some space (see `orchestrator clean`) and run the same command again."


class OrchestratorError(Exception):
    """Something the user can mend. The message names the place, the cause and the fix."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence pointing from a mistyped word to the right one."""
    choices = sorted(known)
    nested = [choice for choice in choices if choice.endswith(f".{word}")]
    nearest = nested or difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."


def explain(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_IS_FULL
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
