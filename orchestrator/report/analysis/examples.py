"""Example outputs, chosen by a rule and never by eye."""

from collections.abc import Sequence

from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, lines_of
from orchestrator.report.tables import NOT_RUN, Cell, Quoted, Table

RULE = (
    "The lines at the 25th, 50th and 75th percentile of the systems' mean error, "
    "among lines that some system gets wrong."
)
_MOST_DIFFERENT = 3  # in favour of each of the two systems
Text = tuple[str, list[str], str]  # a name, the lines and their language


def output_text(run: MeasuredRun, output: Measurement) -> Text:
    return run.title(output.system), lines_of(output.row.hypotheses), run.systems[output.system].direction.target


def reference_text(run: MeasuredRun, output: Measurement, name: str = "reference") -> Text:
    return name, lines_of(output.row.references), run.systems[output.system].direction.target


def _texts(run: MeasuredRun, outputs: list[Measurement]) -> list[Text]:
    """The last output gives the source and the reference."""
    last, texts = outputs[-1], []
    if last.row.sources and not run.recognizes(last.system):
        texts.append(("source", lines_of(last.row.sources), run.systems[last.system].direction.source))
    return [*texts, *(output_text(run, each) for each in outputs), reference_text(run, last)]


def line_rows(label: str, line: int, texts: Sequence[Text]) -> list[list[Cell]]:
    """One line of each text. Only the first row has the label."""
    return [["" if at else label, name, Quoted(lines[line], code)] for at, (name, lines, code) in enumerate(texts)]


def _typical(outputs: list[Measurement]) -> list[int]:
    errors = [sum(line) for line in zip(*(output.segment_errors for output in outputs), strict=True)]
    ranked = sorted(range(len(errors)), key=errors.__getitem__)
    ranked = [line for line in ranked if errors[line] > 1e-9] or ranked
    return list(dict.fromkeys(ranked[len(ranked) * quarter // 4] for quarter in (1, 2, 3)))


def example_table(run: MeasuredRun, key: str, title: str, outputs: list[Measurement | None]) -> Table:
    """Typical lines of outputs that are on the same lines."""
    table = Table(key, title, ["Line", "System", "Text"], prose=True)
    found = [output for output in outputs if output]
    found = [output for output in found if output.row.n == found[-1].row.n]
    if not found:
        table.rows.append([NOT_RUN, NOT_RUN, "not run yet"])
        return table
    texts, table.scored = _texts(run, found), [each.row for each in found]
    for line in _typical(found):
        table.rows += line_rows(str(line + 1), line, texts)
    table.notes.append(f"From the {found[-1].row.split} set. {RULE}")
    return table


def most_different(key: str, contest: Contest) -> Table:
    """The lines on which the winner is furthest ahead of the runner-up, and furthest behind."""
    header = ["Line", "System", "Text"]
    table = Table(key, f"Lines on which the best two differ most: {contest.title}", header, prose=True, detail=True)
    pair = filter(None, (contest.winner, contest.runner_up))
    outputs = list(filter(None, (contest.run.line_errors(each.system, contest.split) for each in pair)))
    if len(outputs) == 2:
        lead = [second - first for first, second in zip(*(each.segment_errors for each in outputs), strict=True)]
        ranked, texts = sorted(range(len(lead)), key=lead.__getitem__), _texts(contest.run, outputs)
        ahead = [line for line in ranked[: -_MOST_DIFFERENT - 1 : -1] if lead[line] > 0]
        for line in [*ahead, *(line for line in ranked[:_MOST_DIFFERENT] if lead[line] < 0)]:
            table.rows += line_rows(str(line + 1), line, texts)
        table.scored = [each.row for each in outputs]
        table.notes.append(f"First come the lines where {outputs[0].system} is furthest ahead, then the reverse.")
    return table
