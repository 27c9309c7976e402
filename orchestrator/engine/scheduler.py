"""Starts each step once its inputs are done, and lets independent steps outlive a failure."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from orchestrator.engine.step import Step
from orchestrator.engine.store import Store

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Outcome:
    failure: str | None = None
    again: bool = False  # interrupted through no fault of its own


class Executor(Protocol):
    def is_active(self, step: Step) -> bool:
        """Whether an earlier driver left the step with this executor."""

    def start(self, step: Step) -> bool:
        """Start the step if there is room."""

    def poll(self, step: Step) -> Outcome | None: ...

    def close(self) -> None: ...


class Observer(Protocol):
    def started(self, step: Step, elsewhere: bool) -> None: ...

    def ended(self, step: Step, failure: str | None) -> None: ...

    def tick(self) -> None: ...


class Scheduler:
    def __init__(self, store: Store, steps: list[Step], executor: Executor, observer: Observer) -> None:
        """steps are those not yet done, inputs first."""
        self._store, self._executor, self._observer = store, executor, observer
        # Work on the longest remaining path goes first.
        path_cost = {step.key: step.cost for step in steps}
        for step in reversed(steps):
            for source in step.inputs.values():
                if source.key in path_cost:
                    path_cost[source.key] = max(path_cost[source.key], source.cost + path_cost[step.key])
        self._waiting = sorted(steps, key=lambda step: -path_cost[step.key])
        self._unfinished = {step.key for step in steps}
        self._unprepared = {step.key for step in steps if step.stage == "prepare"}
        self._ours: list[Step] = []
        self._elsewhere: list[Step] = []
        self.failures: dict[Step, str] = {}

    def _is_ready(self, step: Step) -> bool:
        # All data is checked before anything trains: bad input must not cost a day.
        if step.stage != "prepare" and self._unprepared:
            return False
        return not any(source.key in self._unfinished for source in step.inputs.values())

    def _end(self, step: Step, failure: str | None) -> None:
        if failure is None:
            self._unfinished.remove(step.key)
            self._unprepared.discard(step.key)
        else:
            self.failures[step] = failure
        self._observer.ended(step, failure)

    def _start_ready(self) -> bool:
        """Returns whether any step is ready but has to wait for room."""
        crowded = False
        for step in [step for step in self._waiting if self._is_ready(step)]:
            folder = self._store.step(step.key)
            if self._executor.is_active(step):
                self._ours.append(step)
            elif folder.is_running() or folder.is_done():
                self._elsewhere.append(step)
            elif self._executor.start(step):
                self._ours.append(step)
            else:
                crowded = True
                continue
            self._waiting.remove(step)
            self._observer.started(step, elsewhere=step in self._elsewhere)
        return crowded

    def _collect(self) -> bool:
        """Returns whether any step ended."""
        before = len(self._ours) + len(self._elsewhere)
        for step in list(self._ours):
            if outcome := self._executor.poll(step):
                self._ours.remove(step)
                if outcome.again:
                    self._waiting.insert(0, step)
                else:
                    self._end(step, outcome.failure)
        for step in list(self._elsewhere):
            folder = self._store.step(step.key)
            if not folder.is_running():
                self._elsewhere.remove(step)
                if folder.is_done():
                    self._end(step, None)
                else:
                    self._waiting.insert(0, step)
        return len(self._ours) + len(self._elsewhere) < before

    def run(self, should_stop: Callable[[], bool]) -> None:
        try:
            changed, crowded, looked = True, False, 0.0
            while not should_stop():
                # Room can also come from another driver's jobs leaving the queue.
                if changed or (crowded and time.monotonic() - looked > 2):
                    crowded, looked = self._start_ready(), time.monotonic()
                if not (self._ours or self._elsewhere or crowded):
                    return
                self._observer.tick()
                changed = self._collect()
                if not changed:
                    time.sleep(_POLL_SECONDS)
        finally:
            self._executor.close()
