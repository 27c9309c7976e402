"""report."""

from pathlib import Path

import click

from orchestrator.cli import options


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--profile", type=options.PROFILE, help="Only the runs of this profile.")
@click.option("--all", "everything", is_flag=True, help="Print every table, not only each run's main one.")
@options.workdir
def report(names: tuple[str, ...], profile: str | None, everything: bool, workdir: Path) -> None:
    """Rebuild the thesis' tables from runs' results, and compare the runs. By default, all of them."""
    from orchestrator.report.build import build_report

    lines, page = build_report(workdir, names, profile)
    options.print_lines([*lines, f"Page: {page}", "Markdown, LaTeX, CSV and plots are beside it."])


COMMANDS = [report]
