"""Answers that cost money. They lie outside any step, so that no failure, upgrade or cleaning loses them."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from orchestrator.engine.store import Store
from orchestrator.files import locked, read_versioned, write_json

FORMAT = 1


class AnswerLog:
    """The answers to one question about many lines. A row has a line, a tab and the answer, both as JSON."""

    def __init__(self, store: Store, question: dict[str, Any]) -> None:
        self.name = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()[:16]
        self._folder, self._question = store.answers / self.name, question
        self._file, self._about = self._folder / "answers.txt", self._folder / "question.json"
        self.rows = 0  # as of the last look

    def find(self, lines: Iterable[str]) -> dict[str, Any]:
        """The newest answer for each of these lines that has one. Only they are held in memory."""
        read_versioned(self._about, FORMAT)
        wanted, found, self.rows = {json.dumps(line).encode(): line for line in lines}, {}, 0
        with suppress(FileNotFoundError), self._file.open("rb") as file:
            for row in file:
                self.rows += 1
                line, _, answer = row.partition(b"\t")
                if line in wanted:
                    with suppress(ValueError):  # a kill has cut the row short
                        found[wanted[line]] = json.loads(answer)
        return found

    @contextmanager
    def adding(self) -> Iterator[Callable[[str, Any], None]]:
        """Yields a function by which any thread adds an answer. Other steps wait, so that no two ask for one line."""
        with locked(self._folder / ".lock"), self._file.open("a+b") as file:
            if not self._about.exists():
                write_json(self._about, {"format": FORMAT} | self._question)
            if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                file.write(b"\n")
            turn = threading.Lock()

            def add(line: str, answer: Any) -> None:
                with turn:
                    file.write(f"{json.dumps(line)}\t{json.dumps(answer)}\n".encode())
                    file.flush()
                    self.rows += 1
                os.fsync(file.fileno())

            yield add
