"""Runs a recipe: plan, fetch, schedule, write results."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from orchestrator.corpora.catalog import Catalog
from orchestrator.corpora.fingerprints import Fingerprints
from orchestrator.corpora.registered import demo, download
from orchestrator.engine import runs
from orchestrator.engine.devices import Gpu, find_gpus
from orchestrator.engine.keeping import Keeper
from orchestrator.engine.ledger import Ledger
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.reasons import Reasons
from orchestrator.engine.scheduler import Executor, Scheduler
from orchestrator.engine.slurm.executor import SlurmExecutor
from orchestrator.engine.step import Step
from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments.evaluation import prepare_metric
from orchestrator.experiments.naming import claim_name
from orchestrator.experiments.outdated import find_outdated
from orchestrator.experiments.planning.planner import make_plan
from orchestrator.experiments.resolved_recipe import RECIPE_FILE, resolved_recipe
from orchestrator.experiments.results import write_results
from orchestrator.experiments.watching import CpuEstimate, Watcher
from orchestrator.files import cache_folder, free_space, locked, write_atomically
from orchestrator.messages import log, size, some
from orchestrator.scoring.results import Results, read_results
from orchestrator.specs.cluster import load_cluster
from orchestrator.specs.recipe import load_recipe
from orchestrator.toolkits import runtime
from orchestrator.toolkits.hub import hub_cache
from orchestrator.toolkits.machine import gpu_check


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
    retrain: Sequence[str] = ()
    no_test: bool = False

    def command(self) -> str:
        """The command that runs all of this recipe, whatever --only chose."""
        words = ["python", "-m", "orchestrator", "run", self.recipe, "--profile", self.profile]
        words += [word for setting in self.settings for word in ("--set", setting)]
        if self.no_test:
            words.append("--no-test")
        workdir = self.workdir if self.workdir != Path("work") else None
        given = {
            "--name": self.name,
            "--workdir": workdir,
            "--data-dir": self.data_dir,
            "--cluster": self.cluster,
        }
        return shlex.join(words + [word for flag, value in given.items() if value for word in (flag, str(value))])


def _matching(flag: str, patterns: Iterable[str], names: Iterable[str]) -> list[str]:
    found = []
    for pattern in patterns:
        matching = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
        if not matching:
            raise OrchestratorError(f"{flag} '{pattern}' matches no system. {suggest(pattern, names)}")
        found += matching
    return found


class Run:
    def __init__(self, options: RunOptions) -> None:
        self.options = options
        self.recipe = load_recipe(options.recipe, options.profile, options.settings)
        self.store = Store(options.workdir)
        self._open(options.name if options.name is not None else f"{self.recipe.name}-{options.profile}")
        self._cluster = load_cluster(options.cluster) if options.cluster else None
        self._fingerprints = Fingerprints(self.store.fingerprints)
        self.catalog = Catalog(
            self._fingerprints, (options.data_dir or cache_folder() / "corpora").expanduser().absolute()
        )
        self.ledger = Ledger(self.store)
        self._keeper = Keeper(self.ledger)
        self._commits: dict[str, str] = {}
        self._said: set[str] = set()
        self._make_plan()

    def _open(self, name: str) -> None:
        self.name, self._folder = name, self.store.run(name)
        self._last_steps = (runs.stored_run(self._folder) or runs.RunSteps()).all_keys()

    def _make_plan(self) -> None:
        self.ledger.refresh()
        self._keeper.refresh()
        keep, with_tests = self._keeper.keep, not self.options.no_test
        with hub_cache.holding(self._commits):
            self.plan = make_plan(self.recipe, self.catalog, keep, self.ledger.result, with_tests)
        trainings = self.plan.trainings
        named = [step for name in _matching("--retrain", self.options.retrain, trainings) for step in trainings[name]]
        if refused := {step.lineage for step in named if step.pinned} - self._keeper.refused:
            self._keeper.refused |= refused
            return self._make_plan()
        self._nothing_to_retrain = bool(named) and not self._keeper.refused and all(map(self.ledger.is_current, named))
        self.ledger.refresh()  # planning may have tried a folder with other inputs than it has now
        self.selected = _matching("--only", self.options.only, self.plan.systems) or list(self.plan.systems)
        self.steps = self.plan.steps(self.selected)
        self.pending = [step for step in self.steps if not self.ledger.is_current(step)]
        self.outdated = find_outdated(self._keeper, self.plan, self.options.command())

    def reasons(self) -> Reasons:
        return Reasons(self.ledger, self._last_steps)

    def undecided(self) -> dict[str, str]:
        """The selected systems that wait for a choice on dev, and why."""
        return {name: why for name, why in self.plan.undecided.items() if name in self.selected}

    def needs(self, kind: str) -> list[str]:
        parts = (need.partition(":") for step in self.pending for need in step.needs)
        return list(dict.fromkeys(name for need, _, name in parts if need == kind))

    def choose_devices(self) -> list[Gpu]:
        """The local GPUs to use. Also chooses the build of torch that fits them."""
        gpus = [] if self._cluster else find_gpus(self.options.gpus)
        runtime.select(self._cluster.torch if self._cluster else None, bool(self._cluster), gpus)
        return gpus

    def _fetch_models(self) -> None:
        for file in (file for voice in self.needs("voice") for file in demo.voice_files(voice)):
            hub_cache.hub_file(demo.VOICES, file)
        for need in self.needs("metric"):
            prepare_metric(need)
        for model in self.needs("hub-source"):
            hub_cache.ensure_downloaded(model)
        for model in self.needs("hub"):
            hub_cache.ensure_converted(model)
        for model in self.needs("whisper"):
            if hub_cache.ensure_converted(model)[1] != "whisper":
                raise OrchestratorError(f"hub_id: {model} is not a Whisper model.")

    def _fetch(self, gpus: list[Gpu]) -> None:
        """Everything that needs the network, since compute nodes may have none."""
        if corpora := self.needs("corpus"):
            for name in corpora:
                download.fetch(name, self.catalog.to_fetch(name), self.catalog.data_dir)
            self._make_plan()  # the files' own checksums are known now
        self._fingerprints.save()
        if any(step.gpu_gb and "runtime" in step.needs for step in self.pending):
            gpu_check.check_gpus(gpus)
        if self.needs("runtime"):
            runtime.ensure()
        known = len(self._commits)
        with hub_cache.holding(self._commits):
            self._fetch_models()
        if len(self._commits) > known:
            self._make_plan()

    def download(self) -> None:
        """Fetch what the steps still to do need, and do none of them."""
        self.choose_devices()
        self.store.create()
        self._fetch([])
        log.info(f"{self.name} has all that it needs from the network.")

    def disk_needed(self) -> float:
        return sum(step.disk_bytes for step in self.pending if self.ledger.judge(step).state != "waiting")

    def cpu_estimate(self, steps: list[Step], gpus: list[Gpu]) -> CpuEstimate:
        """For the trainings among steps that will run on this machine's CPU."""
        local = LocalExecutor(self.store, steps, self.options.jobs, gpus)
        on_cpu = [] if gpus or self._cluster else [step for step in steps if step.stage == "train"]
        unfinished = [step for step in on_cpu if self.ledger.judge(step).state in ("unfinished", "stale", "lost")]
        return CpuEstimate(self.store, unfinished, local.jobs, local.threads, self.recipe.profile)

    def _warn_beforehand(self) -> None:
        """Each warning once, however many stages the run has."""
        warnings = [warning for name in self.selected for warning in self.plan.warnings.get(name, [])]
        warnings += self.plan.left_out_notes()
        if self._nothing_to_retrain:
            warnings.append("--retrain has nothing to do: those models were trained as this release trains them.")
        for warning in filter(None, [*warnings, self.outdated.warning]):
            if warning not in self._said:
                self._said.add(warning)
                log.warning(warning)

    def _record(self) -> None:
        own = self.plan.trainings
        systems = {name: runs.SystemSteps(system.targets, own[name]) for name, system in self.plan.systems.items()}
        runs.record_run(self.store, self._folder, systems, list(map(str, self.plan.directions)), bool(self._cluster))

    def _save_results(self) -> Path:
        self.ledger.refresh()
        return write_results(self.ledger, self.name, self.recipe, self.plan, self.options.command(), self.outdated)

    def _schedule(self, steps: list[Step], gpus: list[Gpu]) -> Scheduler:
        local = LocalExecutor(self.store, steps, self.options.jobs, gpus)
        executor: Executor = local
        if self._cluster:
            executor = SlurmExecutor(self.store, self._cluster.job, self._cluster.max_jobs, local)
        place = "Slurm" if self._cluster else f"{len(gpus)} GPU(s)" if gpus else "the CPU"
        log.info(
            f"{self.name} ({self.recipe.profile} profile): {len(steps)} of {len(self.steps)} steps to do, on {place}."
        )
        if (needed := self.disk_needed()) > (free := free_space(self.store.root)):
            log.warning(f"This run may need {size(needed)}, and {self.store.root} has {size(free)} free.")
        estimate = self.cpu_estimate(steps, gpus)
        if text := estimate.text():
            log.warning(text)
        watcher = Watcher(self.store, steps, self._save_results, estimate, self.reasons())
        watcher.said = self._said
        scheduler = Scheduler(self.store, steps, executor, watcher, self.ledger, self._keeper.would_change)
        try:
            scheduler.run(self._folder.stop_request.exists)
        finally:
            watcher.close()
        return scheduler

    def _possible(self, failures: dict[Step, str]) -> list[Step]:
        """The pending steps, less those that have failed and all that depends on them."""
        blocked = {step.key for step in failures}
        for step in self.pending:
            if any(source.key in blocked for source in step.inputs.values()):
                blocked.add(step.key)
        return [step for step in self.pending if step.key not in blocked]

    def _run_stages(self, gpus: list[Gpu]) -> dict[Step, str]:
        """Run what is planned, and plan again for as long as that brings new steps. Returns the failures."""
        failures: dict[Step, str] = {}
        tried: set[str] = set()
        while any(step.key not in tried for step in self._possible(failures)):
            steps = self._possible(failures)
            scheduler = self._schedule(steps, gpus)
            failures |= scheduler.failures
            tried.update(step.key for step in steps)
            if self._folder.stop_request.exists() or scheduler.found_bad_data:
                break
            if not (self.plan.undecided or scheduler.put_off):
                break
            self._make_plan()
            self._fetch(gpus)
            self._record()
            self._save_results()
            self._warn_beforehand()
        return failures

    def _problem(self, failures: dict[Step, str]) -> str | None:
        if failures:
            step, message = next(iter(failures.items()))
            others = f" Also failed: {some([each.label for each in list(failures)[1:]])}." if len(failures) > 1 else ""
            return f"{step.label}: {message}{others}"
        if self._folder.stop_request.exists():
            return "Stopped on request. The same command resumes the run."
        for name, why in self.undecided().items():
            return f"{name} could not be planned: {why}"
        self.ledger.refresh()
        if left := [f"{step.kind} of {step.label}" for step in self.pending if not self.ledger.is_current(step)]:
            return f"The work folder changed during the run. Run the same command again for {some(left)}."
        return None

    def execute(self) -> tuple[Results, str | None]:
        """The results so far, and why the run is incomplete if it is."""
        gpus = self.choose_devices()
        self._warn_beforehand()
        self.store.create()
        self._fetch(gpus)
        with ExitStack() as stack:
            with locked(self.store.root / ".names.lock"):  # until the results show this run's directions to the next
                self._open(claim_name(self.store, self.name, self.plan.directions))
                stack.enter_context(runs.driving(self._folder))
                self._record()
                folder = self._save_results().parent  # rows of other settings must not outlive the start of this run
                write_atomically(folder / RECIPE_FILE, resolved_recipe(self.recipe, list(self.plan.names)))
            self._warn_beforehand()
            try:
                problem = self._problem(self._run_stages(gpus))
            finally:
                path = self._save_results()
            if not (problem or self.plan.undecided):
                runs.release_held(self.store, self._folder)
        return read_results(path), problem
