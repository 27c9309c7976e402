"""Every metric as per-segment statistics and a formula over their sums, so that resampling is cheap."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, repeat
from operator import eq
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.text.distance import edit_distance
from orchestrator.text.tokenizing.tokenizers import conservative_tokens

Statistics = Sequence[Sequence[float]]
SACREBLEU_TOKENIZERS = ("13a", "none", "intl", "char", "zh", "ja-mecab", "ko-mecab", "spm", "flores101", "flores200")
TOKENIZERS = (*SACREBLEU_TOKENIZERS, "conservative")


@dataclass(frozen=True)
class Metric:
    statistics: Callable[..., Statistics]  # from the hypotheses and one or more lists of references; a row a segment
    value: Callable[[Sequence[float]], float]  # from the column sums
    signature: Callable[[], str]  # valid after statistics


def _fewest_errors(rows: Statistics) -> Sequence[float]:
    return min(rows, key=lambda row: (row[0], -row[1]))


def _by_segment(
    against: Callable[[list[str], list[str]], Statistics],
    scale: float,
    signature: str,
    best: Callable[[Any], Sequence[float]] = _fewest_errors,
) -> Metric:
    """The ratio of two sums. With several references, a segment gets its best row among those that are not blank."""
    counts = []

    def statistics(hypotheses: list[str], *references: list[str]) -> Statistics:
        counts.append(len(references))
        tables = [against(hypotheses, each) for each in references]
        if len(tables) == 1:
            return tables[0]
        segments = zip(zip(*tables, strict=True), zip(*references, strict=True), strict=True)
        return [best(list(compress(rows, wanted)) or rows) for rows, wanted in segments]

    return Metric(
        statistics,
        lambda sums: scale * sums[0] / sums[1] if sums[1] else 0.0,
        lambda: f"nrefs:{counts[-1]}|{signature}" if counts and counts[-1] > 1 else signature,
    )


def _once_each(values: Iterable[float]) -> Statistics:
    return list(zip(values, repeat(1)))


def _distances(hypotheses: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> list[int]:
    pairs = zip(hypotheses, references, strict=True)
    return [0 if given == wanted else edit_distance(given, wanted) for given, wanted in pairs]


def _ned(hypotheses: list[str], references: list[str]) -> Statistics:
    # An empty reference counts as one character, which keeps the value finite.
    pairs = zip(_distances(hypotheses, references), references, strict=True)
    return [(distance / (len(wanted) or 1), 1) for distance, wanted in pairs]


def _error_rate(units: Callable[[str], Sequence[str]], signature: str) -> Metric:
    def errors(hypotheses: list[str], references: list[str]) -> Statistics:
        wanted = list(map(units, references))
        return list(zip(_distances(list(map(units, hypotheses)), wanted), map(len, wanted), strict=True))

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


def _ranks(hypotheses: list[str], references: list[str], top: int | None) -> list[int]:
    """The place of each reference among its line's tab-separated candidates: from 1, or 0 if it is not there."""
    pairs = zip((line.split("\t")[:top] for line in hypotheses), references, strict=True)
    return [candidates.index(wanted) + 1 if wanted in candidates else 0 for candidates, wanted in pairs]


def accuracy(top: int | None = None) -> Metric:
    if top is None:
        return _by_segment(lambda *sides: _once_each(map(eq, *sides)), 100, "case:mixed|match:exact", max)
    signature = f"case:mixed|match:exact|top:{top}"
    return _by_segment(lambda given, wanted: _once_each(map(bool, _ranks(given, wanted, top))), 100, signature, max)


def mrr(top: int | None = None) -> Metric:
    def reciprocal_ranks(hypotheses: list[str], references: list[str]) -> Statistics:
        return [(1 / rank if rank else 0, 1) for rank in _ranks(hypotheses, references, top)]

    return _by_segment(reciprocal_ranks, 100, f"case:mixed|match:exact|top:{top or 'all'}", max)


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
    "ed": lambda: _by_segment(lambda *sides: _once_each(_distances(*sides)), 1, "case:mixed|unit:char"),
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
