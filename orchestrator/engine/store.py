"""The work folder. Every file name in it is set here."""

import re
import time
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from orchestrator.engine.step import Step
from orchestrator.files import is_locked, plain_name, read_json, read_mapping, read_versioned, write_json
from orchestrator.migrations import work_folder

FORMAT = 1
WEIGHTS_PREFIX = "model"
_KEY = re.compile(r".+-[0-9a-f]{16}(\.old\d+)?")


@dataclass(frozen=True)
class Description:
    """step.json. The defaults stand for a file that is missing or damaged."""

    kind: str = ""
    label: str = ""
    stage: str = ""
    action: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    lineage: str = ""
    revision: int = 0
    versions: dict[str, str] = field(default_factory=dict)
    resumes: bool = False
    created: float = 0.0


class StepFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.description = path / "step.json"
        self.marker = path / "done.json"
        self.failure = path / "failed.json"
        self.progress_file = path / "progress.json"
        self.log = path / "log.txt"
        self.command = path / "command.sh"
        self.record = path / "outputs.json"
        self.spares = path / ".spares.zip"
        self.other_lineages = path / "lineages.json"
        # Outside the folder, so that the lock outlives the folder's removal.
        self.lock = path.parent / ".locks" / path.name

    def is_done(self) -> bool:
        return self.marker.exists()

    def is_running(self) -> bool:
        return is_locked(self.lock)

    def bookkeeping(self) -> set[str]:
        """The names of the files that are no output."""
        own = (self.description, self.marker, self.failure, self.progress_file, self.log, self.command)
        return {path.name for path in (*own, self.record, self.spares, self.other_lineages)}

    def has_weights(self) -> bool:
        return any(not path.is_symlink() for path in self.path.glob(f"{WEIGHTS_PREFIX}*"))

    def holds_work(self) -> bool:
        """Whether a training has finished here, or saved anything to go on from."""
        saved = self.is_done() or self.progress().get("saved") or self.has_weights()
        return bool(saved or any(self.path.glob("checkpoints/*")))

    def links(self) -> list[str]:
        """The keys of the steps that this one's links lead to."""
        return [path.readlink().name for path in self.path.glob("*") if path.is_symlink()]

    def described(self) -> Description:
        stored = work_folder.description(self.path)
        return Description(**{each.name: stored[each.name] for each in fields(Description) if each.name in stored})

    def result(self) -> dict[str, Any]:
        return dict(read_json(self.marker))

    def progress(self) -> dict[str, Any]:
        """The keys `done`, `total`, `accuracy`, `seconds_left` and `saved`, as far as the step gives them."""
        return read_mapping(self.progress_file)

    def failure_message(self) -> str | None:
        return read_mapping(self.failure).get("message")

    def record_failure(self, message: str) -> None:
        write_json(self.failure, {"message": message})

    def describe(self, step: Step) -> None:
        """Write down all that a worker needs, wherever it runs."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.failure.unlink(missing_ok=True)
        description = Description(
            kind=step.kind,
            label=step.label,
            stage=step.stage,
            action=f"{step.action.__module__}:{step.action.__name__}",
            settings=step.settings,
            context=step.context,
            inputs={name: source.key for name, source in step.inputs.items()},
            lineage=step.lineage,
            revision=len(step.changes),
            versions=step.all_versions,
            resumes=step.resumes,
            created=time.time(),
        )
        stored = asdict(description)
        if step.pinned:  # it remains the work of the release that began it
            earlier = asdict(self.described())
            stored |= {name: earlier[name] for name in ("inputs", "lineage", "revision", "versions", "created")}
        write_json(self.description, stored)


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
        self.answers = self.root / "answers"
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

    def step_keys(self, kind: str = "*") -> list[str]:
        """The folders of one kind of step. Those that were set aside end in .old1, .old2 and so on."""
        return sorted(path.name for path in self.steps.glob(f"{kind}-*") if _KEY.fullmatch(path.name))

    def run(self, name: str) -> RunFolder:
        return RunFolder(self.root / "runs" / plain_name(name, "The run name"))

    def run_names(self) -> list[str]:
        return sorted(record.parent.name for record in self.root.glob("runs/*/.run.json"))
