"""A table that sets our scores beside the published ones."""

from collections.abc import Iterable
from dataclasses import replace

from orchestrator.collecting import distinct, grouped
from orchestrator.messages import some
from orchestrator.report.analysis.examples import example_table
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement
from orchestrator.report.tables import Figure, Table, figure
from orchestrator.report.wording import sentence_case


def _caption(number: int, title: str) -> str:
    """A paper numbers its tables itself."""
    return f"{sentence_case(title)}, as in the thesis' Table {number}"


def examples(number: int, title: str, outputs: list[Measurement | None]) -> Table:
    table = example_table(f"table-{number}", f"Table {number}: {title}", outputs)
    return replace(table, caption=_caption(number, title))


class ThesisTable(Table):
    """Sets our scores beside the published ones, and says underneath why they differ or are missing."""

    def __init__(self, run: MeasuredRun, number: int, title: str, header: list[str]) -> None:
        super().__init__(f"table-{number}", f"Table {number}: {title}", header, caption=_caption(number, title))
        self.run = run
        self._reasons: list[tuple[str, str]] = []  # each with the system that it holds for
        self._missing: set[str] = set()

    def compare(self, cell: Figure, system: str, published: float | None, *more_reasons: str) -> Figure:
        known = self.run.systems.get(system)
        reasons = [*(known.differences if known else ["not a system of this run"]), *more_reasons]
        if cell.measured is None:
            self._missing.add(system)
        elif published is not None:
            self._reasons += [(reason, system) for reason in reasons]
        return replace(cell, published=published, comparable=not reasons)

    def score(
        self, system: str, metric: str, split: str, published: float | None, bold: Iterable[Measurement] = ()
    ) -> Figure:
        return self.compare(figure(self.run.get(system, metric, split), bold), system, published)

    def finish(self, *notes: str) -> "ThesisTable":
        record = self.run.record
        self.notes += notes
        for reason, systems in grouped(self._reasons).items():
            which = "" if reason.endswith("profile") else f" for {some(distinct(systems))}"
            self.notes.append(f"Not comparable with the published figures{which}: {reason}.")
        self.notes += record.notes
        if self._missing.intersection(self.run.unfinished):
            self.notes.append(f"To finish this run: {record.command}")
        if self._missing.difference(self.run.unfinished):
            self.notes.append(
                f"To run all of the thesis' systems: python -m orchestrator run {record.task} --profile thesis"
            )
        return self
