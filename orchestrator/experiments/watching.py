"""What a run says while it works: how long a CPU will take, and which models it replaces."""

import time
from collections.abc import Callable

from orchestrator.engine.progress import ProgressView
from orchestrator.engine.reasons import Reasons
from orchestrator.engine.step import Step
from orchestrator.engine.store import Store
from orchestrator.messages import duration, log

LONG_SECONDS = 600.0
_RESULTS_SECONDS = 20.0
_THREAD_SCALING = 0.75  # a rule of thumb: n threads are n ** 0.75 times as fast as one
_STEPS_TO_MEASURE = 3
_LONGER_THAN_A_PROFILES = 5400  # seconds
_FULL_SIZE_HINT = "A system added with `model` has that model's full size; `like: SYSTEM` copies the profile's."


class CpuEstimate:
    """The time that trainings need on this machine's cores: first from their sizes, then as measured."""

    def __init__(self, store: Store, trainings: list[Step], jobs: int, threads: int, profile: str) -> None:
        self._store, self._jobs, self._meant_for_gpus = store, jobs, profile == "thesis"
        self._seconds = {
            step: step.cpu_seconds * self._share_left(step) / threads**_THREAD_SCALING for step in trainings
        }

    def _share_left(self, step: Step) -> float:
        progress = self._store.step(step.key).progress()
        return float(1 - progress.get("saved", 0) / progress["total"]) if progress.get("total") else 1.0

    def _for_all(self, seconds: list[float]) -> float:
        return max(*seconds, sum(seconds) / min(self._jobs, len(seconds)))

    def text(self) -> str | None:
        """None unless a training, or all of them together, would take long."""
        seconds = list(self._seconds.values())
        if not seconds:
            return None
        sentences = ["The thesis profile is meant for GPUs, and none is in use."] if self._meant_for_gpus else []
        if self._for_all(seconds) > LONG_SECONDS:
            longest = sorted(self._seconds, key=lambda step: -self._seconds[step])
            named = [step for step in longest[:5] if self._seconds[step] > LONG_SECONDS] or longest[:1]
            each = ", ".join(f"{duration(self._seconds[step])} for {step.label}" for step in named)
            sentences.append(f"On this CPU, expect about {each}.")
            if len(seconds) > 1:
                sentences.append(f"All {len(seconds)} trainings need about {duration(self._for_all(seconds))}.")
            if not self._meant_for_gpus and max(seconds) > _LONGER_THAN_A_PROFILES:
                sentences.append(_FULL_SIZE_HINT)
        return " ".join([*sentences, "A measured estimate follows once training starts."]) if sentences else None

    def finished(self, step: Step) -> None:
        self._seconds.pop(step, None)

    def measured(self, step: Step) -> str | None:
        """None until a training has shown its rate, and for a run that is short by both estimates."""
        progress = self._store.step(step.key).progress() if step in self._seconds else {}
        left = progress.get("seconds_left")
        if not left or progress.get("done", 0) < progress.get("saved", 0) + _STEPS_TO_MEASURE:
            return None
        planned = self._seconds[step]
        if not (self._meant_for_gpus or left > LONG_SECONDS or self._for_all([*self._seconds.values()]) > LONG_SECONDS):
            return None
        scaled = [left * each / planned if each and planned else left for each in self._seconds.values()]
        own = f"At its measured rate, {step.label} needs {duration(left)} more on this CPU."
        others = f" If all {len(scaled)} trainings are like it, they need {duration(self._for_all(scaled))}."
        return own + others if len(scaled) > 1 else own


class Watcher(ProgressView):
    """Also keeps results.json current during a long run."""

    def __init__(
        self, store: Store, steps: list[Step], save: Callable[[], object], estimate: CpuEstimate, reasons: Reasons
    ) -> None:
        super().__init__(store, len(steps))
        self._save, self._saved, self._unsaved = save, time.monotonic(), False
        self._estimate, self._has_measured = estimate, False
        # Found now, since a step that has started no longer shows why it did.
        self._replacements = {
            step: f"{step.label} trains anew ({reasons.why(step)}). Its earlier model stays in {store.steps / key}."
            for step in steps
            if step.stage == "train" and (key := reasons.replaced_model(step))
        }

    def started(self, step: Step, elsewhere: bool) -> None:
        if message := self._replacements.pop(step, None):
            log.info(message)
        super().started(step, elsewhere)

    def ended(self, step: Step, failure: str | None) -> None:
        super().ended(step, failure)
        self._estimate.finished(step)
        self._unsaved |= step.stage == "score"

    def skipped(self, step: Step) -> None:
        super().skipped(step)
        self._estimate.finished(step)

    def tick(self) -> None:
        super().tick()
        if self._unsaved and time.monotonic() - self._saved > _RESULTS_SECONDS:
            self._save()
            self._saved, self._unsaved = time.monotonic(), False
        for step in self.running:
            if not self._has_measured and (text := self._estimate.measured(step)):
                self._has_measured = True
                log.warning(text)
