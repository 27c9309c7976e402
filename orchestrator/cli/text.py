"""normalize and score."""

import json
import sys
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import click

from orchestrator.cli import options
from orchestrator.errors import OrchestratorError
from orchestrator.messages import log

STYLE = click.Choice(["thesis", "spoken"])


class _MetricChoice(click.Choice[str]):
    """Reads the table only when `score` is used, so that other commands start at once."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @cached_property
    def choices(self) -> list[str]:  # type: ignore[override]
        from orchestrator.scoring.table import METRICS

        return list(METRICS)


def _warn_about(lang: str, style: str | None) -> None:
    from orchestrator.text.languages import language_code
    from orchestrator.text.normalize import style_warning

    if language_code(lang) is None:
        log.warning(f"'{lang}' is not a known language code, so generic rules apply.")
    if style and (warning := style_warning(lang, style)):
        log.warning(warning)


@click.command()
@click.option("--lang", metavar="CODE", required=True, help="The language of the text, such as en, fr or aym.")
@click.option(
    "--style",
    type=STYLE,
    default="thesis",
    show_default=True,
    help="spoken also writes out numbers and abbreviations.",
)
@options.input_file
def normalize(lang: str, style: str, file: Path) -> None:
    """Make text look like a recognizer's output, line for line."""
    from orchestrator.text.normalize import normalizer

    _warn_about(lang, style)
    normalized = normalizer(lang, style)
    for batch in options.line_batches(file):
        options.print_lines(map(normalized, batch))


def _lines_with_tabs(file: Path) -> list[str]:
    from orchestrator.text import lines

    batches = lines.raw_batches(sys.stdin.buffer, "standard input") if str(file) == "-" else lines.file_batches(file)
    return [line for batch in batches for line in batch]


@click.command()
@click.argument("metric", type=_MetricChoice())
@click.argument("hyp", type=options.FILE)
@click.argument("refs", metavar="REF [REF]...", type=options.FILE, nargs=-1, required=True)
@click.option("--lang", metavar="CODE", help="The language of the text, which picks the tokenizer and the normalizer.")
@click.option("--style", type=STYLE, help="Normalize both sides first.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="For accuracy and mrr: count the first N of each line's tab-separated candidates.",
)
@click.option(
    "--tokenize",
    metavar="NAME",
    help="For BLEU and WER: one of sacrebleu's tokenizers (13a, none, intl, char, zh, ja-mecab, ...), or conservative, "
    "which gives the thesis' BLEU. Default: the language's, which for most is 13a for BLEU and none for WER.",
)
@click.option("--lowercase", is_flag=True, help="Ignore case.")
@click.option("--resegment", is_flag=True, help="Re-cut HYP into the first REF's lines first.")
@click.option("--json", "as_json", is_flag=True, help="Print value, n and signature as JSON.")
def score(
    metric: str,
    hyp: Path,
    refs: tuple[Path, ...],
    lang: str | None,
    style: str | None,
    top: int | None,
    tokenize: str | None,
    lowercase: bool,
    resegment: bool,
    as_json: bool,
) -> None:
    """Score the lines of HYP against those of one or more references."""
    from orchestrator.scoring import metrics
    from orchestrator.text.languages import mostly_unspaced

    if lang:
        _warn_about(lang, style)
    hypotheses, references = _lines_with_tabs(hyp), [_lines_with_tabs(file) for file in refs]
    try:
        result = metrics.score(
            metric,
            hypotheses,
            *references,
            lang=lang,
            style=style,
            top=top,
            tokenize=tokenize,
            lowercase=lowercase,
            resegment=resegment,
        )
    except OrchestratorError as error:
        raise OrchestratorError(f"{hyp} against {', '.join(map(str, refs))}: {error}") from None
    if metric in ("bleu", "wer", "ter") and not lang and not tokenize and mostly_unspaced(references[0]):
        log.warning(
            f"{refs[0]} has no spaces between its words, so this score means little. Give its language with --lang."
        )
    if metric == "accuracy" and not top and any("\t" in line.strip() for line in hypotheses):
        log.warning(f"{hyp} has tabs, and each line was scored whole. If they separate candidates, give --top N.")
    plain = f"{metric.upper()} {result.value:.2f}  n={result.n}  {result.signature}"
    options.print_lines([json.dumps(asdict(result)) if as_json else plain])


COMMANDS = [normalize, score]
