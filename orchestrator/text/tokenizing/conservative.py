"""The tokens of OpenNMT's tokenizer in its conservative mode, which has no wheels for new Pythons.

A word is a run of letters, numbers and underscores. It also keeps hyphens, and a full stop or a comma before a letter
or a number. Every other character is a token of its own. Combining marks stay with the character before them, even a
space, which is then escaped. OpenNMT's placeholders and features are not supported: the caller swaps their signs.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from orchestrator.text.tokenizing.unicode_classes import LETTERS_AND_NUMBERS, MARKS, SEPARATORS

JOINER = "￭"
_ESCAPE = "％"
_IGNORED = "\x00-\x1f\ufeff"
_LOOKALIKES = str.maketrans("▁￭￨％＃：", "_■│%#:")

_PIECE = re.compile(
    rf"""(?P<word>[{LETTERS_AND_NUMBERS}_]
            (?: [{LETTERS_AND_NUMBERS}{MARKS}_-]+
              | [.,][{MARKS}]*(?=[{LETTERS_AND_NUMBERS}])
              | [{_IGNORED}](?![{MARKS}]) )*)
      | (?P<marked_space>[{SEPARATORS}][{MARKS}]+)
      | (?P<space>[{SEPARATORS}])
      | (?P<sign>[^{_IGNORED}][{MARKS}]*)""",
    re.VERBOSE,
)
_IGNORED_CHARACTER = re.compile(f"[{_IGNORED}]")
_UNMARKED_SPACE = re.compile(f" (?![{MARKS}])")
_ESCAPED = re.compile(f"{_ESCAPE}(?!0000|d[89a-f])([0-9a-f]{{4}})")


@lru_cache(maxsize=2**17)  # most of a corpus is a few words, over and over
def _tokens_between_spaces(text: str) -> tuple[str, ...]:
    if text.isascii() and text.isalnum():
        return (text,)
    tokens: list[str] = []
    attached = False
    for piece in _PIECE.finditer(text):
        kind, token = piece.lastgroup, piece[0]
        if kind == "word":
            if attached:
                tokens[-1] += JOINER
            tokens.append(_IGNORED_CHARACTER.sub("", token))
        elif kind != "space":
            base = f"{_ESCAPE}{ord(token[0]):04x}" if kind == "marked_space" else token[0].translate(_LOOKALIKES)
            tokens.append((JOINER if attached else "") + base + token[1:])
        attached = kind != "space"
    return tuple(tokens)


def tokenize(line: str) -> list[str]:
    """The line's tokens. Where two had no space between them, the one that is no word carries a joiner."""
    tokens: list[str] = []
    for text in line.split(" ") if line.isascii() else _UNMARKED_SPACE.split(line):
        tokens += _tokens_between_spaces(text)
    return tokens


def detokenize(tokens: Iterable[str]) -> str:
    """Any tokens as text, also a sequence that tokenize() would never give."""
    parts = []
    attached = True
    for token in filter(None, tokens):
        if not (attached or token.startswith(JOINER)):
            parts.append(" ")
        attached = token.endswith(JOINER)
        text = token.removeprefix(JOINER).removesuffix(JOINER)
        parts.append(_ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if _ESCAPE in text else text)
    return "".join(parts)
