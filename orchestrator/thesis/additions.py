"""What the thesis adds to the report of a run of one of its recipes."""

from collections.abc import Callable
from pathlib import Path

from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.sections import Part, Section
from orchestrator.report.tables import Table
from orchestrator.report.wording import names
from orchestrator.scoring.results import FORMAT, Results
from orchestrator.specs.layers import PROFILES
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.overrides import starts
from orchestrator.text.direction import ANY_LANGUAGE, Direction
from orchestrator.thesis import name_tables, published, sentence_tables
from orchestrator.thesis.figures import figures

_TABLES: dict[str, Callable[[MeasuredRun], list[Table]]] = {
    "translit": name_tables.tables,
    "translation": sentence_tables.translation_tables,
    "speech-cascade": sentence_tables.cascade_tables,
}
_NAMES = Direction(ANY_LANGUAGE, "en")


def _legend() -> str:
    return (
        "Figures in [brackets] are published. Δ is measured less published, shown only where data, settings and "
        f"metric are the thesis' own. Published figures: {published.figures()['citation']}."
    )


def _systems_of(task: str) -> set[str]:
    return {name for profile in PROFILES for name in starts(load_recipe(task, profile).layers)}


def _is_of_the_thesis(run: MeasuredRun) -> bool:
    """Its recipe in its direction. A file may extend that, but with systems of its own it is another study."""
    record = run.record
    if record.builds_on not in _TABLES:
        return False
    own = {each.base for each in run.systems.values() if each.kind not in ("cascade", "transcripts")}
    if record.recipe != record.builds_on and not own <= _systems_of(record.builds_on):
        return False
    if record.task == "translit":
        languages = {system.language for system in run.systems.values()}
        return record.direction == _NAMES and bool(languages & set(published.names()))
    return record.direction == sentence_tables.SENTENCES


def parts(run: MeasuredRun) -> list[Part]:
    if not _is_of_the_thesis(run):
        return []
    tables = _TABLES[run.record.task](run)
    return [Part("thesis", "The thesis' tables, beside its published figures", tables, figures(run), legend=_legend())]


def not_run(runs: list[MeasuredRun]) -> list[Section]:
    """The published figures of the tasks that are still to do, unless none of the runs is the thesis'."""
    done = {run.record.task for run in runs if _is_of_the_thesis(run)}
    missing = [task for task in _TABLES if task not in done]
    if not missing or (runs and not done):
        return []
    found = []
    for task in missing:
        stored = {"format": FORMAT, "recipe": task, "profile": "thesis", "rows": []}
        run = MeasuredRun(Results(task, task, "thesis", Path(), [], stored))
        tables = [table for table in _TABLES[task](run) if not table.prose]
        found.append(Part("thesis", f"{task}: not run yet", tables, legend=_legend()))
    answer = f"There is no run yet of {names(missing)} in the thesis' languages."
    return [Section("not-run", "The thesis' tasks that are not run yet", [answer], parts=found)]
