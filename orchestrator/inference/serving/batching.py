"""Joins what several threads ask of the models at about the same time into one batch."""

import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

from orchestrator.inference.safeguards.rounds import Answer
from orchestrator.inference.safeguards.translator import Safeguarded

_LONGEST_WAIT = 0.03  # seconds, for the clients of the last batch to ask again
_TEXTS_AT_ONCE = 64  # of one request, so that a long one holds up nobody for long


class _Question(NamedTuple):
    translator: Safeguarded
    n_best: int
    texts: list[str]
    reply: Future[list[Answer]]


class Batcher:
    def __init__(self) -> None:
        self._queue: SimpleQueue[_Question] = SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def answers(self, translator: Safeguarded, n_best: int, texts: list[str]) -> list[Answer]:
        distinct, found = sorted(set(texts), key=len), dict[str, Answer]()
        for start in range(0, len(distinct), _TEXTS_AT_ONCE):
            question = _Question(translator, n_best, distinct[start : start + _TEXTS_AT_ONCE], Future())
            self._queue.put(question)
            found |= zip(question.texts, question.reply.result(), strict=True)
        return [found[text] for text in texts]

    def _gathered(self, expected: int) -> list[_Question]:
        """A client that is alone is not kept waiting."""
        questions, deadline = [self._queue.get()], time.monotonic() + _LONGEST_WAIT
        with suppress(Empty):
            while len(questions) < expected or not self._queue.empty():
                questions.append(self._queue.get(timeout=max(0, deadline - time.monotonic())))
        return questions

    def _work(self) -> None:
        clients = 1
        while True:
            questions, batches = self._gathered(clients), defaultdict(list)
            for question in questions:
                batches[id(question.translator), question.n_best].append(question)
            for batch in batches.values():
                try:
                    answers = batch[0].translator.answers(batch[0].n_best, [t for each in batch for t in each.texts])
                except Exception as error:  # each client hears of it, and the server goes on
                    for question in batch:
                        question.reply.set_exception(error)
                    continue
                clients, remaining = len(questions) + self._queue.qsize(), iter(answers)
                for question in batch:
                    question.reply.set_result([next(remaining) for _ in question.texts])
