"""What the thesis adds to the report of a run in one of its directions."""

from collections.abc import Callable
from pathlib import Path

from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.sections import Part, Section
from orchestrator.report.tables import Table
from orchestrator.report.wording import listed
from orchestrator.scoring.results import FORMAT, Results
from orchestrator.text.direction import ANY_LANGUAGE, Direction
from orchestrator.thesis import name_tables, published, sentence_tables
from orchestrator.thesis.figures import figures

_TABLES: dict[str, Callable[[MeasuredRun], list[Table]]] = {
    "translit": name_tables.tables,
    "translation": sentence_tables.translation_tables,
    "speech-cascade": sentence_tables.cascade_tables,
}
_NAMES, _SENTENCES, _SPEECH = Direction(ANY_LANGUAGE, "en"), Direction("en", "de"), Direction("en", "en")


def _legend() -> str:
    return (
        "Figures in [brackets] are published. Δ is measured less published, shown only where data, settings and "
        f"metric are the thesis' own. Published figures: {published.figures()['citation']}."
    )


def _thesis_part_of(run: MeasuredRun) -> MeasuredRun | None:
    """The run's systems in the thesis' directions, or None if the run is about other languages."""
    if run.record.task == "translit":
        languages = {system.language for system in run.systems.values()}
        if run.record.direction != _NAMES or not languages & set(published.names()):
            return None
        return run.only(name for name, system in run.systems.items() if system.direction.target == _NAMES.target)
    if run.record.task not in _TABLES or run.record.direction != _SENTENCES:
        return None
    return run.only(name for name, system in run.systems.items() if system.direction in (_SENTENCES, _SPEECH))


def parts(run: MeasuredRun) -> list[Part]:
    if (part := _thesis_part_of(run)) is None:
        return []
    tables = [table for table in _TABLES[run.record.task](part) if table.rows]
    return [Part("thesis", "The thesis' tables, beside its published figures", tables, figures(part), legend=_legend())]


def not_run(runs: list[MeasuredRun]) -> list[Section]:
    """The published figures of the tasks that are still to do, unless all the runs are about other languages."""
    done = {run.record.task for run in runs if _thesis_part_of(run)}
    missing = [task for task in _TABLES if task not in done]
    if not missing or (runs and not done):
        return []
    found = []
    for task in missing:
        stored = {"format": FORMAT, "recipe": task, "profile": "thesis", "rows": []}
        tables = _TABLES[task](MeasuredRun(Results(task, task, "thesis", Path(), [], stored)))
        found.append(
            Part("thesis", f"{task}: not run yet", [each for each in tables if not each.prose], legend=_legend())
        )
    answer = f"There is no run yet of {listed([f'`{task}`' for task in missing])} in the thesis' languages."
    return [Section("not-run", "The thesis' tasks that are not run yet", [answer], parts=found)]
