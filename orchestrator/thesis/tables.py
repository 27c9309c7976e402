"""A table that sets our scores beside the published ones."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.messages import some
from orchestrator.report.analysis.examples import example_table
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement
from orchestrator.report.tables import Figure, Table, figure
from orchestrator.report.wording import sentence_case


def published_only(value: float | None) -> Figure:
    return Figure(published=value, expected=False)


def differences(run: MeasuredRun, system: str) -> list[str]:
    """Why the system cannot be set against the thesis' figure."""
    return run.systems[system].differences if system in run.systems else ["not a system of this run"]


def _caption(number: int, title: str) -> str:
    """A paper numbers its tables itself."""
    return f"{sentence_case(title)}, as in the thesis' Table {number}"


def examples(run: MeasuredRun, number: int, title: str, outputs: list[Measurement | None]) -> Table:
    table = example_table(run, f"table-{number}", f"Table {number}: {title}", outputs)
    return replace(table, caption=_caption(number, title))


class ThesisTable(Table):
    """Sets our scores beside the published ones, and says underneath why they differ or are missing."""

    def __init__(self, run: MeasuredRun, number: int, title: str, header: list[str]) -> None:
        super().__init__(f"table-{number}", f"Table {number}: {title}", header, caption=_caption(number, title))
        self._run = run
        self._reasons: dict[str, list[str]] = {}
        self._unfinished = self._unplanned = False

    def compare(self, cell: Figure, system: str, published: float | None, *more_reasons: str) -> Figure:
        reasons = [*differences(self._run, system), *more_reasons]
        if cell.measured is None:
            unfinished = system in self._run.systems and not self._run.systems[system].complete
            self._unfinished, self._unplanned = self._unfinished or unfinished, self._unplanned or not unfinished
        elif published is not None:
            for reason in reasons:
                self._reasons.setdefault(reason, []).append(system)
        return replace(cell, published=published, comparable=not reasons)

    def score(
        self, system: str, metric: str, split: str, published: float | None, bold: Iterable[Measurement] = ()
    ) -> Figure:
        return self.compare(figure(self._run.get(system, metric, split), bold), system, published)

    def finish(self, *notes: str) -> "ThesisTable":
        record = self._run.record
        self.notes += notes
        for reason, systems in self._reasons.items():
            which = "" if reason.endswith("profile") else f" for {some(list(dict.fromkeys(systems)))}"
            self.notes.append(f"Not comparable with the published figures{which}: {reason}.")
        self.notes += record.notes
        if self._unfinished:
            self.notes.append(f"To finish this run: {record.command}")
        if self._unplanned:
            self.notes.append(
                f"To run all of the thesis' systems: python -m orchestrator run {record.task} --profile thesis"
            )
        return self
