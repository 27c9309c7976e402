"""Every metric as per-segment statistics and a formula over their sums, so that resampling is cheap."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.text.distance import edit_distance
from orchestrator.text.tokenizers import conservative_tokens

Statistics = list[list[float]]
SACREBLEU_TOKENIZERS = ("13a", "none", "intl", "char", "zh", "ja-mecab", "ko-mecab", "spm", "flores101", "flores200")
TOKENIZERS = (*SACREBLEU_TOKENIZERS, "conservative")


@dataclass(frozen=True)
class Metric:
    statistics: Callable[..., Statistics]  # from the hypotheses and one or more lists of references; a row a segment
    value: Callable[[Sequence[float]], float]  # from the column sums
    signature: Callable[[], str]  # valid after statistics


def _by_segment(statistic: Callable[[str, list[str]], list[float]], scale: float, signature: str) -> Metric:
    """The ratio of two sums. statistic gets a hypothesis and those of its references that are not blank."""
    counts = []

    def statistics(hypotheses: list[str], *references: list[str]) -> Statistics:
        counts.append(len(references))
        segments = zip(hypotheses, *references, strict=True)
        return [statistic(hypothesis, list(filter(None, wanted)) or [""]) for hypothesis, *wanted in segments]

    return Metric(
        statistics,
        lambda sums: scale * sums[0] / sums[1] if sums[1] else 0.0,
        lambda: f"nrefs:{counts[-1]}|{signature}" if counts and counts[-1] > 1 else signature,
    )


def _ned(hypothesis: str, references: list[str]) -> list[float]:
    # An empty reference counts as one character, which keeps the value finite.
    return [min(edit_distance(hypothesis, each) / max(1, len(each)) for each in references), 1]


def _ed(hypothesis: str, references: list[str]) -> list[float]:
    return [min(edit_distance(hypothesis, each) for each in references), 1]


def _error_rate(units: Callable[[str], Sequence[str]], signature: str) -> Metric:
    def errors(hypothesis: str, references: list[str]) -> list[float]:
        given = units(hypothesis)
        counts: Statistics = [[edit_distance(given, wanted), len(wanted)] for wanted in map(units, references)]
        return min(counts, key=lambda count: (count[0], -count[1]))

    return _by_segment(errors, 100, signature)


def _sacrebleu_bleu(tokenize: str, **options: Any) -> Any:
    from sacrebleu.metrics import BLEU

    try:
        return BLEU(force=True, tokenize=tokenize, **options)
    except (ImportError, RuntimeError, OSError) as error:  # MeCab is an extra, and the spm models are downloads
        raise OrchestratorError(
            f"sacrebleu cannot load the tokenizer {tokenize}: {' '.join(str(error).split())}"
        ) from None


def tokenizer(name: str) -> Callable[[str], str]:
    """A function that puts spaces between a line's tokens."""
    if name == "none":
        return str
    return conservative_tokens if name == "conservative" else _sacrebleu_bleu(name).tokenizer


def wer(tokenize: str = "none") -> Metric:
    split = tokenizer(tokenize)
    return _error_rate(lambda line: split(line).split(), f"case:mixed|tok:{tokenize}|mean:words")


def cer(spaces: bool = True) -> Metric:
    if spaces:
        return _error_rate(str, "case:mixed|space:yes|mean:chars")
    return _error_rate(lambda line: line.replace(" ", ""), "case:mixed|space:no|mean:chars")


def _rank(candidates: str, references: list[str], top: int | None) -> int | None:
    """The place, from 1, of the first of the tab-separated candidates that is right."""
    places = enumerate(candidates.split("\t")[:top], 1)
    return next((place for place, candidate in places if candidate in references), None)


def accuracy(top: int | None = None) -> Metric:
    signature = "case:mixed|match:exact" + (f"|top:{top}" if top else "")
    return _by_segment(lambda *segment: [_rank(*segment, top or 1) is not None, 1], 100, signature)


def mrr(top: int | None = None) -> Metric:
    def reciprocal_rank(candidates: str, references: list[str]) -> list[float]:
        rank = _rank(candidates, references, top)
        return [1 / rank if rank else 0, 1]

    return _by_segment(reciprocal_rank, 100, f"case:mixed|match:exact|top:{top or 'all'}")


def _sacrebleu(scorer: Any) -> Metric:
    return Metric(
        lambda hypotheses, *references: scorer._extract_corpus_statistics(hypotheses, references),
        lambda sums: scorer._compute_score_from_stats(list(sums)).score,
        lambda: str(scorer.get_signature()),
    )


def bleu(tokenize: str = "13a", **options: Any) -> Metric:
    return _sacrebleu(_sacrebleu_bleu(tokenize, **options))


def chrf(word_order: int = 0) -> Metric:
    from sacrebleu.metrics import CHRF

    return _sacrebleu(CHRF(word_order=word_order))


def ter(asian: bool = False) -> Metric:
    from sacrebleu.metrics import TER

    return _sacrebleu(TER(normalized=asian, asian_support=asian))


# Each with its default settings. bleu_tok is given tokenized text.
METRICS: dict[str, Callable[[], Metric]] = {
    "ned": lambda: _by_segment(_ned, 100, "case:mixed|unit:char|norm:reference|mean:segments"),
    "ed": lambda: _by_segment(_ed, 1, "case:mixed|unit:char"),
    "accuracy": accuracy,
    "accuracy_top3": partial(accuracy, 3),
    "mrr": mrr,
    "wer": wer,
    "cer": cer,
    "bleu": bleu,
    "bleu_tok": partial(bleu, "none", smooth_method="none"),
    "chrf": chrf,
    "chrf++": partial(chrf, 2),
    "ter": ter,
}


def scorer_for(metric: str, signature: str = "") -> Metric:
    """The scorer that gives a stored row's value from its files, which hold the text already styled and cased."""
    name = metric.removesuffix("_lc")
    settings = dict(part.split(":", 1) for part in signature.split("|") if ":" in part)
    if name in ("bleu", "wer") and "tok" in settings:
        tokenize = re.sub(r"(?<=mecab)-.*", "", settings["tok"])  # without MeCab's version
        return bleu(tokenize) if name == "bleu" else wer(tokenize)
    if name == "cer":
        return cer(settings.get("space") != "no")
    if name == "ter":
        return ter(settings.get("asian") == "yes")
    if name.startswith(("accuracy", "mrr")) and settings.get("top", "").isdigit():
        return (mrr if name == "mrr" else accuracy)(int(settings["top"]))
    if name not in METRICS:
        raise OrchestratorError(f"This release does not know the metric '{metric}'.")
    return METRICS[name]()
