"""Starts each step once its inputs are done, and lets independent steps outlive a failure."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from orchestrator.engine.ledger import Ledger
from orchestrator.engine.step import Step, with_inputs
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

    def skipped(self, step: Step) -> None:
        """The step's inputs were made again with the same content, or it was put off."""

    def tick(self) -> None: ...


def _checks_of_given_data(steps: list[Step]) -> set[str]:
    """The keys of the prepare steps that depend on no training or decoding."""
    given: set[str] = set()
    for step in with_inputs(steps):
        if step.stage == "prepare" and all(source.key in given for source in step.inputs.values()):
            given.add(step.key)
    return given & {step.key for step in steps}


class Scheduler:
    def __init__(
        self,
        store: Store,
        steps: list[Step],
        executor: Executor,
        observer: Observer,
        ledger: Ledger | None = None,
        should_replan: Callable[[Step], bool] = lambda step: False,
    ) -> None:
        """steps are those that are not current, inputs first.

        A step for which should_replan is true, once its inputs are done, is left in `put_off` for the caller.
        """
        self._ledger, self._should_replan = ledger or Ledger(store), should_replan
        self._store, self._executor, self._observer = store, executor, observer
        # Work on the longest remaining path goes first.
        path_cost = {step.key: step.cost for step in steps}
        for step in reversed(steps):
            for source in step.inputs.values():
                if source.key in path_cost:
                    path_cost[source.key] = max(path_cost[source.key], source.cost + path_cost[step.key])
        self._waiting = sorted(steps, key=lambda step: -path_cost[step.key])
        self._unfinished = {step.key for step in steps}
        self._unprepared = _checks_of_given_data(steps)
        self._ours: list[Step] = []
        self._elsewhere: list[Step] = []
        self._opened: set[Step] = set()
        self.put_off: list[Step] = []
        self.failures: dict[Step, str] = {}

    @property
    def found_bad_data(self) -> bool:
        return any(step.key in self._unprepared for step in self.failures)

    def _is_ready(self, step: Step) -> bool:
        # All data is checked before anything trains: bad input must not cost a day.
        if step.stage != "prepare" and self._unprepared:
            return False
        return not any(source.key in self._unfinished for source in step.inputs.values())

    def _finish(self, step: Step) -> None:
        self._unfinished.remove(step.key)
        self._unprepared.discard(step.key)

    def _pass_over(self, step: Step) -> bool:
        """Decide again, now that the inputs are done. Returns whether there is nothing to start."""
        if self._ledger.judge_again(step).is_current:
            self._finish(step)
        elif self._should_replan(step):
            self.put_off.append(step)
        else:
            return False
        self._waiting.remove(step)
        self._observer.skipped(step)
        return True

    def _open(self, step: Step) -> bool:
        """Returns whether the step's folder is ours to start a worker in."""
        folder = self._store.step(step.key)
        if folder.is_running():
            return False
        if step in self._opened:
            return not folder.is_done()
        self._opened.add(step)
        return self._ledger.reopen(step)

    def _end(self, step: Step, failure: str | None) -> None:
        if failure is None and not (verdict := self._ledger.judge_again(step)).is_current:
            failure = f"It finished, but {verdict.detail or 'left no result'}. Run the same command again."
        if failure is None:
            self._finish(step)
        else:
            self.failures[step] = failure
        self._observer.ended(step, failure)

    def _start_ready(self) -> bool:
        """Returns whether any step is ready but has to wait for room."""
        crowded, before = False, len(self._unfinished)
        for step in [step for step in self._waiting if self._is_ready(step)]:
            if step not in self._opened and self._pass_over(step):
                continue
            if self._executor.is_active(step):
                self._ours.append(step)
            elif not self._open(step):
                self._elsewhere.append(step)
            elif self._executor.start(step):
                self._ours.append(step)
            else:
                crowded = True
                continue
            self._waiting.remove(step)
            self._observer.started(step, elsewhere=step in self._elsewhere)
        return self._start_ready() if len(self._unfinished) < before else crowded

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
                self._opened.discard(step)
                if self._ledger.judge_again(step).is_current:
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
