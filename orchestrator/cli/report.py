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
    """Say which system won each run, and write a page with the details. By default, for all runs."""
    from orchestrator.report.build import build_report, legend
    from orchestrator.report.rendering import terminal

    built = build_report(workdir, names, profile)
    if everything:
        lines = [line for section in built.sections for line in terminal.everything(section)]
        lines += ["", f"{legend(built.sections)} Here, * stands for bold."]
    else:
        shown = [section for section in built.sections if section.run or section.key == "compared"] or built.sections
        lines = [line for section in shown for line in terminal.brief(section)]
        lines += ["", "* is the best or not significantly worse, and ± gives the 95% interval."]
    more = "" if everything else " --all prints every table."
    options.print_lines([*lines[1:], f"Page: {built.page}", f"Markdown, LaTeX, CSV and plots are beside it.{more}"])


COMMANDS = [report]
