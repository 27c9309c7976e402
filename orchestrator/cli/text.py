"""normalize, filter and score."""

import json
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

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
    "--style", type=STYLE, default="thesis", show_default=True, help="spoken also writes out numbers and abbreviations."
)
@options.input_file
def normalize(lang: str, style: str, file: Path) -> None:
    """Make text look like a recognizer's output, line for line."""
    from orchestrator.text.lines import clean
    from orchestrator.text.normalize import normalizer

    _warn_about(lang, style)
    normalized = normalizer(lang, style)
    for batch in options.raw_batches(file):
        options.print_lines(*(normalized(clean(line)) for line in batch))


@click.command("filter")
@click.argument("corpus", type=options.PATH)
@click.option("--source", metavar="CODE", required=True, help="The first language, such as en.")
@click.option("--target", metavar="CODE", required=True, help="The second language, such as de or gn.")
@click.option("--out", metavar="DIR", type=options.FOLDER, required=True, help="The folder to write to.")
@click.option(
    "--exclude",
    metavar="CORPUS",
    type=options.PATH,
    multiple=True,
    help="Also drop pairs that share a line with this corpus or text, such as a test set. May be repeated.",
)
def filter_command(corpus: Path, source: str, target: str, out: Path, exclude: tuple[Path, ...]) -> None:
    """Clean a parallel corpus, and show what was dropped and why.

    CORPUS is a table, or the prefix of two files. This writes kept.SOURCE, kept.TARGET, and decisions.tsv, which has
    each pair's score and the reason why it was dropped.
    """
    from orchestrator.corpora.decisions import DECISIONS
    from orchestrator.filtering.corpus import filter_corpus

    filtered = filter_corpus(corpus, source=source, target=target, out=out, exclude=exclude)
    options.print_lines(str(filtered), "", f"The kept pairs are {out / 'kept'}.*. {out / DECISIONS} lists all.")


def _segments(file: Path) -> list[Any]:
    """A subtitle file's cues, or any other file's lines with their tabs."""
    from orchestrator.inference.subtitles.styling import plain_cues

    raw = [line for batch in options.raw_batches(file) for line in batch]
    if (cues := plain_cues(raw, options.input_name(file))) is None:
        return raw
    return [SimpleNamespace(start=cue.start / 1000, end=cue.end / 1000, text="\n".join(cue.lines)) for cue in cues]


@click.command()
@click.argument("metric", type=_MetricChoice())
@click.argument("hyp", type=options.FILE)
@click.argument("refs", metavar="REF [REF]...", type=options.FILE, nargs=-1, required=True)
@click.option("--sources", type=options.FILE, help="The text that was translated, which comet needs.")
@click.option("--model", metavar="FOLDER|ID", help="For comet: another model than Unbabel/wmt22-comet-da.")
@click.option(
    "--lang",
    metavar="CODE",
    help="The language of the text, which picks the tokenizer and the normalizer. Default: by its script.",
)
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
def score(metric: str, hyp: Path, refs: tuple[Path, ...], sources: Path | None, as_json: bool, **given: Any) -> None:
    """Score the lines of HYP against those of one or more references. Subtitle files are scored by their text."""
    from orchestrator.scoring import metrics

    if given["lang"]:
        _warn_about(given["lang"], given["style"])
    hypotheses, *references = map(_segments, (hyp, *refs))
    given["sources"] = _segments(sources) if sources else None
    try:
        result = metrics.score(metric, hypotheses, *references, **given)
    except OrchestratorError as error:
        raise OrchestratorError(f"{hyp} against {', '.join(map(str, refs))}: {error}") from None
    if metric == "accuracy" and not given["top"] and any("\t" in str(line).strip() for line in hypotheses):
        log.warning(f"{hyp} has tabs, and each line was scored whole. If they separate candidates, give --top N.")
    plain = f"{metric.upper()} {result.value:.2f}  n={result.n}  {result.signature}"
    options.print_lines(json.dumps(asdict(result)) if as_json else plain)
