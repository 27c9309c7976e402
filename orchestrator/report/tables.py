"""A table, apart from any format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from orchestrator.collecting import distinct, grouped
from orchestrator.report.wording import metric_heading, spelled_out
from orchestrator.scoring.results import Row

if TYPE_CHECKING:  # `run` prints a table, and must not wait for numpy
    from orchestrator.report.analysis.measurements import Measurement

NOT_RUN = "–"
LEGEND = (
    "Figures are measured here, with half the width of their 95% bootstrap interval after ±, and sd over seeds if "
    "there are several. Intervals and tests cover the choice of lines, and the luck of a training only where there "
    "are several seeds. A dash is not run yet. Bold marks the best system on a set and those not significantly "
    "worse (paired bootstrap, p ≥ 0.05)."
)
_MARKS = {
    "best": "Bold is the best, or not significantly worse (paired bootstrap, p ≥ 0.05).",
    "±": "After ± is half the width of the 95% bootstrap interval.",
    "sd": "sd is the standard deviation over seeds.",
    "published": "A figure in brackets is published, and was not measured here.",
    "difference": "Δ is measured less published.",
    "missing": "A dash is not run yet.",
    "overlap": "Lines in training are lines of the set that are also training data, which flatters the score.",
}


@dataclass(frozen=True)
class Figure:
    """A cell of numbers: ours, a published one, or both."""

    measured: float | None = None
    interval: tuple[float, float] | None = None
    sd: float | None = None
    published: float | None = None
    comparable: bool = False
    bold: bool = False
    expected: bool = True  # False where nothing of ours could ever stand
    digits: int = 2
    remark: str = ""
    signed: bool = False
    bleu: float | None = None  # beside a chrF, which text that only looks like the language can earn
    row: Row | None = None  # the score that it shows
    overlap: str = ""  # with the training data

    @property
    def difference(self) -> float | None:
        if self.comparable and self.measured is not None and self.published is not None:
            return self.measured - self.published
        return None

    def parts(self) -> list[tuple[str, str]]:
        """Each piece's role and text."""
        parts, sign = [], "+" if self.signed else ""
        if self.measured is not None:
            parts.append(("best" if self.bold else "measured", f"{self.measured:{sign},.{self.digits}f}"))
        elif self.expected:
            parts.append(("missing", NOT_RUN))
        if self.interval:
            parts.append(("spread", f"±{(self.interval[1] - self.interval[0]) / 2:.2f}"))
        if self.sd is not None:
            parts.append(("spread", f"sd {self.sd:.2f}"))
        if self.bleu is not None:
            parts.append(("spread", f"(BLEU {self.bleu:{sign}.2f})"))
        if self.overlap:
            parts.append(("spread", f"({self.overlap})"))
        if self.remark:
            parts.append(("spread", f"({self.remark})"))
        if self.published is not None:
            parts.append(("published", f"[{self.published:,.{self.digits}f}]"))
        if self.difference is not None:
            parts.append(("difference", f"Δ{self.difference:+,.{self.digits}f}"))
        return parts


class Quoted(str):
    """Text from the data. Its language decides its direction and its font on the page."""

    language: str

    def __new__(cls, text: str, language: str) -> Self:
        quoted = super().__new__(cls, text)
        quoted.language = language
        return quoted


Cell = str | Figure
Text = tuple[str, list[str], str]  # a name, the lines and their language


@dataclass
class Table:
    key: str  # for file names
    title: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    prose: bool = False  # the last column holds sentences
    detail: bool = False  # too long for the terminal and for report.tex
    grouped: bool = False  # the first column names groups of rows
    scored: list[Row] = field(default_factory=list)  # the scores behind it that no cell shows as they are
    caption: str = ""  # in a paper, if the title will not do

    def add(self, *cells: Cell) -> None:
        self.rows.append(list(cells))

    def quote(self, label: str, line: int, texts: Iterable[Text]) -> None:
        """A row for this line of each text. Only the first has the label."""
        for place, (name, lines, language) in enumerate(texts):
            self.add("" if place else label, name, Quoted(lines[line], language))

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Figure) for row in self.rows)

    def _figures(self) -> list[Figure]:
        return [cell for row in self.rows for cell in row if isinstance(cell, Figure)]

    def _scores(self) -> list[Row]:
        return [*(cell.row for cell in self._figures() if cell.row), *self.scored]

    def terms(self) -> list[str]:
        return spelled_out(row.metric for row in self._scores())

    def signatures(self) -> list[str]:
        """The sets that its scores are on, and how each metric was computed."""
        sizes = grouped((row.split, row.n) for row in self._scores())
        spans = {split: " to ".join(f"{n:,}" for n in sorted({min(each), max(each)})) for split, each in sizes.items()}
        sets = ", ".join(f"{split} ({span} lines)" for split, span in spans.items())
        signed = distinct(f"{metric_heading(row.metric)}: {row.signature}" for row in self._scores())
        return [f"Scored on {sets}.", *signed] if sets else []

    def all_notes(self) -> list[str]:
        """What it needs to be read apart from the report."""
        used = {role for cell in self._figures() if cell.row or not cell.bold for role, _ in cell.parts()}
        used |= {"±" for cell in self._figures() if cell.interval} | {"sd" for cell in self._figures() if cell.sd}
        used |= {"overlap" for cell in self._figures() if cell.overlap}
        key = " ".join([*self.terms(), *(text for mark, text in _MARKS.items() if mark in used)])
        return [*filter(None, [key]), *self.notes, *self.signatures()]

    def trimmed(self) -> Self:
        """Drop the columns that hold nothing, and the column of groups if there is one group only."""
        columns = range(1 if self.grouped and len({row[0] for row in self.rows}) == 1 else 0, len(self.header))
        kept = [at for at in columns if any(row[at] not in ("", number(None)) for row in self.rows)]
        self.grouped = self.grouped and 0 in kept
        self.header, self.rows = [self.header[at] for at in kept], [[row[at] for at in kept] for row in self.rows]
        return self


def figure(measurement: "Measurement | None", bold: Iterable["Measurement"] = (), remark: str = "") -> Figure:
    if measurement is None:
        return Figure()
    spread = measurement.resampled
    return replace(bare(measurement), interval=spread.interval(), sd=spread.sd, bold=measurement in bold, remark=remark)


def bare(measurement: "Measurement") -> Figure:
    """A score without its spread."""
    return Figure(measurement.value, bleu=measurement.bleu, row=measurement.row, overlap=measurement.overlap)


def number(value: float | None, digits: int = 2, signed: bool = False) -> Figure:
    """A plain number, or an empty cell."""
    return Figure(expected=False) if value is None else Figure(value, digits=digits, signed=signed)


def published_only(value: float | None) -> Figure:
    return Figure(published=value, expected=False)
