"""What a report is made of, apart from any format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from orchestrator.report.analysis.explain import Explanation
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.tables import Figure, Table
from orchestrator.report.wording import direction_name


@dataclass(frozen=True)
class Plot:
    """A figure for papers, which is saved as PDF and SVG."""

    key: str  # for file names
    title: str
    draw: Callable[[Any], None]  # on matplotlib's axes
    height: float = 3.6  # in inches
    note: str = ""  # drawn beneath it, so that it travels with the file


@dataclass(frozen=True)
class Dot:
    label: str
    figure: Figure
    mark: str = ""  # a word that singles this one out


@dataclass(frozen=True)
class DotPlot:
    """A table's scores, each with its interval, on one axis."""

    table: Table
    axis: str
    dots: list[Dot]
    from_zero: bool = False  # the scores are differences


@dataclass
class Part:
    """What one click opens on the page. Tables without rows are left out."""

    key: str
    title: str
    tables: list[Table]
    plots: list[Plot] = field(default_factory=list)
    dot_plots: list[DotPlot] = field(default_factory=list)
    legend: str = ""  # for marks that only this part uses

    def __post_init__(self) -> None:
        self.tables = [table for table in self.tables if table.rows]


@dataclass
class Section:
    """A run, or a comparison of runs. In its sentences, backticks mark a system's name."""

    key: str  # its folder
    title: str
    answer: list[str]
    warnings: list[str] = field(default_factory=list)
    main: Table | None = None
    parts: list[Part] = field(default_factory=list)
    run: MeasuredRun | None = None
    explanations: list[Explanation] = field(default_factory=list)  # one for each deciding contest
    samples: Table | None = None  # a few lines of output, where the main table has chrF

    def file_stem(self, key: str) -> str:
        """Files of several runs end up in one paper's folder."""
        return f"{self.key}-{key}"

    def path(self, key: str, suffix: str) -> str:
        """Of a table's or a plot's file, in the report's folder."""
        return f"tables/{self.key}/{self.file_stem(key)}.{suffix}"

    def caption(self, table: Table) -> str:
        origin = f" Run {self.title}, {direction_name(self.run.record.direction)}." if self.run else ""
        return f"{table.caption or table.title}.{origin}"

    def tables(self) -> list[Table]:
        further = [each.tables for each in self.parts] + [each.tables for each in self.explanations]
        return [*filter(None, [self.main, self.samples]), *chain.from_iterable(further)]

    def plots(self) -> list[Plot]:
        return [plot for part in self.parts for plot in part.plots]
