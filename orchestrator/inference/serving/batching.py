"""Joins what several threads ask of the models at about the same time into one batch."""

import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from queue import Empty, SimpleQueue

from orchestrator.inference.safeguards.rounds import Answer
from orchestrator.inference.safeguards.translator import Safeguarded

_WAIT = 0.1  # for the clients of the last batch to ask again, as a share of the time that it took
_SHORTEST_WAIT, _LONGEST_WAIT = 0.005, 0.25  # seconds
_TEXTS_AT_ONCE = 64  # of one request, so that a long one holds up nobody for long
_MOST_BATCHES_MISSED = 2


@dataclass(eq=False)
class _WaitingTexts:
    translator: Safeguarded
    n_best: int
    texts: list[str]  # the longest is last
    reply: Future[list[Answer]] = field(default_factory=Future)
    batches_missed: int = 0

    @property
    def longest(self) -> int:
        return len(self.texts[-1])


def _next_batch(waiting: list[_WaitingTexts]) -> list[_WaitingTexts]:
    """A batch takes as many steps as its longest text, so an unusually long one waits a little for others like it."""
    oldest = waiting[0]
    alike = [each for each in waiting if each.translator is oldest.translator and each.n_best == oldest.n_best]
    alike.sort(key=lambda each: each.longest)
    totals = list(accumulate(sum(map(len, each.texts)) for each in alike))
    due = max((index for index, each in enumerate(alike) if each.batches_missed >= _MOST_BATCHES_MISSED), default=0)
    return alike[: 1 + max(range(due, len(alike)), key=lambda index: totals[index] / alike[index].longest)]


class Batcher:
    def __init__(self) -> None:
        self._queue: SimpleQueue[_WaitingTexts] = SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def answers(self, translator: Safeguarded, n_best: int, texts: list[str]) -> list[Answer]:
        distinct, found = sorted(set(texts), key=len), dict[str, Answer]()
        for start in range(0, len(distinct), _TEXTS_AT_ONCE):
            question = _WaitingTexts(translator, n_best, distinct[start : start + _TEXTS_AT_ONCE])
            self._queue.put(question)
            found |= zip(question.texts, question.reply.result(), strict=True)
        return [found[text] for text in texts]

    def _gather(self, waiting: list[_WaitingTexts], expected: int, seconds: float) -> None:
        if not waiting:
            waiting.append(self._queue.get())
        deadline = time.monotonic() + seconds
        with suppress(Empty):
            while len(waiting) < expected or not self._queue.empty():
                waiting.append(self._queue.get(timeout=max(0, deadline - time.monotonic())))

    def _work(self) -> None:
        """It waits for as many clients as there were last time, so one that is alone is not kept waiting."""
        waiting, clients, seconds = list[_WaitingTexts](), 1, 0.0
        while True:
            self._gather(waiting, clients, min(max(_WAIT * seconds, _SHORTEST_WAIT), _LONGEST_WAIT))
            batch, started = _next_batch(waiting), time.monotonic()
            try:
                found = batch[0].translator.answers(batch[0].n_best, [text for each in batch for text in each.texts])
            except Exception as error:  # each client hears of it, and the server goes on
                for question in batch:
                    question.reply.set_exception(error)
            else:
                clients, seconds, answers = len(waiting) + self._queue.qsize(), time.monotonic() - started, iter(found)
                for question in batch:
                    question.reply.set_result([next(answers) for _ in question.texts])
            waiting = [each for each in waiting if not each.reply.done()]
            for question in waiting:
                question.batches_missed += 1
