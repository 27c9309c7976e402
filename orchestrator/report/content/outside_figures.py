"""The figures that a recipe carries from elsewhere, beside the run's own."""

from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, best_of
from orchestrator.report.sections import Part
from orchestrator.report.tables import Table, figure, number, published_only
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
    chosen = [each for each in contest.entries if each.record.choice and each not in contest.bounds]
    on_dev = [contest.run.get(each.system, contest.metric, "dev") for each in contest.ranked]
    ours = chosen[-1] if chosen else best_of(on_dev) if all(on_dev) else None
    return contest.run.get((ours or contest.winner).system, metric, contest.split)


def outside_figures(run: MeasuredRun, contests: list[Contest]) -> Part:
    header = ["Set", "Other system", "Metric", "Its score", "This run", "Score", "Difference", "Source"]
    table = Table("outside", "Beside figures from elsewhere", header, prose=True)
    for published in run.record.published:
        contest = next((each for each in contests if _holds_for(published, each)), None)
        if contest and (ours := _ours(contest, published.metric)):
            theirs = published.system, metric_name(published.metric), published_only(published.value)
            lead = number(ours.value - published.value, signed=True)
            source = f"{'Rerun' if published.is_rerun else 'Published'}: {published.source}"
            table.add(contest.title, *theirs, ours.system, figure(ours), lead, source)
    table.notes.append(
        "The recipe states the figures in brackets. Where dev allows, ours is the system that is best there."
    )
    return Part("outside", table.title, [table])
