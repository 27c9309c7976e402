"""normalize and score."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError


@click.command()
@click.option("--lang", type=click.Choice(["en", "de"]), required=True)
@click.option(
    "--style",
    type=click.Choice(["thesis", "spoken"]),
    default="thesis",
    show_default=True,
    help="spoken also writes out numbers and abbreviations.",
)
@options.input_file
def normalize(lang: str, style: str, file: Path) -> None:
    """Make text look like a recognizer's output, line for line."""
    from orchestrator.text.normalize import normalizer

    normalized = normalizer(lang, style)
    for batch in options.line_batches(file):
        options.print_lines(map(normalized, batch))


@click.command()
@click.argument("metric", type=click.Choice(["ned", "wer", "bleu", "ed", "accuracy", "chrf"]))
@click.argument("hyp", type=options.FILE)
@click.argument("ref", type=options.FILE)
@click.option(
    "--tokenize",
    type=click.Choice(["13a", "none", "conservative"]),
    help="Default: 13a for BLEU, none for WER. conservative gives the thesis' BLEU.",
)
@click.option("--lowercase", is_flag=True)
@click.option("--resegment", is_flag=True, help="Re-cut HYP into REF's lines first.")
@click.option("--json", "as_json", is_flag=True, help="Print value, n and signature as JSON.")
def score(
    metric: str, hyp: Path, ref: Path, tokenize: str | None, lowercase: bool, resegment: bool, as_json: bool
) -> None:
    """Score the lines of HYP against those of REF."""
    from orchestrator.scoring import metrics

    ours, theirs = ([line for batch in options.line_batches(file) for line in batch] for file in (hyp, ref))
    try:
        result = metrics.score(metric, ours, theirs, tokenize=tokenize, lowercase=lowercase, resegment=resegment)
    except OrchestratorError as error:
        raise OrchestratorError(f"{hyp} against {ref}: {error}") from None
    plain = f"{metric.upper()} {result.value:.2f}  n={result.n}  {result.signature}"
    options.print_lines([json.dumps(asdict(result)) if as_json else plain])


COMMANDS = [normalize, score]
