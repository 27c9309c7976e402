"""Tasks that ask a model one thing after another, run side by side so that the model still gets large batches."""

from collections.abc import Callable, Generator, Iterable
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from orchestrator.toolkits.decoding.line_translator import Translation

T = TypeVar("T")


class Answer(NamedTuple):
    """The model's own translations of a text."""

    candidates: list[Translation]
    was_too_long: bool
    is_cut: bool  # by the limit on the output's length


Task = Generator[list[str], list[Answer], T]  # it yields texts, and is sent their answers


def together(tasks: Iterable[Task[T]]) -> Task[list[T]]:
    """One task that does them all."""
    running, results = dict(enumerate(tasks)), dict[int, T]()
    answers: dict[int, Any] = dict.fromkeys(running)
    while True:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = running[index].send(answer)
            except StopIteration as end:
                results[index] = end.value
        if not asked:
            return [results[index] for index in running]
        given = iter((yield [text for texts in asked.values() for text in texts]))
        answers = {index: list(islice(given, len(texts))) for index, texts in asked.items()}


def finished(task: Task[T], answer: Callable[[list[str]], list[Answer]]) -> T:
    try:
        texts = next(task)
        while True:
            texts = task.send(answer(texts))
    except StopIteration as end:
        result: T = end.value
        return result
