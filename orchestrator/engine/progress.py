"""Shows running steps: a live table on a terminal, plain lines elsewhere."""

import logging
import sys
import time
from typing import Any

from orchestrator.engine.step import Step
from orchestrator.engine.store import Store
from orchestrator.messages import duration, log

_PLAIN_SECONDS = 30.0
_LIVE_SECONDS = 0.5


def describe(progress: dict[str, Any]) -> str:
    parts = []
    if "total" in progress:
        parts.append(f"step {progress['done']:,}/{progress['total']:,}")
    if progress.get("accuracy") is not None:
        parts.append(f"accuracy {progress['accuracy']:.1f}%")
    if progress.get("seconds_left") is not None:
        parts.append(f"{duration(progress['seconds_left'])} left")
    return ", ".join(parts)


class ProgressView:
    def __init__(self, store: Store, total: int) -> None:
        self._store, self._total, self._ended = store, total, 0
        self.running: dict[Step, float] = {}
        self.said: set[str] = set()  # a warning that several steps give alike is printed once
        self._shown = time.monotonic()
        self._live: Any = None
        if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
            self._live.start()

    def started(self, step: Step, elsewhere: bool) -> None:
        self.running[step] = time.monotonic()
        if elsewhere:
            log.info(f"{step.label}: {step.kind} belongs to another run; waiting for it")
        elif step.stage == "train" and not self._live:
            log.info(f"{step.label}: {step.kind} started")

    def ended(self, step: Step, failure: str | None) -> None:
        self._ended += 1
        took = duration(time.monotonic() - self.running.pop(step))
        folder = self._store.step(step.key)
        if failure:
            log.error(f"{step.label}: {step.kind} failed. {failure}\n  Log: {folder.log}")
            return
        if step.stage in ("train", "decode") or not self._live:
            log.info(f"[{self._ended}/{self._total}] {step.label}: {step.kind} done in {took}")
        result = folder.result()
        for note in result.get("notes", []):
            log.info(f"{step.label}: {note}")
        for warning in result.get("warnings", []):
            if warning not in self.said:
                self.said.add(warning)
                log.warning(f"{step.label}: {warning}")

    def skipped(self, step: Step) -> None:
        self._total -= 1

    def tick(self) -> None:
        if time.monotonic() - self._shown < (_LIVE_SECONDS if self._live else _PLAIN_SECONDS):
            return
        self._shown = time.monotonic()
        states = [(step, self._store.step(step.key).progress()) for step in self.running]
        if self._live:
            self._live.update(self._table(states), refresh=True)
            return
        for step, progress in states:
            if text := describe(progress):
                log.info(f"{step.label}: {text}")

    def _table(self, states: list[tuple[Step, dict[str, Any]]]) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 2))
        for step, progress in states:
            bar = ProgressBar(total=progress.get("total"), completed=progress.get("done", 0), width=12)
            table.add_row(Text(step.label), step.kind, bar, describe(progress))
        table.add_row("all", "", ProgressBar(self._total, self._ended, width=12), f"{self._ended}/{self._total} done")
        return table

    def close(self) -> None:
        if self._live:
            self._live.stop()
