"""Tables for any run: every score, the data, and runs against one another."""

from collections import defaultdict
from itertools import combinations

from orchestrator.report.measurements import (
    MAIN_METRICS,
    METRIC_NAMES,
    MeasuredRun,
    Measurement,
    best_of,
    leaders,
    p_value,
)
from orchestrator.report.tables import Cell, Figure, Table, figure


def _main_metrics(run: MeasuredRun) -> list[str]:
    present = {metric for _, _, metric in run.scores}
    return [metric for metric in MAIN_METRICS if metric in present and not (metric == "ned" and "ned_lc" in present)]


def _against_best(measurement: Measurement, rivals: list[Measurement]) -> Figure:
    best = best_of(rivals)
    return Figure(p_value(measurement, best) if best and best is not measurement else None, expected=False, digits=3)


def all_scores(run: MeasuredRun) -> Table:
    metrics = [metric for metric in METRIC_NAMES if any(metric == key[2] for key in run.scores)]
    header = ["System", "Set", "Lines", *(METRIC_NAMES[metric] for metric in metrics), "p against the best"]
    table = Table("scores", "All scores", header)
    bold = set().union(*map(leaders, run.by_test_set(*metrics)))
    for rivals in run.by_test_set(*_main_metrics(run)):
        for main in rivals:
            scores = [run.get(main.row.system, metric, main.row.split) for metric in metrics]
            cells = [figure(each, bold) if each else Figure(expected=False) for each in scores]
            table.rows.append(
                [
                    run.title(main.row.system),
                    main.row.split,
                    Figure(main.row.n, digits=0),
                    *cells,
                    _against_best(main, rivals),
                ]
            )
    table.notes.append(
        "p is from a paired bootstrap test of "
        f"{' or '.join(METRIC_NAMES[each] for each in _main_metrics(run))}, against the best system on the same lines."
    )
    table.notes += run.results.details.get("notes", [])
    if unfinished := [name for name, system in run.systems.items() if not system["complete"]]:
        table.notes.append(
            f"{len(unfinished)} systems are not run yet. To finish this run: {run.results.details['command']}"
        )
    return table


def paired_tests(run: MeasuredRun) -> Table:
    table = Table(
        "paired-tests", "Paired tests", ["Set", "Metric", "System", "Against", "Difference", "p"], detail=True
    )
    for rivals in run.by_test_set(*_main_metrics(run), "bleu_tok"):
        for one, other in combinations(rivals if rivals[0].row.split != "dev" else [], 2):
            names: list[Cell] = [one.row.split, METRIC_NAMES[one.row.metric], one.row.system, other.row.system]
            table.rows.append([*names, Figure(one.value - other.value), Figure(p_value(one, other), digits=3)])
    return table


def data_table(run: MeasuredRun) -> Table:
    table = Table("data", "Data", ["Data", "Step", "Lines", "Dropped, or also in training"], prose=True, detail=True)
    for entry in run.results.details.get("data", []):
        facts = [f"{count:,} dropped: {reason}" for reason, count in entry.get("dropped", {}).items() if count]
        facts += [
            f"{name}: {each['seen']:,} of {each['lines']:,} in training"
            for name, each in entry.get("overlap", {}).items()
        ]
        table.rows.append(
            [entry["name"], entry["step"], Figure(entry.get("lines"), expected=False, digits=0), "; ".join(facts)]
        )
    table.notes += run.results.details.get("warnings", [])
    return table


def comparison(task: str, runs: list[MeasuredRun]) -> Table:
    """Systems of several runs, set against one another wherever they were scored on the same references."""
    table = Table(
        f"compare-{task}", f"Runs compared: {task}", ["Set", "Metric", "Run", "System", "Score", "p against the best"]
    )
    metrics = {metric for run in runs for metric in _main_metrics(run)}
    groups: dict[str, list[Measurement]] = defaultdict(list)
    for run in runs:
        for (_, split, metric), measurement in run.scores.items():
            if metric in metrics and split != "dev":
                groups[measurement.test_set].append(measurement)
    shared = [group for group in groups.values() if len({each.run for each in group}) > 1]
    for number, rivals in enumerate(shared or groups.values(), 1):
        bold = leaders(rivals)
        for each in rivals:
            names: list[Cell] = [
                f"{number}: {each.row.split}",
                METRIC_NAMES[each.row.metric],
                each.run,
                each.row.system,
            ]
            table.rows.append([*names, figure(each, bold), _against_best(each, rivals)])
    table.notes.append(
        "Each numbered set is one list of references that several runs were scored on."
        if shared
        else "These runs share no test set, so no paired test between them is possible and their scores do not compare."
    )
    return table
