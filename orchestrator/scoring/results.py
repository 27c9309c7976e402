"""results.json, as programs and the report read it. docs/results.md gives the format."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_versioned
from orchestrator.local_paths import without_local_paths

if TYPE_CHECKING:
    from orchestrator.scoring.records import RowRecord, RunRecord

FORMAT = 1
RESULTS_FILE = "results.json"
SOME_OVERLAP = "some lines in training"  # beside a mean over several sets


@dataclass(frozen=True)
class Row:
    """One score. The paths lead to the text exactly as it was scored."""

    system: str
    split: str
    metric: str
    value: float
    n: int
    signature: str
    hypotheses: Path
    references: Path
    sources: Path | None = None
    seed: int | None = None
    unknown_words: dict[str, int] | None = None
    further_references: tuple[Path, ...] = ()
    frequencies: Path | None = None
    statistics: Path | None = None
    mean_of: Sequence[str] = ()
    speakers: Path | None = None
    in_training: int | None = None


def overlap_mark(seeds: "Sequence[Row] | Sequence[RowRecord]") -> str:
    """What stands beside a score of which some lines were also training data."""
    if not (count := max(row.in_training or 0 for row in seeds)):
        return ""
    return SOME_OVERLAP if seeds[0].mean_of else f"{count:,} of {seeds[0].n:,} in training"


@dataclass(frozen=True)
class Results:
    name: str
    recipe: str
    profile: str
    path: Path
    rows: list[Row]
    details: dict[str, Any] = field(repr=False)  # the whole file

    @cached_property
    def record(self) -> "RunRecord":
        """The whole file as typed records, with what an earlier release did not write filled in, and no local paths."""
        from pydantic import ValidationError

        from orchestrator.migrations.results import completed
        from orchestrator.scoring.records import RunRecord

        try:
            return RunRecord.model_validate(without_local_paths(completed(self.details)))
        except ValidationError as failure:
            error = failure.errors()[0]
            cause = f"{'.'.join(map(str, error['loc']))}: {error['msg']}"
        except (AttributeError, KeyError, TypeError, ValueError) as failure:
            cause = repr(failure)
        raise OrchestratorError(f"{self.path} is not a valid results file: {cause}.")

    def value(self, system: str, metric: str, split: str = "test") -> float:
        """A score; with several seeds, their mean."""
        values = [row.value for row in self.rows if (row.system, row.metric, row.split) == (system, metric, split)]
        if not values:
            raise OrchestratorError(f"{self.path} has no {metric} for {system} on {split}.")
        return sum(values) / len(values)


def _inside(folder: Path, relative: str) -> Path:
    if Path(relative).is_absolute() or ".." in Path(relative).parts:
        raise ValueError(f"'{relative}' leads out of the folder")
    return folder / relative


def _row(stored: dict[str, Any], folder: Path) -> Row:
    values = {each.name: stored[each.name] for each in fields(Row) if each.name in stored}
    for key in ("hypotheses", "references", "sources", "frequencies", "statistics", "speakers"):
        if values.get(key):
            values[key] = _inside(folder, values[key])
    values["further_references"] = tuple(_inside(folder, path) for path in values.get("further_references", ()))
    return Row(**values)


def read_results(path: str | Path) -> Results:
    """Read a run's results.json, given as the file or as its folder."""
    file = Path(path, RESULTS_FILE) if Path(path).is_dir() else Path(path)
    stored = read_versioned(file, FORMAT)
    if stored is None:
        raise OrchestratorError(f"{file}: no such file. Run a recipe first.")
    try:
        rows = [_row(row, file.parent) for row in stored["rows"]]
        return Results(file.absolute().parent.name, stored["recipe"], stored["profile"], file, rows, stored)
    except (KeyError, TypeError, ValueError) as error:
        raise OrchestratorError(f"{file} is not a valid results file: {error}.") from None
