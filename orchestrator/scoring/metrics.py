"""Every metric as per-segment statistics and a formula over their sums, so that resampling is cheap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import editdistance

from orchestrator.errors import OrchestratorError, suggest
from orchestrator.text.lines import clean
from orchestrator.text.tokenizers import conservative_tokens

LOWER_IS_BETTER = ("ned", "ed", "wer")
TOKENIZERS = ("13a", "none", "conservative")
Statistics = list[list[float]]


@dataclass(frozen=True)
class Score:
    value: float
    n: int
    signature: str


@dataclass(frozen=True)
class Metric:
    statistics: Callable[[list[str], list[str]], Statistics]
    value: Callable[[Sequence[float]], float]  # from the column sums
    signature: Callable[[], str]


def _by_segment(statistic: Callable[[str, str], list[float]], scale: float, signature: str) -> Metric:
    return Metric(
        lambda hypotheses, references: list(map(statistic, hypotheses, references)),
        lambda sums: scale * sums[0] / sums[1] if sums[1] else 0.0,
        lambda: signature,
    )


def _ned(hypothesis: str, reference: str) -> list[float]:
    # An empty reference counts as one character, which keeps the value finite.
    return [editdistance.eval(hypothesis, reference) / max(1, len(reference)), 1]


def _word_errors(hypothesis: str, reference: str) -> list[float]:
    return [editdistance.eval(hypothesis.split(), reference.split()), len(reference.split())]


def _sacrebleu(scorer: Any) -> Metric:
    return Metric(
        lambda hypotheses, references: scorer._extract_corpus_statistics(hypotheses, [references]),
        lambda sums: scorer._compute_score_from_stats(list(sums)).score,
        lambda: str(scorer.get_signature()),
    )


def _bleu(**options: Any) -> Metric:
    from sacrebleu.metrics import BLEU

    return _sacrebleu(BLEU(force=True, **options))


def _chrf() -> Metric:
    from sacrebleu.metrics import CHRF

    return _sacrebleu(CHRF())


# Each scores text exactly as it is given; bleu_tok is given tokenized text.
METRICS: dict[str, Callable[[], Metric]] = {
    "ned": lambda: _by_segment(_ned, 100, "case:mixed|unit:char|norm:reference|mean:segments"),
    "ed": lambda: _by_segment(lambda *pair: [editdistance.eval(*pair), 1], 1, "case:mixed|unit:char"),
    "accuracy": lambda: _by_segment(lambda ours, theirs: [ours == theirs, 1], 100, "case:mixed|match:exact"),
    "wer": lambda: _by_segment(_word_errors, 100, "case:mixed|tok:none|mean:words"),
    "bleu": _bleu,
    "bleu_tok": lambda: _bleu(tokenize="none", smooth_method="none"),
    "chrf": _chrf,
}


def _checked(name: str, lines: Any) -> list[str]:
    if isinstance(lines, str | bytes) or not all(isinstance(line, str) for line in lines):
        raise OrchestratorError(f"{name} must be a flat list of strings, one for each segment.")
    return [clean(line) for line in lines]


def _tokenizer(tokenize: str | None) -> Callable[[str], str]:
    if tokenize == "13a":
        from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

        return Tokenizer13a()
    return conservative_tokens if tokenize == "conservative" else str


def score(
    metric: str,
    hypotheses: Sequence[str],
    references: Sequence[str],
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    resegment: bool = False,
) -> Score:
    """Score hypotheses against one reference each. With resegment, both are taken as one talk."""
    for given, known in ((metric, METRICS), (tokenize or "none", TOKENIZERS)):
        if given not in known:
            raise OrchestratorError(f"Cannot score with '{given}'. {suggest(given, known)}")
    if tokenize and metric not in ("bleu", "bleu_tok", "wer"):
        raise OrchestratorError(f"{metric} works on characters, so it takes no tokenizer.")
    ours, theirs = (
        _checked(name, lines if isinstance(lines, str | bytes) else list(lines))
        for name, lines in (("hypotheses", hypotheses), ("references", references))
    )
    if not any(theirs):
        raise OrchestratorError("The references are empty, so there is nothing to score against.")
    if lowercase:
        ours, theirs = [line.lower() for line in ours], [line.lower() for line in theirs]
    if resegment:
        from orchestrator.scoring.resegment import resegment_talks

        ours = resegment_talks(ours, ["talk"] * len(ours), theirs, ["talk"] * len(theirs))
    if len(ours) != len(theirs):
        raise OrchestratorError(
            f"{len(ours):,} hypotheses and {len(theirs):,} references: the counts must be equal. "
            "If the output is cut into other segments, resegment it (--resegment)."
        )
    if metric == "bleu_tok" or (metric == "bleu" and tokenize == "conservative"):
        metric, tokenize = "bleu_tok", tokenize or "conservative"
    if metric == "bleu":
        scorer, tokenize = _bleu(tokenize=tokenize or "13a"), None
    else:
        scorer = METRICS[metric]()
    split = _tokenizer(tokenize)
    statistics = scorer.statistics(list(map(split, ours)), list(map(split, theirs)))
    value = scorer.value([sum(column) for column in zip(*statistics, strict=True)])
    signature = scorer.signature().replace("tok:none", f"tok:{tokenize or 'none'}")
    if lowercase:
        signature = signature.replace("case:mixed", "case:lc")
    return Score(float(value), len(theirs), f"{metric}|{signature}" + ("|resegmented:mwer" if resegment else ""))
