"""Named runs: recording one, asking about it, and stopping it."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path

from orchestrator.engine import records
from orchestrator.engine.progress import describe
from orchestrator.engine.slurm.queue import cancel, read_queue
from orchestrator.engine.step import Step, with_inputs
from orchestrator.engine.store import FORMAT, RunFolder, StepFolder, Store
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import (
    folder_size,
    link,
    locked,
    locked_if_free,
    read_mapping,
    read_versioned,
    remove,
    write_json,
)
from orchestrator.messages import duration, size, some


@dataclass(frozen=True)
class RunSteps:
    """A run's .run.json."""

    cluster: bool = False
    main: dict[str, str] = field(default_factory=dict)  # by system, the step that its link leads to
    systems: dict[str, list[str]] = field(default_factory=dict)  # by system, all its steps
    held: list[str] = field(default_factory=list)  # earlier steps, which the run may yet turn out to need
    earlier: list[str] = field(default_factory=list)  # steps that it once had, so that `clean` can say whose they were
    languages: list[str] = field(default_factory=list)  # as they are shown to users

    def all_keys(self) -> set[str]:
        return {key for keys in self.systems.values() for key in keys} | set(self.held)


@dataclass(frozen=True)
class SystemSteps:
    targets: list[Step]
    own: list[Step]  # those that make its model

    def main(self) -> Step:
        """The step that the system's link leads to: its own training, or else its first set's last decoding."""
        trainings = [step for step in self.own if step.stage == "train"]
        decodings = [step for step in reversed(with_inputs(self.targets[:1])) if step.stage == "decode"]
        return (trainings or decodings or self.targets)[0]


def stored_run(run: RunFolder) -> RunSteps | None:
    stored = read_versioned(run.record, FORMAT)
    if stored is None:
        return None
    return RunSteps(**{each.name: stored[each.name] for each in fields(RunSteps) if each.name in stored})


def record_run(
    store: Store, run: RunFolder, systems: dict[str, SystemSteps], languages: list[str], on_cluster: bool
) -> None:
    """Write down each system's steps. Those that the run had before are held until release_held."""
    systems = {name: system for name, system in systems.items() if system.targets}
    with locked(store.lock):
        run.path.mkdir(parents=True, exist_ok=True)
        before = stored_run(run) or RunSteps()
        main = {name: system.main().key for name, system in systems.items()}
        for gone in set(before.main) - set(main):
            remove(run.path / gone)
        for name, key in main.items():
            link(run.path / name, store.steps / key)
        keys = {name: [step.key for step in with_inputs(system.targets)] for name, system in systems.items()}
        now = {key for each in keys.values() for key in each}
        dropped = (before.all_keys() | set(before.earlier)) - now
        earlier = sorted(key for key in dropped if (store.steps / key).exists())
        record = RunSteps(on_cluster, main, keys, sorted(before.all_keys() - now), earlier, languages)
        if record != before or not run.record.exists():
            write_json(run.record, {"format": FORMAT} | vars(record))


def release_held(store: Store, run: RunFolder) -> None:
    """The run has finished, so it needs no steps but its own."""
    with locked(store.lock):
        if (record := stored_run(run)) and record.held:
            write_json(run.record, {"format": FORMAT} | vars(record) | {"held": []})


@contextmanager
def driving(run: RunFolder) -> Iterator[None]:
    """Mark a run as having a driver."""
    run.path.mkdir(parents=True, exist_ok=True)
    run.stop_request.unlink(missing_ok=True)
    with run.driver_lock.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH)  # shared: several drivers may work on one run
        yield


def read_run(store: Store, name: str) -> RunSteps:
    record = stored_run(store.run(name))
    if record is None:
        known = store.run_names()
        raise OrchestratorError(
            f"{store.root} has no run '{name}'. {suggest(name, known) if known else 'Check --workdir.'}"
        )
    return record


def is_driven(store: Store, name: str) -> bool:
    """Whether a driver is at work. A file lock says so on any host, which a process id cannot."""
    with locked_if_free(store.run(name).driver_lock) as free:
        return not free


@dataclass(frozen=True)
class SystemState:
    system: str
    state: str
    detail: str


def _is_up_to_date(folder: StepFolder) -> bool:
    """Whether a step is done, and none of its inputs has been made again with other content."""
    record = records.load(folder) if folder.is_done() else None
    for name, digest in (record.read or {}).items() if record else ():
        source = records.load(StepFolder(folder.path / name))
        if digest and source and source.digest not in (None, digest):
            return False
    return folder.is_done()


def system_states(store: Store, name: str) -> list[SystemState]:
    record = read_run(store, name)
    queue = read_queue(store) if record.cluster else {}

    def state(keys: list[str]) -> tuple[str, str]:
        left = [store.step(key) for key in keys if not _is_up_to_date(store.step(key))]
        for folder in left:
            kind, job = folder.path.name.rpartition("-")[0], queue.get(folder.path.name)
            in_slurm = f"Slurm job {job.id}" if job and job.active else ""
            if job and job.active and job.state != "RUNNING" and job.reason != "None":
                in_slurm += f" ({job.reason}). {job.remedy}" if job.remedy else f" ({job.reason})"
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

    return [SystemState(system, *state(keys)) for system, keys in record.systems.items()]


def summary(store: Store, name: str) -> str:
    """A run's languages, time and disk. A step that several runs share counts for each."""
    record = read_run(store, name)
    folders = [store.step(key) for key in record.all_keys()]
    results = [read_mapping(folder.marker) for folder in folders]
    # A training's own figure also covers its earlier attempts.
    seconds = sum(max(result.get("seconds", 0), result.get("training_seconds", 0)) for result in results)
    disk = sum(folder_size(folder.path) for folder in folders) + folder_size(store.results / name)
    parts = [some(record.languages, 15), f"its finished steps took {duration(seconds)}", f"{size(disk)} on disk"]
    return "; ".join(filter(None, parts))


def log_files(store: Store, name: str, system: str) -> list[Path]:
    """The logs of a system's main step, and of its steps that are running or have failed."""
    record = read_run(store, name)
    if system not in record.systems:
        raise OrchestratorError(f"The run {name} has no system '{system}'. {suggest(system, record.systems)}")
    folders = [store.step(key) for key in record.systems[system]]
    shown = [folder for folder in folders if folder.path.name == record.main[system] or not folder.is_done()]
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
    return bool(record.cluster and cancel(store, record.all_keys())) or driven
