"""Trains a toolkit on toy data with the real `run` command, kills it, resumes it and scores its output."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from orchestrator.checkup import toy_data
from orchestrator.checkup.placement import Placement
from orchestrator.engine.runs import stop_run, system_states
from orchestrator.engine.store import StepFolder, Store
from orchestrator.errors import OrchestratorError
from orchestrator.files import shipped
from orchestrator.messages import log
from orchestrator.scoring.results import read_results
from orchestrator.specs.yaml_files import read_yaml

# A fast machine may end the training before we can kill it. It is then tried again, this many times as long.
_STRETCHES = (1, 8, 64)
_SECONDS_TO_DIE = 600  # Slurm may take minutes to clear a cancelled job


@dataclass(frozen=True)
class Trial:
    toolkit: str
    recipe: str  # under configs/checkup
    write_data: Callable[[Path], dict[str, Path]]
    systems: tuple[str, ...]  # those that are scored. The first one's training is killed
    length_key: str  # its setting that makes the training longer
    resumed_sign: str  # what the toolkit logs when it loads a checkpoint
    metric: str
    passing: tuple[float, float]  # wide: an untrained model scores about 0 BLEU, or 100 WER


TRIALS = (
    Trial(
        toolkit="OpenNMT-py",
        recipe="text",
        write_data=toy_data.write_sentences,
        systems=("transformer", "lstm"),
        length_key="steps",
        resumed_sign="Loading checkpoint from",
        metric="bleu",
        passing=(50, 101),
    ),
    Trial(
        toolkit="ESPnet",
        recipe="speech",
        write_data=toy_data.write_tones,
        systems=("asr",),
        length_key="epochs",
        resumed_sign="The training was resumed",
        metric="wer",
        passing=(0, 50),
    ),
)


class CheckResult(NamedTuple):
    check: str
    passed: bool | None  # None: not tried, since an earlier check failed
    detail: str


class _TrialRun:
    """Each check returns what it saw, or raises OrchestratorError with the cause."""

    def __init__(self, trial: Trial, placement: Placement) -> None:
        self._trial, self._placement, self._store = trial, placement, Store(placement.workdir)
        self._killed, self._data = trial.systems[0], trial.write_data(self._store.root)
        self._recipe = shipped(f"configs/checkup/{trial.recipe}.yaml")
        self._driver: subprocess.Popen[bytes] | None = None
        self._saved = 0
        self._set_stretch(1)

    def _set_stretch(self, stretch: int) -> None:
        """Each length of the training is a run of its own."""
        self._name = f"{self._trial.recipe}-{stretch}"
        self._length = stretch * read_yaml(self._recipe)["systems"][self._killed][self._trial.length_key]
        self._training = StepFolder(self._store.run(self._name).path / self._killed)
        self._driver_log = self._store.root / f"{self._name}.log"

    def _start(self, *options: str) -> "subprocess.Popen[bytes]":
        settings = [f"data.{name}={json.dumps(str(path), ensure_ascii=False)}" for name, path in self._data.items()]
        settings.append(f"systems.{self._killed}.{self._trial.length_key}={self._length}")
        command = [sys.executable, "-m", "orchestrator", "run", str(self._recipe), "--profile", "thesis"]
        command += ["--no-test", "--name", self._name, *self._placement.run_options(), *options]
        command += [word for setting in settings for word in ("--set", setting)]
        with self._driver_log.open("ab") as output:
            self._driver = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        return self._driver

    def _failure(self) -> OrchestratorError:
        output = self._driver_log.read_text(encoding="utf-8", errors="replace").strip()
        _, found, cause = output.rpartition("\nError: ")
        return OrchestratorError(" ".join(cause.split()) if found else output.rpartition("\n")[2])

    def kill(self) -> None:
        """As a power cut would. Slurm jobs outlive their driver, so they are cancelled."""
        if self._driver:
            self._driver.kill()
            self._driver.wait()
        if self._placement.cluster and self._name in self._store.run_names():
            stop_run(self._store, self._name)

    def _wait_until_dead(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_DIE
        while any(each.state in ("running", "queued") for each in system_states(self._store, self._name)):
            if time.monotonic() > deadline:
                raise OrchestratorError("The trainer outlived its driver, or this file system keeps stale locks.")
            time.sleep(5 if self._placement.cluster else 0.1)

    def train(self) -> str:
        for stretch in _STRETCHES:
            self._set_stretch(stretch)
            driver = self._start("--only", self._killed)  # alone, so that it takes all the GPUs it can
            while driver.poll() is None and not self._training.progress().get("saved"):
                time.sleep(0.05)
            if driver.returncode:
                raise self._failure()
            self.kill()
            self._wait_until_dead()
            progress = self._training.progress()
            self._saved = progress.get("saved", 0)
            if self._saved < progress.get("total", 0) and not self._training.is_done():
                return f"{self._killed} wrote a checkpoint at step {self._saved:,} of {progress['total']:,}"
        raise OrchestratorError(
            "No checkpoint was seen while the training ran. Does this file system show writes late?"
        )

    def resume(self) -> str:
        self._start("--only", self._killed).wait()
        if not self._training.is_done():
            raise self._failure()
        if self._trial.resumed_sign not in self._training.log.read_text(encoding="utf-8", errors="replace"):
            raise OrchestratorError(f"The training began again, and did not load its checkpoint of step {self._saved}.")
        training = self._training.result()
        last = training["curve"][-1]["step"]
        updates = "".join(
            f", with the {each['update']} update. {each['reason']}" for each in training.get("updates", [])[-1:]
        )
        return f"killed, and went on to step {last:,} on {training['device']}, in {training['precision']}{updates}"

    def decode(self) -> str:
        if self._start().wait():
            raise self._failure()
        metric, (lowest, highest) = self._trial.metric, self._trial.passing
        results = read_results(self._store.results / self._name)
        scores = {system: results.value(system, metric, "dev") for system in self._trial.systems}
        seen = ", ".join(f"{system} {metric.upper()} {value:.1f}" for system, value in scores.items())
        if not all(lowest <= value <= highest for value in scores.values()):
            raise OrchestratorError(f"{seen}: the model did not learn a task that it always learns on a sound machine.")
        return seen


def run_trial(trial: Trial, placement: Placement) -> Iterator[CheckResult]:
    """One verdict each for training, resuming and decoding, as soon as it is known."""
    run = _TrialRun(trial, placement)
    log.info(f"Trying {trial.toolkit} on toy data.")
    checks = iter([("train", run.train), ("resume", run.resume), ("decode", run.decode)])
    try:
        for check, attempt in checks:
            yield CheckResult(check, True, attempt())
    except OrchestratorError as error:
        yield CheckResult(check, False, str(error))
        yield from (CheckResult(later, None, "") for later, _ in checks)
    finally:
        run.kill()
