"""Scores lines of output against references: checks them, prepares the text, and says how in a signature."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.scoring.scorers import TOKENIZERS, Counts, Texts, tokenizer
from orchestrator.scoring.table import METRICS
from orchestrator.text.languages import Language, language, lower
from orchestrator.text.lines import clean
from orchestrator.text.normalize import STYLES, normalizer

LOWER_IS_BETTER = [name for name, metric in METRICS.items() if metric.lower_is_better]


@dataclass(frozen=True)
class Score:
    value: float
    n: int
    signature: str


class ScoredLines(NamedTuple):
    score: Score
    texts: Texts  # exactly as they were scored
    statistics: Sequence[Counts]


def _check_options(name: str, tokenize: str | None, style: str | None, top: int | None) -> None:
    for given, known in ((name, METRICS), (tokenize or "none", TOKENIZERS), (style or "raw", (*STYLES, "raw"))):
        if given not in known:
            raise OrchestratorError(f"Cannot score with '{given}'. {suggest(given, known)}")
    if tokenize and tokenize not in METRICS[name].tokenizers:
        raise OrchestratorError(f"{name} divides the text itself, so it takes no tokenizer.")
    if top is not None and not METRICS[name].takes_top:
        raise OrchestratorError(f"{name} scores one output a line. Only accuracy and mrr take top (--top).")
    if top is not None and (not isinstance(top, int) or top < 1):
        raise OrchestratorError(f"top must be a whole number from 1 up, not {top!r}.")


def _strings(name: str, given: Any) -> list[str]:
    lines = None if isinstance(given, str | bytes) or not hasattr(given, "__iter__") else list(given)
    if lines is None or not all(isinstance(line, str) for line in lines):
        raise OrchestratorError(f"{name} must be a flat list of strings, one for each segment.")
    return lines


def score_lines(
    name: str,
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str]],
    sources: Sequence[str] | None = None,
    lang: str | None = None,
    style: str | None = None,
    top: int | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    resegment: bool = False,
) -> ScoredLines:
    """Like score, with each line's statistics."""
    if numbered := re.fullmatch(r"accuracy_top(\d+)", str(name)):
        name, top = "accuracy", int(numbered[1])
    if name == "bleu" and tokenize == "conservative":
        name = "bleu_tok"
    _check_options(name, tokenize, style, top)
    metric = METRICS[name]
    name = f"accuracy_top{top}" if name == "accuracy" and top else metric.variant_of or name
    lowercase, tokenize = lowercase or metric.lowercase, tokenize or metric.tokenize
    has_candidates = metric.reads_candidates or bool(top)
    if resegment and has_candidates:
        raise OrchestratorError("Lines of candidates cannot be resegmented.")
    styled = normalizer(lang or "en", style or "raw")

    def prepared(line: str) -> str:
        line = styled(clean(line))
        return lower(line, lang) if lowercase else line

    output = _strings("hypotheses", hypotheses)
    output = ["\t".join(map(prepared, line.split("\t"))) if has_candidates else prepared(line) for line in output]
    wanted = [list(map(prepared, _strings("references", each))) for each in references]
    given = [] if sources is None else list(map(clean, _strings("sources", sources)))
    count = len(wanted[0])
    for number, lines in enumerate(wanted, 1):
        if len(lines) != count:
            raise OrchestratorError(f"Reference {number} has {len(lines):,} lines, and the first has {count:,}.")
    if sources is not None and len(given) != count:
        raise OrchestratorError(f"{len(given):,} sources and {count:,} references: the counts must be equal.")
    if not any(map(any, wanted)):
        raise OrchestratorError("The references are empty, so there is nothing to score against.")
    if resegment:
        from orchestrator.scoring.resegment import resegment_talks

        output = resegment_talks(output, ["talk"] * len(output), wanted[0], ["talk"] * count)
    if len(output) != count:
        raise OrchestratorError(
            f"{len(output):,} hypotheses and {count:,} references: the counts must be equal. "
            "If the output is cut into other segments, resegment it (--resegment)."
        )
    if metric.tokenize and tokenize:
        output, *wanted = (list(map(tokenizer(tokenize), lines)) for lines in (output, *wanted))
    texts = Texts(output, wanted, given, language(lang) if lang else Language(""), tokenize, top)
    rows, signature = metric.statistics(texts)
    marks = [name, signature.replace("case:mixed", "case:lc") if lowercase else signature]
    marks += [f"style:{style}|lang:{lang or 'en'}"] if style in STYLES else []
    marks += ["resegmented:mwer"] if resegment else []
    value = metric.value([sum(column) for column in zip(*rows, strict=True)])
    return ScoredLines(Score(float(value), count, "|".join(marks)), texts, rows)


def score(
    metric: str,
    hypotheses: Sequence[str],
    references: Sequence[str],
    *more_references: Sequence[str],
    sources: Sequence[str] | None = None,
    lang: str | None = None,
    style: str | None = None,
    top: int | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    resegment: bool = False,
) -> Score:
    """Score hypotheses against one or more lists of references, each with one string for each segment.

    lang is the text's language, which picks the tokenizer and the normalizer. style normalizes both sides first.
    For mrr, and for accuracy with top, a hypothesis is tab-separated candidates, best first. With resegment, the
    hypotheses are taken as one talk and cut anew into the first references' segments.
    """
    wanted = [references, *more_references]
    return score_lines(metric, hypotheses, wanted, sources, lang, style, top, tokenize, lowercase, resegment).score
