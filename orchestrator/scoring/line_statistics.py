"""The file that holds a score's statistics: for each scored line, a line of numbers with tabs between them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from orchestrator.files import write_lines
from orchestrator.migrations.results import scored_with
from orchestrator.scoring.results import Row
from orchestrator.scoring.scorers import Counts, Texts
from orchestrator.scoring.table import METRICS
from orchestrator.text.language_table import Language


def write_statistics(path: Path, rows: Iterable[Counts]) -> None:
    write_lines(path, ("\t".join(map(str, row)) for row in rows))


def read_statistics(row: Row, hypotheses: list[str], references: list[list[str]]) -> Any:
    """As an array. Where a row has no such file, its lines are counted again."""
    import numpy as np

    if row.statistics:
        return np.loadtxt(row.statistics, ndmin=2)
    tokenize, top, spaces = scored_with(row.signature)
    texts = Texts(hypotheses, references, [], Language("", spaces=spaces), tokenize, top)
    return np.array(METRICS[row.metric].statistics(texts).rows, np.float64)
