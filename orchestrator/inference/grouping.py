"""Cuts a stream into runs, such as paragraphs or passages, where the next cut depends on the run so far."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def runs(items: Iterable[T], ends_before: Callable[[list[T], T], bool]) -> Iterator[list[T]]:
    """`ends_before` is asked once about each item but the first, with the run that it would join."""
    run: list[T] = []
    for item in items:
        if run and ends_before(run, item):
            yield run
            run = []
        run.append(item)
    if run:
        yield run
