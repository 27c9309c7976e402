"""The step that gives a system of several directions the mean of their scores."""

import statistics
from itertools import chain
from pathlib import Path

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.experiments.evaluation import SOURCES_FILE, ScoreRow, Scores
from orchestrator.files import stored_lines, write_lines


def mean_step(label: str, scores: list[Step]) -> Step:
    """Of the metrics that all directions have."""
    metrics = [
        name for name in scores[0].settings["metrics"] if all(name in each.settings["metrics"] for each in scores)
    ]
    inputs = {f"score{number}": step for number, step in enumerate(scores)}
    return Step("score", label, "score", average, {"metrics": metrics, "mean_of": len(scores)}, inputs)


def is_mean(step: Step) -> bool:
    return step.action is average


def _mean_row(rows: list[ScoreRow]) -> ScoreRow:
    """Its signature keeps what the directions' signatures share."""
    shared = [
        part for part in rows[0]["signature"].split("|") if all(part in row["signature"].split("|") for row in rows)
    ]
    return ScoreRow(
        metric=rows[0]["metric"],
        value=statistics.fmean(row["value"] for row in rows),
        n=sum(row["n"] for row in rows),
        signature="|".join([*shared, f"mean-of:{len(rows)}"]),
        stem=rows[0]["stem"],
        references=1,
    )


def average(job: Job) -> Scores:
    """The text that it leaves is that of all directions, one after the other."""
    folders = [f"score{number}" for number in range(job.settings["mean_of"])]
    results = list(map(job.result_of, folders))
    all_rows = [row for result in results for row in result["rows"]]
    rows = [_mean_row([row for row in all_rows if row["metric"] == metric]) for metric in job.settings["metrics"]]
    for name in {SOURCES_FILE, *(f"{row['stem']}.{suffix}" for row in rows for suffix in ("hyp", "ref"))}:
        write_lines(name, chain.from_iterable(stored_lines(Path(folder, name)) for folder in folders))
    output = {"length_ratio": statistics.fmean(result["output"]["length_ratio"] for result in results)}
    return Scores(rows=rows, unknown_words=None, output=output, warnings=[])
