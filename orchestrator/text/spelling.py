"""Finds the punctuation that two texts in one language write differently, and replaces it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

import regex

# Marks that stand for one another. Any other mark can differ only in the spaces around it.
_LOOK_ALIKES = {mark: family[0] for family in ("'’ʼ‘´`", "-‐‑") for mark in family}
_LETTER = r"[[\p{L}\p{M}]--[ʼ]]"
# Only between letters, since a line's ends hide the spaces, and numbers have rules of their own.
_MARK = regex.compile(rf"(?V1)(?<={_LETTER}) ?[\p{{P}}ʼ´`] ?(?={_LETTER})")
_FEWEST_SIGHTINGS = 20
_USUAL, _NOTICEABLE = 0.9, 0.25  # shares of a mark's occurrences


def _forms(lines: Iterable[str]) -> dict[str, Counter[str]]:
    """How often each mark is written in each way, with the spaces around it."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        for form in _MARK.findall(line):
            forms[_LOOK_ALIKES.get(form.strip(), form.strip())][form] += 1
    return forms


def _shortest(old: str, new: str) -> tuple[str, str]:
    """Without the spaces that both have, a replacement also works at the ends of a line."""
    if old[-1] == new[-1] == " ":
        old, new = old[:-1], new[:-1]
    return (old[1:], new[1:]) if old[0] == new[0] == " " else (old, new)


def differences(text: Iterable[str], model: Iterable[str]) -> dict[str, str]:
    """The replacements that make `text` write its marks as `model` nearly always does."""
    found, own = dict[str, str](), _forms(text)
    for mark, wanted in _forms(model).items():
        ((usual, times),) = wanted.most_common(1)
        if times >= max(_FEWEST_SIGHTINGS, _USUAL * wanted.total()):
            often = max(_FEWEST_SIGHTINGS, _NOTICEABLE * own[mark].total())
            found |= dict(_shortest(form, usual) for form, seen in own[mark].items() if form != usual and seen >= often)
    # One that holds its own old text would also change what is already right.
    return {old: new for old, new in found.items() if old not in new}


def replacer(replacements: Mapping[str, str]) -> Callable[[str], str]:
    """Makes all replacements in one pass, so that none changes another's result. The longest match wins."""
    if not replacements:
        return str
    pattern = re.compile("|".join(map(re.escape, sorted(replacements, key=len, reverse=True))))
    return lambda line: " ".join(pattern.sub(lambda match: replacements[match[0]], line).split())
