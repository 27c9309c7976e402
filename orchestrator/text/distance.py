"""Levenshtein distance, from editdistance where it has a wheel and from RapidFuzz elsewhere."""

from collections.abc import Hashable, Sequence

try:
    from editdistance import eval as _distance
except ImportError:
    from rapidfuzz.distance.Levenshtein import distance as _distance


def edit_distance(a: Sequence[Hashable], b: Sequence[Hashable]) -> int:
    """The fewest insertions, deletions and substitutions that turn a into b: two strings, or two lists of words."""
    return _distance(a, b)
