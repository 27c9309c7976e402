"""Tables for any run: the main scores, every score, the paired tests and the data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, p_value
from orchestrator.report.tables import Cell, Figure, Table, bare, figure, number
from orchestrator.report.wording import listed, metric_heading, metric_name
from orchestrator.scoring.records import OutputRecord
from orchestrator.scoring.table import METRICS

Signs = dict[tuple[str, str], OutputRecord]
# Shown in the main table beside the metric that ranks.
_COMPANIONS = ("accuracy", "accuracy_top3", "wer", "cer", "bleu", "chrf", "comet")
_ALL_PAIRS = 10  # systems; the pairs of more would grow with their square


def _header(metrics: Sequence[str]) -> list[str]:
    return [
        name for metric in metrics for name in [metric_heading(metric), *(["Length ratio"] if metric == "chrf" else [])]
    ]


def _score_cells(contest: Contest, metrics: Sequence[str], signs: Signs) -> dict[str, list[Cell]]:
    """By system. The length ratio follows chrF, since output that is too long raises that score."""
    cells: dict[str, list[Cell]] = {each.system: [] for each in contest.entries}
    for metric in metrics:
        bold = contest.leaders(metric)
        for system, row in cells.items():
            score = contest.run.get(system, metric, contest.split)
            row.append(replace(figure(score, bold), bleu=None) if score else number(None))  # BLEU has a column
            if metric == "chrf":
                row.append(number(signs[system, contest.split].length_ratio if score else None))
    return cells


def _against_winner(contest: Contest, score: Measurement) -> Figure:
    same = contest.run.stands_for(score.system) == contest.run.stands_for(contest.winner.system)
    return number(None if same else p_value(score, contest.winner), 3)


def _p_note(contests: list[Contest]) -> str:
    metrics = listed(list(dict.fromkeys(metric_name(each.metric) for each in contests))).replace(" and ", " or ")
    return f"p is from a paired bootstrap test of {metrics}, against the best system on the same lines."


def main_table(run: MeasuredRun, contests: list[Contest], signs: Signs) -> Table:
    """Each contest's systems, best first."""
    ranking = list(dict.fromkeys(each.metric for each in contests))
    wanted = {*ranking, *_COMPANIONS} - ({"cer"} - set(ranking) if len(ranking) > 1 else set())
    metrics = [metric for metric in METRICS if metric in wanted]
    title = f"Scores on {contests[0].split}" if len(contests) == 1 else "Main scores"
    table = Table("main", title, ["Set", "System", *_header(metrics), "p"], grouped=True)
    for contest in contests:
        cells = _score_cells(contest, metrics, signs)
        for score in [*contest.ranked, *contest.bounds]:
            if heard := run.heard(score.system, contest.split):
                cells[score.system][metrics.index("wer")] = bare(heard)
            names: list[Cell] = [contest.title, run.title(score.system)]
            table.rows.append([*names, *cells[score.system], _against_winner(contest, score)])
    if any(each.runner_up for each in contests):
        table.notes.append(_p_note(contests))
    return table.trimmed()


def all_scores(run: MeasuredRun, contests: list[Contest], signs: Signs) -> Table:
    metrics = [metric for metric in METRICS if metric in run.metrics]
    table = Table("scores", "All scores", ["System", "Set", "Lines", *_header(metrics), "p against the best"])
    for contest in contests:
        cells = _score_cells(contest, metrics, signs)
        for score in contest.entries:
            names: list[Cell] = [run.title(score.system), contest.split, number(contest.lines, 0)]
            table.rows.append([*names, *cells[score.system], _against_winner(contest, score)])
    table.notes += [_p_note(contests), *run.record.notes]
    if unfinished := [name for name, system in run.systems.items() if not system.complete]:
        table.notes.append(f"{len(unfinished)} systems are not run yet. To finish this run: {run.record.command}")
    return table


def seed_scores(contests: list[Contest]) -> Table:
    found = [(contest, score) for contest in contests for score in contest.entries if len(score.seeds) > 1]
    seeds = list(dict.fromkeys(seed for _, score in found for seed in score.seeds))
    table = Table(
        "seeds", "Each seed's score", ["System", "Set", "Metric", *(f"Seed {seed}" for seed in seeds), "Mean"]
    )
    for contest, score in found:
        by_seed = dict(zip(score.seeds, score.resampled.seeds, strict=True))
        names: list[Cell] = [score.system, contest.split, metric_heading(contest.metric)]
        table.rows.append([*names, *(number(by_seed.get(seed)) for seed in seeds), figure(score)])
    return table


def _pairs(contest: Contest) -> list[tuple[str, str]]:
    names, best = [each.system for each in contest.entries], contest.winner.system
    return (
        list(combinations(names, 2)) if len(names) <= _ALL_PAIRS else [(each, best) for each in names if each != best]
    )


def paired_tests(run: MeasuredRun, contests: list[Contest]) -> Table:
    header = ["Set", "Metric", "System", "Against", "Difference", "p"]
    table = Table("paired-tests", "Paired tests", header, detail=True)
    for contest in contests:
        for metric in dict.fromkeys([contest.metric, "bleu", "bleu_tok", "comet"]):
            for pair in _pairs(contest):
                one, other = (run.get(system, metric, contest.split) for system in pair)
                if one and other:
                    numbers = Figure(one.value - other.value, row=one.row), number(p_value(one, other), 3)
                    table.rows.append([contest.split, metric_heading(metric), *pair, *numbers])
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
        table.rows.append([entry.name, entry.step, number(entry.lines, 0), "; ".join(facts)])
    table.notes += run.record.warnings
    return table
