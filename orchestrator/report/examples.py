"""Example outputs, chosen by a rule and never by eye."""

from orchestrator.report.measurements import MeasuredRun, Measurement, lines_of
from orchestrator.report.tables import NOT_RUN, Table

RULE = (
    "The lines at the 25th, 50th and 75th percentile of the systems' mean error, "
    "among lines that some system gets wrong."
)


def errors_of(run: MeasuredRun, system: str, split: str) -> Measurement | None:
    """The score whose per-line values rank a system's output."""
    return next(filter(None, (run.get(system, metric, split) for metric in ("ned", "wer", "chrf"))), None)


def _typical(outputs: list[Measurement]) -> list[int]:
    errors = [sum(line) for line in zip(*(output.segment_errors for output in outputs), strict=True)]
    ranked = sorted(range(len(errors)), key=errors.__getitem__)
    ranked = [line for line in ranked if errors[line] > 1e-9] or ranked
    return list(dict.fromkeys(ranked[len(ranked) * quarter // 4] for quarter in (1, 2, 3)))


def example_table(run: MeasuredRun, number: int, title: str, outputs: list[Measurement | None]) -> Table:
    """outputs are on the same lines; the last gives the source and the reference."""
    table = Table(f"table-{number}", f"Table {number}: {title}", ["Line", "System", "Text"], prose=True)
    found = [output for output in outputs if output]
    found = [output for output in found if output.row.n == found[-1].row.n]
    if not found:
        table.rows.append([NOT_RUN, NOT_RUN, "not run yet"])
        return table
    last = found[-1].row
    files = [("source", last.sources)] if last.sources and last.metric != "wer" else []
    files += [(run.title(output.row.system), output.row.hypotheses) for output in found]
    texts = [(name, lines_of(path)) for name, path in [*files, ("reference", last.references)]]
    for line in _typical(found):
        table.rows += [["" if place else str(line + 1), name, text[line]] for place, (name, text) in enumerate(texts)]
    table.notes.append(f"From the {last.split} set. {RULE}")
    return table
