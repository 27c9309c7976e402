"""Tables for any run: the main scores, every score, the paired tests and the data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

from orchestrator.collecting import distinct
from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, p_value
from orchestrator.report.analysis.output_signs import Signs
from orchestrator.report.tables import Figure, Table, bare, figure, number
from orchestrator.report.wording import listed, metric_heading, metric_name
from orchestrator.scoring.table import METRICS

# Shown in the main table beside the metric that ranks.
_COMPANIONS = ("accuracy", "accuracy_top3", "wer", "cer", "bleu", "chrf", "comet")
_ALL_PAIRS = 10  # systems; the pairs of more would grow with their square


def _header(metrics: Sequence[str]) -> list[str]:
    return [
        name for metric in metrics for name in [metric_heading(metric), *(["Length ratio"] if metric == "chrf" else [])]
    ]


def _cells(contest: Contest, metrics: Sequence[str], signs: Signs) -> dict[Measurement, list[Figure]]:
    """Each entry's scores, and its p. The length ratio follows chrF, since too long an output raises that score."""
    cells, bold = {}, {metric: contest.leaders(metric) for metric in metrics}
    for entry in contest.entries:
        row = []
        for metric in metrics:
            score = entry.scored_by(metric)
            row.append(replace(figure(score, bold[metric]), bleu=None) if score else number(None))  # BLEU has a column
            if metric == "chrf":
                row.append(number(signs[entry.system, contest.split].length_ratio if score else None))
        p = None if entry.stands_for == contest.winner.stands_for else p_value(entry, contest.winner)
        cells[entry] = [*row, number(p, 3)]
    return cells


def _p_note(contests: list[Contest]) -> str:
    metrics = listed(distinct(metric_name(each.metric) for each in contests)).replace(" and ", " or ")
    return f"p is from a paired bootstrap test of {metrics}, against the best system on the same lines."


def main_table(contests: list[Contest], signs: Signs) -> Table:
    """Each contest's systems, best first."""
    ranking = {each.metric for each in contests}
    wanted = {*ranking, *_COMPANIONS} - ({"cer"} - ranking if len(ranking) > 1 else set())
    metrics = [metric for metric in METRICS if metric in wanted]
    title = f"Scores on {contests[0].split}" if len(contests) == 1 else "Main scores"
    table = Table("main", title, ["Set", "System", *_header(metrics), "p"], grouped=True)
    for contest in contests:
        cells = _cells(contest, metrics, signs)
        for score in [*contest.ranked, *contest.bounds]:
            if heard := contest.run.heard(score.system, contest.split):
                cells[score][metrics.index("wer")] = bare(heard)
            table.add(contest.title, contest.run.title(score.system), *cells[score])
    if any(each.runner_up for each in contests):
        table.notes.append(_p_note(contests))
    return table.trimmed()


def all_scores(run: MeasuredRun, contests: list[Contest], signs: Signs) -> Table:
    metrics = sorted({metric for _, _, metric in run.scores}, key=list(METRICS).index)
    table = Table("scores", "All scores", ["System", "Set", "Lines", *_header(metrics), "p against the best"])
    for contest in contests:
        for score, cells in _cells(contest, metrics, signs).items():
            table.add(run.title(score.system), contest.split, number(contest.lines, 0), *cells)
    table.notes += [_p_note(contests), *run.record.notes]
    if run.unfinished:
        table.notes.append(f"{len(run.unfinished)} systems are not run yet. To finish this run: {run.record.command}")
    return table


def seed_scores(contests: list[Contest]) -> Table:
    scores = [score for contest in contests for score in contest.entries if len(score.seeds) > 1]
    seeds = distinct(seed for score in scores for seed in score.seeds)
    header = ["System", "Set", "Metric", *(f"Seed {seed}" for seed in seeds), "Mean"]
    table = Table("seeds", "Each seed's score", header)
    for score in scores:
        by_seed = dict(zip(score.seeds, score.resampled.seeds, strict=True))
        names = score.system, score.row.split, metric_heading(score.row.metric)
        table.add(*names, *(number(by_seed.get(seed)) for seed in seeds), figure(score))
    return table


def paired_tests(contests: list[Contest]) -> Table:
    header = ["Set", "Metric", "System", "Against", "Difference", "p"]
    table = Table("paired-tests", "Paired tests", header, detail=True)
    for contest in contests:
        pairs = [(each, contest.winner) for each in contest.entries if each is not contest.winner]
        if len(contest.entries) <= _ALL_PAIRS:
            pairs = list(combinations(contest.entries, 2))
        for metric, pair in product(distinct([contest.metric, "bleu", "bleu_tok", "comet"]), pairs):
            one, other = (each.scored_by(metric) for each in pair)
            if one and other:
                numbers = Figure(one.value - other.value, row=one.row), number(p_value(one, other), 3)
                table.add(contest.split, metric_heading(metric), one.system, other.system, *numbers)
    table.notes.append("The difference is the system's score less the other's, and p is from a paired bootstrap test.")
    if any(len(contest.entries) > _ALL_PAIRS for contest in contests):
        table.notes.append(
            f"Of more than {_ALL_PAIRS} systems, each is set against the best. The page compares any two."
        )
    return table


def data_table(run: MeasuredRun) -> Table:
    table = Table("data", "Data", ["Data", "Step", "Lines", "Dropped, or also in training"], prose=True, detail=True)
    for entry in run.record.data:
        facts = [f"{count:,} dropped: {reason}" for reason, count in entry.dropped.items() if count]
        facts += [f"{name}: {each.seen:,} of {each.lines:,} in training" for name, each in entry.overlap.items()]
        table.add(entry.name, entry.step, number(entry.lines, 0), "; ".join(facts))
    table.notes += run.record.warnings
    return table
