"""A table, apart from any format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from orchestrator.messages import some
from orchestrator.report.measurements import MeasuredRun, Measurement

NOT_RUN = "–"
LEGEND = (
    "Plain figures are measured here, with half the width of their 95% bootstrap interval after ±, and sd over "
    "seeds if there are several. Figures in [brackets] are published. A dash is not run yet. Δ is measured less "
    "published, shown only where data, settings and metric are the thesis' own. Bold marks the best system on a "
    "set and those not significantly worse (paired bootstrap, p ≥ 0.05)."
)


@dataclass(frozen=True)
class Figure:
    """A cell of numbers: ours, the published one, or both."""

    measured: float | None = None
    interval: tuple[float, float] | None = None
    sd: float | None = None
    published: float | None = None
    comparable: bool = False
    bold: bool = False
    expected: bool = True  # False where nothing of ours could ever stand
    digits: int = 2
    remark: str = ""

    @property
    def difference(self) -> float | None:
        if self.comparable and self.measured is not None and self.published is not None:
            return self.measured - self.published
        return None

    def parts(self) -> list[tuple[str, str]]:
        """Each piece's role and text."""
        parts = []
        if self.measured is not None:
            parts.append(("best" if self.bold else "measured", f"{self.measured:,.{self.digits}f}"))
        elif self.expected:
            parts.append(("missing", NOT_RUN))
        if self.interval:
            parts.append(("spread", f"±{(self.interval[1] - self.interval[0]) / 2:.2f}"))
        if self.sd is not None:
            parts.append(("spread", f"sd {self.sd:.2f}"))
        if self.remark:
            parts.append(("spread", f"({self.remark})"))
        if self.published is not None:
            parts.append(("published", f"[{self.published:,.{self.digits}f}]"))
        if self.difference is not None:
            parts.append(("difference", f"Δ{self.difference:+,.{self.digits}f}"))
        return parts


Cell = str | Figure


@dataclass
class Table:
    key: str  # for file names
    title: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    prose: bool = False  # the last column holds sentences
    detail: bool = False  # too long for the terminal

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Figure) for row in self.rows)


def figure(measurement: Measurement | None, bold: Iterable[Measurement] = (), remark: str = "") -> Figure:
    if measurement is None:
        return Figure()
    interval = measurement.resampled.interval()
    return Figure(measurement.value, interval, measurement.sd, bold=measurement in bold, remark=remark)


def published_only(value: float | None) -> Figure:
    return Figure(published=value, expected=False)


class ThesisTable(Table):
    """Sets our scores beside the published ones, and says underneath why they differ or are missing."""

    def __init__(self, run: MeasuredRun, number: int, title: str, header: list[str]) -> None:
        super().__init__(f"table-{number}", f"Table {number}: {title}", header)
        self._run = run
        self._reasons: dict[str, list[str]] = {}
        self._unfinished = self._unplanned = False

    def compare(self, cell: Figure, system: str, published: float | None, *more_reasons: str) -> Figure:
        reasons = [*self._run.differences(system), *more_reasons]
        if cell.measured is None:
            unfinished = not self._run.systems.get(system, {"complete": True})["complete"]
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
        results = self._run.results
        self.notes += notes
        for reason, systems in self._reasons.items():
            which = "" if reason.endswith("profile") else f" for {some(list(dict.fromkeys(systems)))}"
            self.notes.append(f"Not comparable with the published figures{which}: {reason}.")
        self.notes += results.details.get("notes", [])
        if self._unfinished:
            self.notes.append(f"To finish this run: {results.details['command']}")
        if self._unplanned:
            self.notes.append(
                f"To run all of the thesis' systems: python -m orchestrator run {self._run.task} --profile thesis"
            )
        return self
