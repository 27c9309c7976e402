"""Named runs: recording one, and asking about, stopping and cleaning up after them."""

import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.engine import slurm
from orchestrator.engine.progress import describe
from orchestrator.engine.step import Step, with_inputs
from orchestrator.engine.store import FORMAT, RunFolder, Store
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import link, locked, read_json, read_versioned, remove, write_json


def _main_step(steps: list[Step], system: str) -> Step:
    """The step that a system's link leads to: its own training, or else its decoding."""
    own = [step for step in steps if step.label.partition(" ")[0] == system] or steps[-1:]
    return min(own, key=lambda step: (step.stage != "train", step.stage != "decode", step.label))


@contextmanager
def open_run(
    store: Store, run: RunFolder, systems: dict[str, list[Step]], on_cluster: bool
) -> Iterator[Callable[[], bool]]:
    """Record a run while its driver lives. Yields a function that says whether `stop` was called."""
    steps = {name: with_inputs(targets) for name, targets in systems.items()}
    with locked(store.lock):
        run.path.mkdir(parents=True, exist_ok=True)
        earlier = read_versioned(run.record, FORMAT) or {}
        main = {name: _main_step(each, name).key for name, each in steps.items()}
        for gone in set(earlier.get("main", ())) - set(main):
            remove(run.path / gone)
        for name, key in main.items():
            link(run.path / name, store.step(key).path)
        record = {
            "format": FORMAT,
            "cluster": on_cluster,
            "main": main,
            "systems": {name: [step.key for step in each] for name, each in steps.items()},
        }
        write_json(run.record, record)
        run.stop_request.unlink(missing_ok=True)
    with run.driver_lock.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH)  # shared: several drivers may work on one run
        yield run.stop_request.exists


def read_run(store: Store, name: str) -> dict[str, Any]:
    record = read_versioned(store.run(name).record, FORMAT)
    if record is None:
        known = store.run_names()
        raise OrchestratorError(
            f"{store.root} has no run '{name}'. {suggest(name, known) if known else 'Check --workdir.'}"
        )
    return dict(record)


def is_driven(store: Store, name: str) -> bool:
    """Whether a driver is at work. A file lock says so on any host, which a process id cannot."""
    with store.run(name).driver_lock.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@dataclass(frozen=True)
class SystemState:
    system: str
    state: str
    detail: str


def system_states(store: Store, name: str) -> list[SystemState]:
    record = read_run(store, name)
    queue = slurm.read_queue(store) if record["cluster"] else {}

    def state(keys: list[str]) -> tuple[str, str]:
        left = [store.step(key) for key in keys if not store.step(key).is_done()]
        for folder in left:
            kind, job = folder.path.name.rpartition("-")[0], queue.get(folder.path.name)
            in_slurm = f"Slurm job {job.id}" if job and job.active else ""
            if folder.is_running() or in_slurm:
                details = filter(None, [kind, describe(folder.progress()), in_slurm])
                return "running" if folder.is_running() else "queued", ", ".join(details)
        for folder in left:
            if message := folder.failure_message():
                return "failed", message.splitlines()[0]
        for folder in left:
            if saved := folder.progress().get("saved"):
                return "interrupted", f"resumes from step {saved:,}"
        return ("waiting", f"{len(left)} steps left") if left else ("done", "")

    return [SystemState(system, *state(keys)) for system, keys in record["systems"].items()]


def log_files(store: Store, name: str, system: str) -> list[Path]:
    """The logs of a system's main step, and of its steps that are running or have failed."""
    record = read_run(store, name)
    if system not in record["systems"]:
        raise OrchestratorError(f"The run {name} has no system '{system}'. {suggest(system, record['systems'])}")
    folders = [store.step(key) for key in record["systems"][system]]
    shown = [folder for folder in folders if folder.path.name == record["main"][system] or not folder.is_done()]
    slurm_logs = [
        path
        for folder in shown
        if not folder.is_done()
        for path in sorted((store.slurm / folder.path.name).glob("*_log.out"))
    ]
    return [folder.log for folder in shown if folder.log.exists()] + slurm_logs


def stop_run(store: Store, name: str) -> bool:
    """Returns whether anything was running."""
    record, driven = read_run(store, name), is_driven(store, name)
    if driven:
        store.run(name).stop_request.touch()
        deadline = time.monotonic() + 60
        while is_driven(store, name):
            if time.monotonic() > deadline:
                raise OrchestratorError(
                    f"The driver of {name} has not stopped within a minute. It stops at its next look."
                )
            time.sleep(0.1)
    keys = {key for keys in record["systems"].values() for key in keys}
    return bool(record["cluster"] and slurm.cancel(store, keys)) or driven


def unused_steps(store: Store) -> list[Path]:
    """Steps that no results.json, live run or Slurm job refers to."""
    used: set[str] = set()
    for results in store.results.glob("*/results.json"):
        used.update(read_json(results).get("steps", []))
    records = {name: read_run(store, name) for name in store.run_names()}
    for name, record in records.items():
        if is_driven(store, name):
            used.update(key for keys in record["systems"].values() for key in keys)
    active = {path.name for path in store.steps.glob("[!.]*") if store.step(path.name).is_running()}
    if any(record["cluster"] for record in records.values()):
        active.update(key for key, job in slurm.read_queue(store).items() if job.active)
    while active:  # with all that they read
        used.add(key := active.pop())
        active.update((read_json(store.step(key).description) or {}).get("inputs", {}).values())
    return sorted(path for path in store.steps.glob("[!.]*") if path.name not in used)


def remove_steps(store: Store, steps: list[Path]) -> None:
    with locked(store.lock):  # no run starts meanwhile
        for path in set(steps) & set(unused_steps(store)):
            store.step(path.name).marker.unlink(missing_ok=True)  # first, so that half a step is never done
            remove(path)
            remove(store.slurm / path.name)
