"""doctor."""

from pathlib import Path

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError


@click.command()
@options.workdir
def doctor(workdir: Path) -> None:
    """Say what this machine has, and how to mend what it lacks."""
    from orchestrator.toolkits.doctor import examine

    findings = list(examine(workdir))
    for finding in findings:
        options.print_lines(
            [
                f"{finding.subject:11} {finding.found}",
                *[f"{'':11} -> {finding.advice}"] * bool(finding.advice),
            ]
        )
    if any(finding.broken for finding in findings):
        raise OrchestratorError("Something above must be mended before a run.")


COMMANDS = [doctor]
