"""status, logs, stop, clean and doctor."""

from pathlib import Path

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError
from orchestrator.messages import size


@click.command()
@click.argument("name", required=False)
@options.workdir
def status(name: str | None, workdir: Path) -> None:
    """Show a run's languages, time and disk, and how far each system is. By default, of every run."""
    from orchestrator.engine import runs
    from orchestrator.engine.store import Store

    store = Store(workdir)
    names = [name] if name else store.run_names()
    if not names:
        options.print_lines(f"No runs in {store.root}.")
    for each in names:
        states = runs.system_states(store, each)
        done = sum(state.state == "done" for state in states)
        width = max((len(state.system) for state in states), default=0)
        driver = "a driver is running" if runs.is_driven(store, each) else "no driver is running"
        rows = [f"  {state.system:{width}}  {state.state:11}  {state.detail}".rstrip() for state in states]
        heading = f"{each}: {done} of {len(states)} systems done; {driver}"
        options.print_lines(heading, f"  ({runs.summary(store, each)})", *rows)


@click.command()
@click.argument("name")
@click.argument("system")
@options.workdir
def logs(name: str, system: str, workdir: Path) -> None:
    """Print a system's training log, and the logs of its running or failed steps."""
    from orchestrator.engine.runs import log_files
    from orchestrator.engine.store import Store

    paths = log_files(Store(workdir), name, system)
    if not paths:
        raise OrchestratorError(f"{system} has not started, so it has no log yet.")
    for path in paths:
        options.print_lines(f"==> {path} <==", path.read_text(encoding="utf-8", errors="replace"))


@click.command()
@click.argument("name", required=False)
@options.workdir
def stop(name: str | None, workdir: Path) -> None:
    """Stop a run, here or on Slurm. By default, every run. Checkpoints stay."""
    from orchestrator.engine.runs import stop_run
    from orchestrator.engine.store import Store

    store = Store(workdir)
    stopped = [each for each in ([name] if name else store.run_names()) if stop_run(store, each)]
    options.print_lines("\n".join(f"Stopped {each}." for each in stopped) or "Nothing was running.")


@click.command()
@options.workdir
@click.option("--run", metavar="NAME", help="Remove this run: its results, and the steps that no other run uses.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def clean(workdir: Path, run: str | None, yes: bool) -> None:
    """Show the disk in use, and remove the steps that no run refers to."""
    from orchestrator.engine import cleaning
    from orchestrator.engine.store import Store
    from orchestrator.files import cache_folder, folder_size

    store = Store(workdir)
    unused = cleaning.unused_steps(store, run)
    folders = [store.steps, store.results, *filter(Path.is_dir, [store.answers, *sorted(cache_folder().glob("*"))])]
    options.print_lines(*(f"{size(folder_size(folder)):>10}  {folder}" for folder in folders))
    if not (unused or run):
        options.print_lines("Every step is in use.")
        return
    if groups := cleaning.describe(store, unused):
        heading = f"Only the run {run} refers to:" if run else "No run refers to:"
        options.print_lines(heading, *(f"{size(count):>10}  {text}" for text, count in groups))
    what = f"the run {run}, its results and {len(unused)} steps" if run else f"{len(unused)} steps"
    if yes or click.confirm(f"Remove {what} ({size(sum(count for _, count in groups))})?"):
        cleaning.remove_steps(store, unused, run)
        options.print_lines(f"Removed {what}.")


@click.command()
@click.option("--train", is_flag=True, help="Also train, kill, resume and decode, and estimate the thesis' trainings.")
@click.option("--gpus", metavar="0,1", help="GPUs to check, or none.  [default: all]")
@click.option("--cluster", type=options.FILE, help="Check Slurm, as this file says.")
@options.workdir
def doctor(train: bool, gpus: str | None, cluster: Path | None, workdir: Path) -> None:
    """Say what this machine has, and how to mend what it lacks."""
    from orchestrator.toolkits.machine.doctor import examine

    workdir, broken = workdir.expanduser(), False
    for finding in examine(workdir, gpus, cluster, build=train):
        options.print_lines(f"{finding.subject:11} {finding.found}")
        if finding.advice:
            options.print_lines(f"{'':11} -> {finding.advice}")
        broken |= finding.broken
    if broken:
        raise OrchestratorError("Something above must be mended before a run.")
    if train:
        from orchestrator.checkup.examination import check_training
        from orchestrator.checkup.placement import Placement

        options.print_lines("")
        for line in check_training(Placement(workdir, gpus, cluster)):
            options.print_lines(line)
