"""doctor."""

from pathlib import Path

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError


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
        options.print_lines([f"{finding.subject:11} {finding.found}"])
        if finding.advice:
            options.print_lines([f"{'':11} -> {finding.advice}"])
        broken |= finding.broken
    if broken:
        raise OrchestratorError("Something above must be mended before a run.")
    if train:
        from orchestrator.checkup.examination import check_training
        from orchestrator.checkup.placement import Placement

        options.print_lines([""])
        for line in check_training(Placement(workdir, gpus, cluster)):
            options.print_lines([line])


COMMANDS = [doctor]
