"""Levenshtein distance, from editdistance where it has a wheel and the text is short, and otherwise from RapidFuzz."""

from collections.abc import Hashable, Sequence

try:
    from editdistance import eval as _distance
except ImportError:
    from rapidfuzz.distance.Levenshtein import distance as _distance

_LONGEST_QUICK = 640  # beyond it, editdistance fills the whole table cell by cell


def edit_distance(a: Sequence[Hashable], b: Sequence[Hashable]) -> int:
    """The fewest insertions, deletions and substitutions that turn a into b: two strings, or two lists of words."""
    if max(len(a), len(b)) > _LONGEST_QUICK:
        from rapidfuzz.distance.Levenshtein import distance

        return distance(a, b)
    return _distance(a, b)
