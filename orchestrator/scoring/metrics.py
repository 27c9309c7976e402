"""Scores lines of output against references: checks them, prepares the text, and says how in a signature."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.scoring import scorers
from orchestrator.scoring.scorers import METRICS, TOKENIZERS, Metric, scorer_for
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.languages import Language, language, lower
from orchestrator.text.lines import clean
from orchestrator.text.normalize import STYLES, normalizer

__all__ = ["LOWER_IS_BETTER", "METRICS", "TOKENIZERS", "Score", "reads_candidates", "score", "scorer_for"]

LOWER_IS_BETTER = ("ned", "ed", "wer", "cer", "ter")


@dataclass(frozen=True)
class Score:
    value: float
    n: int
    signature: str


def reads_candidates(metric: str) -> bool:
    """Whether each hypothesis of this metric is a line of tab-separated candidates, best first."""
    return metric == "mrr" or metric.startswith("accuracy_top")


def _check_options(metric: str, tokenize: str | None, style: str | None, top: int | None) -> None:
    for given, known in ((metric, METRICS), (tokenize or "none", TOKENIZERS), (style or "raw", (*STYLES, "raw"))):
        if given not in known:
            raise OrchestratorError(f"Cannot score with '{given}'. {suggest(given, known)}")
    if tokenize not in (None, "none") and metric in ("ter", "chrf++"):
        raise OrchestratorError(f"{metric} finds its words itself, so it takes no tokenizer.")
    if tokenize and metric not in ("bleu", "bleu_tok", "wer", "ter", "chrf++"):
        raise OrchestratorError(f"{metric} works on characters, so it takes no tokenizer.")
    if top is not None and metric not in ("accuracy", "mrr"):
        raise OrchestratorError(f"{metric} scores one output a line. Only accuracy and mrr take top (--top).")
    if top is not None and (not isinstance(top, int) or top < 1):
        raise OrchestratorError(f"top must be a whole number from 1 up, not {top!r}.")


def _strings(name: str, given: Any) -> list[str]:
    lines = None if isinstance(given, str | bytes) or not hasattr(given, "__iter__") else list(given)
    if lines is None or not all(isinstance(line, str) for line in lines):
        raise OrchestratorError(f"{name} must be a flat list of strings, one for each segment.")
    return lines


def _scorer(metric: str, rules: Language, tokenize: str | None, top: int | None) -> Metric:
    if metric == "bleu":
        return scorers.bleu(tokenize or rules.bleu_tokenizer)
    if metric == "wer":
        return scorers.wer(tokenize or ("none" if rules.spaces else rules.bleu_tokenizer))
    if metric == "cer":
        return scorers.cer(rules.spaces)
    if metric == "ter":
        return scorers.ter(asian=not rules.spaces and not tokenize)
    if top:
        return scorers.mrr(top) if metric == "mrr" else scorers.accuracy(top)
    return METRICS[metric]()


def score(
    metric: str,
    hypotheses: Sequence[str],
    references: Sequence[str],
    *more_references: Sequence[str],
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
    if numbered := re.fullmatch(r"accuracy_top(\d+)", str(metric)):
        metric, top = "accuracy", int(numbered[1])
    _check_options(metric, tokenize, style, top)
    if metric == "bleu_tok" or (metric == "bleu" and tokenize == "conservative"):
        metric, tokenize = "bleu_tok", tokenize or "conservative"
    name = f"accuracy_top{top}" if metric == "accuracy" and top else metric
    if resegment and reads_candidates(name):
        raise OrchestratorError("Lines of candidates cannot be resegmented.")
    rules = language(lang) if lang else Language("")
    style_lang = lang or DEFAULT_DIRECTION.source
    styled = normalizer(style_lang, style or "raw")

    def prepared(line: str) -> str:
        line = styled(clean(line))
        return lower(line, lang) if lowercase else line

    output = _strings("hypotheses", hypotheses)
    if reads_candidates(name):
        output = ["\t".join(map(prepared, line.split("\t"))) for line in output]
    else:
        output = list(map(prepared, output))
    wanted = [list(map(prepared, _strings("references", each))) for each in (references, *more_references)]
    count = len(wanted[0])
    for number, lines in enumerate(wanted, 1):
        if len(lines) != count:
            raise OrchestratorError(f"Reference {number} has {len(lines):,} lines, and the first has {count:,}.")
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
    if metric == "bleu_tok" and tokenize:
        split = scorers.tokenizer(tokenize)
        output, *wanted = (list(map(split, lines)) for lines in (output, *wanted))
    scorer = _scorer(metric, rules, tokenize, top)
    value = scorer.value([sum(column) for column in zip(*scorer.statistics(output, *wanted), strict=True)])
    signature = f"{name}|{scorer.signature()}"
    if metric == "bleu_tok":
        signature = signature.replace("tok:none", f"tok:{tokenize}")
    if lowercase:
        signature = signature.replace("case:mixed", "case:lc")
    if style in STYLES:
        signature += f"|style:{style}|lang:{style_lang}"
    if resegment:
        signature += "|resegmented:mwer"
    return Score(float(value), count, signature)
