"""Systems of several runs, set against one another wherever they were scored on the same lines."""

from collections import Counter

from orchestrator.collecting import distinct, grouped
from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import Measurement, best_of, leaders, p_value
from orchestrator.report.content.answer import margin, score_in_words, seeds_remark
from orchestrator.report.sections import Part, Section
from orchestrator.report.tables import Table, figure, number
from orchestrator.report.wording import count, metric_heading

_MOST_VERDICTS = 3
_NOTHING_SHARED = (
    "These runs share no test set, so no paired test between them is possible and their scores do not compare."
)


def _groups(contests: list[Contest]) -> list[list[Measurement]]:
    """Runs may rank by different metrics, so each is measured by all of them."""
    metrics = distinct(each.metric for each in contests)
    scores = (each.scored_by(metric) for contest in contests for metric in metrics for each in contest.ranked)
    return list(grouped(((each.run.purpose(each.system), each.test_set), each) for each in scores if each).values())


def _verdict(place: int, rivals: list[Measurement]) -> str:
    winner, *others = sorted(rivals, key=lambda each: each.loss)
    other = next(each for each in others if each.run is not winner.run)
    return (
        f"On set {place} ({winner.row.split}, {count(winner.row.n, 'line')}), `{winner.system}` of {winner.run.name} "
        f"is best, with {score_in_words(winner)}. {margin(winner, other, f'`{other.system}` of {other.run.name}')}"
    )


def comparison(task: str, contests: list[Contest]) -> list[Section]:
    """contests are the deciding ones of all the task's runs. There is no section unless two share a direction."""
    runs = Counter(direction for _, direction in {(each.run.name, each.direction) for each in contests})
    contests = [each for each in contests if runs[each.direction] > 1]
    if not contests:
        return []
    header = ["Set", "Metric", "Run", "System", "Score", "p against the best"]
    table = Table(task, f"Runs compared: {task}", header)
    groups = _groups(contests)
    shared = [group for group in groups if len({each.run for each in group}) > 1]
    for place, rivals in enumerate(shared or groups, 1):
        best, bold = best_of(rivals), leaders(rivals)
        for each in rivals:
            names = f"{place}: {each.row.split}", metric_heading(each.row.metric), each.run.name, each.system
            p = p_value(each, best) if best and each is not best else None
            table.add(*names, figure(each, bold), number(p, 3))
    table.notes.append(
        "Each numbered set is one list of references that several runs were scored on." if shared else _NOTHING_SHARED
    )
    answer = [_verdict(place, rivals) for place, rivals in enumerate(shared[:_MOST_VERDICTS], 1)]
    if len(shared) > _MOST_VERDICTS:
        answer.append(f"The runs share {count(len(shared) - _MOST_VERDICTS, 'more set')}.")
    if shared:
        answer.append(seeds_remark([each for rivals in shared for each in rivals]))
    parts = [Part("compared", "The scores side by side", [table])]
    return [Section("compared", table.title, answer or [_NOTHING_SHARED], parts=parts)]
