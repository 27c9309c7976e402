"""Scores lines of output against references: checks them, prepares the text, and says how in a signature."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any, NamedTuple

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.scoring.scorers import TOKENIZERS, Counts, Texts, TimedText, tokenizer
from orchestrator.scoring.scripts import language_by_script
from orchestrator.scoring.table import METRICS
from orchestrator.text.language_table import Language
from orchestrator.text.languages import language, lower
from orchestrator.text.lines import clean
from orchestrator.text.normalize import STYLES, normalizer

Segments = Sequence[str] | Sequence[TimedText]


@dataclass(frozen=True)
class Score:
    value: float
    n: int
    signature: str


class ScoredLines(NamedTuple):
    score: Score
    texts: Texts  # exactly as they were scored
    statistics: Sequence[Counts]


def _check_options(name: str, tokenize: str | None, style: str | None, top: int | None, model: object) -> None:
    for given, known in ((name, METRICS), (tokenize or "none", TOKENIZERS), (style or "raw", (*STYLES, "raw"))):
        if given not in known:
            raise OrchestratorError(f"Cannot score with '{given}'. {suggest(given, known)}")
    if tokenize and tokenize not in METRICS[name].tokenizers:
        raise OrchestratorError(f"{name} divides the text itself, so it takes no tokenizer.")
    if model and not METRICS[name].model:
        raise OrchestratorError(f"{name} is not a learned metric, so it takes no model.")
    if top is not None and not METRICS[name].takes_top:
        raise OrchestratorError(f"{name} scores one output a line. Only accuracy and mrr take top (--top).")
    if top is not None and (not isinstance(top, int) or top < 1):
        raise OrchestratorError(f"top must be a whole number from 1 up, not {top!r}.")


def _segments(name: str, given: Any) -> tuple[list[str], list[TimedText] | None]:
    """Each segment's text, and the cues if they are subtitles."""
    if not isinstance(given, str | bytes) and hasattr(given, "__iter__"):
        items = list(given)
        if all(hasattr(each, "start") and hasattr(each, "text") for each in items):
            return [each.text for each in items], items
        if all(isinstance(each, str) for each in items):
            return items, None
    raise OrchestratorError(f"{name} must be a flat list of strings, one for each segment.")


def _shown_together(one: list[TimedText], other: list[TimedText]) -> bool:
    """Whether the middle of each cue lies within its counterpart."""
    return all(
        theirs.start <= (ours.start + ours.end) / 2 <= theirs.end for ours, theirs in zip(one, other, strict=True)
    )


def _check_counts(references: list[list[str]], sources: list[str] | None) -> None:
    count = len(references[0])
    for number, lines in enumerate(references, 1):
        if len(lines) != count:
            raise OrchestratorError(f"Reference {number} has {len(lines):,} lines, and the first has {count:,}.")
    if sources is not None and len(sources) != count:
        raise OrchestratorError(f"{len(sources):,} sources and {count:,} references: the counts must be equal.")
    if not any(map(any, references)):
        raise OrchestratorError("The references are empty, so there is nothing to score against.")


def _check_lengths(name: str, texts: list[list[str]]) -> None:
    limit = METRICS[name].longest_line
    for number, line in (each for lines in texts for each in enumerate(lines, 1) if limit and len(each[1]) > limit):
        raise OrchestratorError(
            f"Line {number:,} has {len(line):,} characters, and {name} takes at most {limit:,}. Put one sentence on "
            "each line of the references. --resegment then cuts the output to match."
        )


def score_lines(
    name: str,
    hypotheses: Segments,
    references: Sequence[Segments],
    sources: Segments | None = None,
    lang: str | None = None,
    style: str | None = None,
    top: int | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    resegment: bool = False,
    model: str | PathLike[str] | None = None,
) -> ScoredLines:
    """Like score, with each line's statistics."""
    if name == "bleu" and tokenize == "conservative":
        name = "bleu_tok"
    _check_options(name, tokenize, style, top, model)
    metric = METRICS[name]
    if metric.reads_sources and sources is None:
        raise OrchestratorError(f"{name} also reads the text that was translated. Give it as sources (--sources).")
    if metric.reads_times and (style or resegment):
        raise OrchestratorError(f"{name} normalizes and aligns subtitles itself, so it takes no style or resegment.")
    lowercase, tokenize, top = lowercase or metric.lowercase, tokenize or metric.tokenize, metric.top or top
    has_candidates = metric.reads_candidates or bool(top)
    output, shown = _segments("hypotheses", hypotheses)
    read = [_segments("references", each) for each in references]
    wanted, cues = [lines for lines, _ in read], [shown, *(timed for _, timed in read)]
    count = len(wanted[0])
    if (shown or cues[1]) and not metric.reads_times:  # subtitles are cut wherever their maker chose
        resegment = resegment or len(output) != count or bool(shown and cues[1] and not _shown_together(shown, cues[1]))
    if resegment and has_candidates:
        raise OrchestratorError("Lines of candidates cannot be resegmented.")
    lang = lang or language_by_script(wanted[0])
    styled = normalizer(lang or "en", style or "raw")

    def prepared(line: str) -> str:
        line = styled(clean(line))
        return lower(line, lang) if lowercase else line

    output = ["\t".join(map(prepared, line.split("\t"))) if has_candidates else prepared(line) for line in output]
    wanted = [list(map(prepared, lines)) for lines in wanted]
    given = None if sources is None else list(map(clean, _segments("sources", sources)[0]))
    _check_counts(wanted, given)
    _check_lengths(name, wanted)
    if resegment:
        from orchestrator.scoring.resegment import resegment_talks

        output = resegment_talks(output, ["talk"] * len(output), wanted[0], ["talk"] * count)
    if len(output) != count and not metric.reads_times:
        raise OrchestratorError(
            f"{len(output):,} hypotheses and {count:,} references: the counts must be equal. "
            "If the output is cut into other segments, resegment it (--resegment)."
        )
    _check_lengths(name, [output])
    if metric.tokenize and tokenize:
        output, *wanted = (list(map(tokenizer(tokenize), lines)) for lines in (output, *wanted))
    rules, model = language(lang) if lang else Language(""), fspath(model) if model else metric.model
    subtitles = [] if None in cues else [each or [] for each in cues]
    texts = Texts(output, wanted, given or [], rules, tokenize, top, model, subtitles)
    rows, signature = metric.statistics(texts)
    marks = [f"accuracy_top{top}" if name.startswith("accuracy") and top else metric.variant_of or name]
    marks += [signature.replace("case:mixed", "case:lc") if lowercase else signature]
    marks += ["case:lc"] if lowercase and "case:" not in signature else []
    marks += [f"style:{style}|lang:{lang or 'en'}"] if style in STYLES else []
    marks += ["resegmented:mwer"] if resegment else []
    value = metric.value([sum(column) for column in zip(*rows, strict=True)])
    return ScoredLines(Score(float(value), count, "|".join(marks)), texts, rows)


def score(
    metric: str,
    hypotheses: Segments,
    references: Segments,
    *more_references: Segments,
    sources: Segments | None = None,
    lang: str | None = None,
    style: str | None = None,
    top: int | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    resegment: bool = False,
    model: str | PathLike[str] | None = None,
) -> Score:
    """Score hypotheses against one or more lists of references, each with one string for each segment.

    Subtitles are lists of cues. lang is the text's language, which picks the tokenizer and the normalizer; without
    it, the references' script does. style normalizes both sides first. For mrr, and for accuracy with top, a
    hypothesis is tab-separated candidates, best first. With resegment, the hypotheses are taken as one talk and cut
    anew into the first references' segments. comet needs the sources, and model names its folder or hub id.
    """
    wanted = [references, *more_references]
    return score_lines(
        metric, hypotheses, wanted, sources, lang, style, top, tokenize, lowercase, resegment, model
    ).score
