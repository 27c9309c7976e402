"""Runs a recipe: plan, fetch, schedule, write results."""

import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from orchestrator.corpora import demo, download
from orchestrator.corpora.catalog import Catalog
from orchestrator.corpora.fingerprints import Fingerprints
from orchestrator.engine.devices import find_gpus
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.progress import ProgressView
from orchestrator.engine.runs import open_run
from orchestrator.engine.scheduler import Executor, Scheduler
from orchestrator.engine.slurm import SlurmExecutor
from orchestrator.engine.step import Step
from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments.plan import Planning
from orchestrator.experiments.planning import make_plan
from orchestrator.experiments.results import write_results
from orchestrator.files import cache_folder, free_space
from orchestrator.messages import duration, log, size, some
from orchestrator.scoring.results import Results, read_results
from orchestrator.specs.cluster import load_cluster
from orchestrator.specs.recipe import load_recipe
from orchestrator.toolkits import hub, runtime

_RESULTS_SECONDS = 20.0


@dataclass(frozen=True)
class RunOptions:
    recipe: str
    profile: str = "demo"
    settings: Sequence[str] = ()
    only: Sequence[str] = ()
    name: str | None = None
    workdir: Path = Path("work")
    data_dir: Path | None = None
    jobs: int | None = None
    gpus: str | None = None
    cluster: Path | None = None

    def command(self) -> str:
        """The command that runs all of this recipe, whatever --only chose."""
        words = ["python", "-m", "orchestrator", "run", self.recipe, "--profile", self.profile]
        words += [word for setting in self.settings for word in ("--set", setting)]
        workdir = self.workdir if self.workdir != Path("work") else None
        given = {
            "--name": self.name,
            "--workdir": workdir,
            "--data-dir": self.data_dir,
            "--cluster": self.cluster,
        }
        return shlex.join(words + [word for flag, value in given.items() if value for word in (flag, str(value))])


class _Watcher(ProgressView):
    """Also keeps results.json current during a long run, and says once how long a CPU would take."""

    def __init__(self, store: Store, steps: list[Step], save: Callable[[], object], estimate: int | None) -> None:
        super().__init__(store, len(steps))
        self._save, self._saved, self._unsaved = save, time.monotonic(), False
        self._trainings, self._estimate_jobs = sum(step.stage == "train" for step in steps), estimate

    def ended(self, step: Step, failure: str | None) -> None:
        super().ended(step, failure)
        self._unsaved |= step.stage == "score"

    def tick(self) -> None:
        super().tick()
        if self._unsaved and time.monotonic() - self._saved > _RESULTS_SECONDS:
            self._save()
            self._saved, self._unsaved = time.monotonic(), False
        for step in self.running if self._estimate_jobs else ():
            progress = self._store.step(step.key).progress()
            if self._estimate_jobs and progress.get("seconds_left") and progress["done"] >= progress["saved"] + 3:
                rounds = -(-self._trainings // self._estimate_jobs)
                log.warning(
                    f"At its measured rate, {step.label} needs {duration(progress['seconds_left'])} more on this CPU. "
                    f"If all {self._trainings} trainings are like it, "
                    f"they need {duration(rounds * progress['seconds_left'])}."
                )
                self._estimate_jobs = None


class Run:
    def __init__(self, options: RunOptions) -> None:
        self.options = options
        self.recipe = load_recipe(options.recipe, options.profile, options.settings)
        self.name = options.name if options.name is not None else f"{self.recipe.name}-{options.profile}"
        self.store = Store(options.workdir)
        self._folder = self.store.run(self.name)
        self._cluster = load_cluster(options.cluster) if options.cluster else None
        self._fingerprints = Fingerprints(self.store.fingerprints)
        self.catalog = Catalog(
            self._fingerprints, (options.data_dir or cache_folder() / "corpora").expanduser().absolute()
        )
        self._make_plan()

    def _make_plan(self) -> None:
        self.plan = make_plan(Planning(self.recipe, self.catalog, lambda step: step, lambda step: None))
        self.selected = [] if self.options.only else list(self.plan.systems)
        for pattern in self.options.only:
            matching = [name for name in self.plan.systems if fnmatchcase(name, pattern)]
            if not matching:
                raise OrchestratorError(f"--only '{pattern}' matches no system. {suggest(pattern, self.plan.systems)}")
            self.selected += matching
        self.steps = self.plan.steps(self.selected)
        self.pending = [step for step in self.steps if not self.store.step(step.key).is_done()]

    def needs(self, kind: str) -> list[str]:
        parts = (need.partition(":") for step in self.pending for need in step.needs)
        return list(dict.fromkeys(name for need, _, name in parts if need == kind))

    def _fetch(self) -> None:
        """Everything that needs the network, since compute nodes may have none."""
        if corpora := self.needs("corpus"):
            for name in corpora:
                download.fetch(name, self.catalog.registry[name], self.catalog.data_dir)
            self._make_plan()  # the files' own checksums are known now
        self._fingerprints.save()
        if self.needs("runtime"):
            runtime.ensure()
        for file in (file for voice in self.needs("voice") for file in demo.voice_files(voice)):
            hub.hub_file(demo.VOICES, file)
        for model in self.needs("whisper"):
            if hub.ensure_converted(model)[1] != "whisper":
                raise OrchestratorError(f"hub_id: {model} is not a Whisper model.")

    def disk_needed(self) -> float:
        return sum(step.disk_bytes for step in self.pending)

    def _warn_beforehand(self) -> None:
        for name in self.selected:
            for warning in self.plan.warnings.get(name, []):
                log.warning(warning)
        if self.disk_needed() > free_space(self.store.root):
            log.warning(
                f"This run may need {size(self.disk_needed())}, "
                f"and {self.store.root} has {size(free_space(self.store.root))} free."
            )

    def _save_results(self) -> Path:
        return write_results(self.store, self.name, self.recipe, self.plan, self.options.command())

    def _schedule(self, should_stop: Callable[[], bool]) -> dict[Step, str]:
        gpus = [] if self._cluster else find_gpus(self.options.gpus)
        local = LocalExecutor(self.store, self.pending, self.options.jobs, gpus)
        executor: Executor = local
        if self._cluster:
            executor = SlurmExecutor(self.store, self._cluster.job, self._cluster.max_jobs, local)
        place = "Slurm" if self._cluster else f"{len(gpus)} GPU(s)" if gpus else "the CPU"
        log.info(
            f"{self.name} ({self.recipe.profile} profile): "
            f"{len(self.pending)} of {len(self.steps)} steps to do, on {place}."
        )
        slow = (
            self.recipe.profile == "thesis"
            and not (gpus or self._cluster)
            and any(step.stage == "train" for step in self.pending)
        )
        if slow:
            log.warning(
                "The thesis profile is meant for GPUs, and none is in use. An estimate follows once training starts."
            )
        watcher = _Watcher(self.store, self.pending, self._save_results, local.jobs if slow else None)
        scheduler = Scheduler(self.store, self.pending, executor, watcher)
        try:
            scheduler.run(should_stop)
        finally:
            watcher.close()
        return scheduler.failures

    def execute(self) -> tuple[Results, str | None]:
        """The results so far, and why the run is incomplete if it is."""
        if self.options.gpus is not None and not self._cluster:
            find_gpus(self.options.gpus)
        self._warn_beforehand()
        self.store.create()
        self._fetch()
        systems = {name: system.targets for name, system in self.plan.systems.items()}
        with open_run(self.store, self._folder, systems, bool(self._cluster)) as should_stop:
            failures: dict[Step, str] = {}
            try:
                if self.pending:
                    self._save_results()  # rows of other settings must not outlive the start of this run
                    failures = self._schedule(should_stop)
            finally:
                path = self._save_results()
            stopped = should_stop()
        problem = "Stopped on request. The same command resumes the run." if stopped else None
        if failures:
            step, message = next(iter(failures.items()))
            others = f" Also failed: {some([each.label for each in list(failures)[1:]])}." if len(failures) > 1 else ""
            problem = f"{step.label}: {message}{others}"
        return read_results(path), problem
