"""The figures that a recipe carries from elsewhere, beside the run's own."""

from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, best_of
from orchestrator.report.tables import Figure, Table, figure, number
from orchestrator.report.wording import metric_name
from orchestrator.scoring.records import PublishedRecord


def _holds_for(published: PublishedRecord, contest: Contest) -> bool:
    return (
        published.split == contest.split
        and (published.direction or contest.run.record.direction) == contest.direction
        and published.lines in (None, contest.lines)
    )


def _ours(contest: Contest, metric: str) -> Measurement | None:
    """The last choice on dev, or else the best on dev, since the best of several on test flatters."""
    run = contest.run
    chosen = [each for each in contest.entries if run.systems[each.system].choice and each not in contest.bounds]
    on_dev = [run.get(each.system, contest.metric, "dev") for each in contest.ranked]
    ours = chosen[-1] if chosen else best_of(on_dev) if all(on_dev) else None
    return run.get((ours or contest.winner).system, metric, contest.split)


def outside_figures(run: MeasuredRun, contests: list[Contest]) -> Table:
    header = ["Set", "Other system", "Metric", "Its score", "This run", "Score", "Difference", "Source"]
    table = Table("outside", "Beside figures from elsewhere", header, prose=True)
    for published in run.record.published:
        contest = next((each for each in contests if _holds_for(published, each)), None)
        if contest and (ours := _ours(contest, published.metric)):
            table.rows.append(
                [
                    *(contest.title, published.system, metric_name(published.metric)),
                    Figure(published=published.value, expected=False),
                    *(ours.system, figure(ours), number(ours.value - published.value, signed=True)),
                    f"{'Rerun' if published.is_rerun else 'Published'}: {published.source}",
                ]
            )
    table.notes.append(
        "The recipe states the figures in brackets. Where dev allows, ours is the system that is best there."
    )
    return table
