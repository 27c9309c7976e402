"""run, render and report."""

from pathlib import Path
from typing import Any

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError
from orchestrator.files import shipped
from orchestrator.messages import log

_THESIS_RECIPES = ("translit", "translation", "speech-cascade")
_SHIPPED = "\n  ".join(["\b\nThe shipped recipes:", *sorted(path.stem for path in shipped("recipes").glob("*.yaml"))])


@click.command(epilog=_SHIPPED)
@click.argument("recipe")
@options.profile
@options.settings
@click.option("--only", multiple=True, metavar="GLOB", help="Only these systems, and what they depend on.")
@click.option("--name", help="The results' name.  [default: RECIPE-PROFILE]")
@options.workdir
@click.option("--data-dir", type=options.FOLDER, help="Where corpora are downloaded to, or placed by hand.")
@click.option("--jobs", type=click.IntRange(min=1), help="Steps at a time.  [default: one a core]")
@click.option("--gpus", metavar="0,1", help="GPUs to use, or none.  [default: all]")
@click.option("--cluster", type=options.FILE, help="Run on Slurm, as this file says.")
@click.option("--dry-run", is_flag=True, help="List the steps and why each would run, the downloads and the disk.")
@click.option("--download-only", is_flag=True, help="Fetch the toolkits, corpora and hub models, and stop.")
@click.option("--no-test", is_flag=True, help="Leave the test sets undecoded, and score on dev alone.")
@click.option("--retrain", multiple=True, metavar="GLOB", help="Train these systems anew if their models are outdated.")
def run(dry_run: bool, download_only: bool, **given: Any) -> None:
    """Train, decode and score what RECIPE compares.

    RECIPE is your own YAML file, or one of the shipped recipes below.
    """
    from orchestrator.experiments.dry_run import describe
    from orchestrator.experiments.runner import Run, RunOptions
    from orchestrator.report.rendering.terminal import run_summary

    planned = Run(RunOptions(**given))
    if dry_run:
        options.print_lines(*describe(planned))
        return
    if download_only:
        planned.download()
        return
    results, problem = planned.execute()
    options.print_lines(*run_summary(results), f"Results: {results.path}")
    if problem:
        raise OrchestratorError(problem)
    redirected = any(setting.partition("=")[0].strip() in ("source", "target") for setting in given["settings"])
    if results.profile == "demo" and given["recipe"] in _THESIS_RECIPES and not redirected:
        full_size = RunOptions(given["recipe"], "thesis").command()
        options.print_lines(f"The thesis' own settings and data (meant for GPUs): {full_size}")


@click.command()
@click.argument("recipe")
@options.profile
@options.settings
@click.option("--out", type=options.FOLDER, required=True)
def render(recipe: str, profile: str, settings: tuple[str, ...], out: Path) -> None:
    """Write each system's OpenNMT-py or ESPnet configs. Needs neither data nor toolkits."""
    from orchestrator.experiments.render import render as write_configs

    count = len(write_configs(recipe, profile, settings, out))
    log.info(f"Wrote {count} systems' configs ({profile} profile) to {out}")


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
    options.print_lines(*lines[1:], f"Page: {built.page}", f"Markdown, LaTeX, CSV and plots are beside it.{more}")
