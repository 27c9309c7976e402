"""Example outputs, chosen by a rule and never by eye."""

from orchestrator.collecting import distinct
from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import Measurement, lines_of
from orchestrator.report.tables import NOT_RUN, Table, Text
from orchestrator.specs.routes import RECOGNITION

_RULE = (
    "The lines at the 25th, 50th and 75th percentile of the systems' mean error, "
    "among lines that some system gets wrong."
)
_MOST_DIFFERENT = 3  # in favour of each of the two systems


def output_text(output: Measurement) -> Text:
    return output.run.title(output.system), lines_of(output.row.hypotheses), output.record.direction.target


def reference_text(output: Measurement, name: str = "reference") -> Text:
    return name, lines_of(output.row.references), output.record.direction.target


def _quote(table: Table, lines: list[int], outputs: list[Measurement]) -> None:
    """The last output gives the source and the reference."""
    last, texts = outputs[-1], [*map(output_text, outputs), reference_text(outputs[-1])]
    if last.row.sources and last.run.purpose(last.system) is not RECOGNITION:
        texts.insert(0, ("source", lines_of(last.row.sources), last.record.direction.source))
    for line in lines:
        table.quote(str(line + 1), line, texts)
    table.scored = [each.row for each in outputs]


def _typical(outputs: list[Measurement]) -> list[int]:
    errors = [sum(line) for line in zip(*(output.segment_errors for output in outputs), strict=True)]
    ranked = sorted(range(len(errors)), key=errors.__getitem__)
    ranked = [line for line in ranked if errors[line] > 1e-9] or ranked
    return distinct(ranked[len(ranked) * quarter // 4] for quarter in (1, 2, 3))


def example_table(key: str, title: str, outputs: list[Measurement | None]) -> Table:
    """Typical lines of outputs that are on the same lines."""
    table = Table(key, title, ["Line", "System", "Text"], prose=True)
    found = [output for output in outputs if output]
    found = [output for output in found if output.row.n == found[-1].row.n]
    if found:
        _quote(table, _typical(found), found)
        table.notes.append(f"From the {found[-1].row.split} set. {_RULE}")
    else:
        table.add(NOT_RUN, NOT_RUN, "not run yet")
    return table


def most_different(contest: Contest) -> Table:
    """The lines on which the winner is furthest ahead of the runner-up, and furthest behind."""
    title = "Lines on which the best two differ most"
    table = Table("differences", title, ["Line", "System", "Text"], prose=True, detail=True)
    pair = filter(None, (contest.winner, contest.runner_up))
    outputs = list(filter(None, (contest.run.line_errors(each.system, contest.split) for each in pair)))
    if len(outputs) == 2:
        lead = [second - first for first, second in zip(*(each.segment_errors for each in outputs), strict=True)]
        ranked = sorted(range(len(lead)), key=lead.__getitem__)
        ahead = [line for line in ranked[: -_MOST_DIFFERENT - 1 : -1] if lead[line] > 0]
        _quote(table, [*ahead, *(line for line in ranked[:_MOST_DIFFERENT] if lead[line] < 0)], outputs)
        table.notes.append(f"First come the lines where {outputs[0].system} is furthest ahead, then the reverse.")
    return table
