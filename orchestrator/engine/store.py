"""The work folder. Every file name in it is set here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.engine.step import Step
from orchestrator.files import is_locked, plain_name, read_json, read_versioned, write_json

FORMAT = 1


class StepFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.description = path / "step.json"
        self.marker = path / "done.json"
        self.failure = path / "failed.json"
        self.progress_file = path / "progress.json"
        self.log = path / "log.txt"
        self.command = path / "command.sh"
        # Outside the folder, so that the lock outlives the folder's removal.
        self.lock = path.parent / ".locks" / path.name

    def is_done(self) -> bool:
        return self.marker.exists()

    def is_running(self) -> bool:
        return is_locked(self.lock)

    def result(self) -> dict[str, Any]:
        return dict(read_json(self.marker))

    def progress(self) -> dict[str, Any]:
        """The keys `done`, `total`, `accuracy`, `seconds_left` and `saved`, as far as the step gives them."""
        return read_json(self.progress_file) or {}

    def failure_message(self) -> str | None:
        return (read_json(self.failure) or {}).get("message")

    def record_failure(self, message: str) -> None:
        write_json(self.failure, {"message": message})

    def describe(self, step: Step) -> None:
        """Write down all that a worker needs, wherever it runs."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.failure.unlink(missing_ok=True)
        description = {
            "kind": step.kind,
            "label": step.label,
            "stage": step.stage,
            "action": f"{step.action.__module__}:{step.action.__name__}",
            "settings": step.settings,
            "context": step.context,
            "inputs": {name: source.key for name, source in step.inputs.items()},
        }
        write_json(self.description, description)


@dataclass(frozen=True)
class RunFolder:
    """One named run: its list of steps, its driver's lock, and readable links to its steps."""

    path: Path

    @property
    def record(self) -> Path:
        return self.path / ".run.json"

    @property
    def driver_lock(self) -> Path:
        return self.path / ".driver.lock"

    @property
    def stop_request(self) -> Path:
        return self.path / ".stop"


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.steps = self.root / "steps"
        self.results = self.root / "results"
        self.slurm = self.root / "slurm"
        self.fingerprints = self.root / "fingerprints.json"
        self.lock = self.root / ".lock"
        self._version = self.root / "workdir.json"
        read_versioned(self._version, FORMAT)

    def create(self) -> None:
        self.steps.mkdir(parents=True, exist_ok=True)
        if not self._version.exists():
            write_json(self._version, {"format": FORMAT})

    def step(self, key: str) -> StepFolder:
        return StepFolder(self.steps / key)

    def run(self, name: str) -> RunFolder:
        return RunFolder(self.root / "runs" / plain_name(name, "The run name"))

    def run_names(self) -> list[str]:
        return sorted(record.parent.name for record in self.root.glob("runs/*/.run.json"))
