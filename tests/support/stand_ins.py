"""Steps that stand in for trainers, for the scheduler's tests alone."""

import os
import time
from pathlib import Path

from orchestrator.engine.ledger import Ledger
from orchestrator.engine.scheduler import Scheduler
from orchestrator.engine.step import Step, with_inputs
from orchestrator.errors import OrchestratorError
from orchestrator.files import write_json


def work(job):
    started = time.time()
    with Path("attempts").open("a") as attempts:
        print(os.getpid(), file=attempts)
    if job.settings.get("saves"):
        write_json(job.folder.progress_file, {"saved": job.folder.progress().get("saved", 0) + 1})
    while job.settings.get("gate") and not Path(job.settings["gate"]).exists():
        time.sleep(0.05)
    time.sleep(job.settings.get("seconds", 0))
    if job.settings.get("fails"):
        raise OrchestratorError("It broke.")
    return {"span": [started, time.time()], "gpus": os.environ["CUDA_VISIBLE_DEVICES"], "threads": job.threads}


def step(name, *inputs, stage="train", gpu_gb=0, gpu_counts=(1,), **settings):
    named = {each.label: each for each in inputs}
    return Step("stand-in", name, stage, work, {"name": name, **settings}, named, gpu_gb=gpu_gb, gpu_counts=gpu_counts)


def attempts(store, step):
    path = store.step(step.key).path / "attempts"
    return len(path.read_text().split()) if path.exists() else 0


class Quiet:
    def started(self, step, elsewhere): ...
    def ended(self, step, failure): ...
    def skipped(self, step): ...
    def tick(self): ...


def schedule(store, targets, executor_for, should_stop=lambda: False):
    """Returns the failures, by label."""
    store.create()
    ledger = Ledger(store)
    steps = [each for each in with_inputs(targets) if not ledger.is_current(each)]
    scheduler = Scheduler(store, steps, executor_for(steps), Quiet(), ledger)
    scheduler.run(should_stop)
    return {each.label: message for each, message in scheduler.failures.items()}
