"""Collects items in the order in which they come, since results and reports follow the order of their recipe."""

from collections.abc import Iterable
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups
