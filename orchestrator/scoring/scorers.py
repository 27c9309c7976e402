"""The statistics that the metrics count for each line, and the formulas that make a score of their sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress
from typing import Any, NamedTuple, Protocol

from orchestrator.errors import OrchestratorError
from orchestrator.text.distance import edit_distance
from orchestrator.text.language_table import Language
from orchestrator.text.tokenizing.tokenizers import conservative_tokens

Counts = Sequence[float]
TOKENIZERS = (
    *("13a", "none", "intl", "char", "zh", "ja-mecab", "ko-mecab", "spm", "flores101", "flores200"),
    "conservative",
)
_LINES_AT_ONCE = 200  # sacrebleu keeps the n-grams of all the references that it is given


class TimedText(Protocol):
    """A subtitle. Times are in seconds, and the text may have several lines."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Texts:
    """What a metric is given: prepared lines, and the options of `score`."""

    hypotheses: list[str]
    references: list[list[str]]
    sources: list[str] = field(default_factory=list)
    rules: Language = field(default_factory=lambda: Language(""))
    tokenize: str | None = None
    top: int | None = None
    model: str | None = None
    cues: Sequence[Sequence[TimedText]] = ()  # of the hypotheses and of each reference, if all are subtitles


class Statistics(NamedTuple):
    rows: Sequence[Counts]  # one for each line
    signature: str


def mean(sums: Counts) -> float:
    return sums[0] / sums[1] if sums[1] else 0.0


def percent(sums: Counts) -> float:
    return 100 * sums[0] / sums[1] if sums[1] else 0.0


def _fewest_errors(rows: Sequence[Counts]) -> Counts:
    return min(rows, key=lambda row: (row[0], -row[1]))


def _by_line(
    texts: Texts, count: Callable[[str, str], Counts], signature: str, best: Callable[[Any], Counts] = _fewest_errors
) -> Statistics:
    """With several references, a line gets its best row among those that are not blank."""
    tables = [list(map(count, texts.hypotheses, each)) for each in texts.references]
    if len(tables) == 1:
        return Statistics(tables[0], signature)
    lines = zip(zip(*tables, strict=True), zip(*texts.references, strict=True), strict=True)
    rows = [best(list(compress(rows, wanted)) or rows) for rows, wanted in lines]
    return Statistics(rows, f"nrefs:{len(tables)}|{signature}")


def _edits(given: Sequence[str], wanted: Sequence[str]) -> int:
    return 0 if given == wanted else edit_distance(given, wanted)


def ed(texts: Texts) -> Statistics:
    return _by_line(texts, lambda given, wanted: (_edits(given, wanted), 1), "case:mixed|unit:char")


def ned(texts: Texts) -> Statistics:
    """An empty reference counts as one character, which keeps the value finite."""
    signature = "case:mixed|unit:char|norm:reference|mean:segments"
    return _by_line(texts, lambda given, wanted: (_edits(given, wanted) / (len(wanted) or 1), 1), signature)


def _error_rate(texts: Texts, units: Callable[[str], Sequence[str]], signature: str) -> Statistics:
    def errors(given: str, reference: str) -> Counts:
        wanted = units(reference)
        return _edits(units(given), wanted), len(wanted)

    return _by_line(texts, errors, signature)


def wer(texts: Texts) -> Statistics:
    name = texts.tokenize or ("none" if texts.rules.spaces else texts.rules.bleu_tokenizer)
    split = tokenizer(name)
    return _error_rate(texts, lambda line: split(line).split(), f"case:mixed|tok:{name}|mean:words")


def cer(texts: Texts) -> Statistics:
    if texts.rules.spaces:
        return _error_rate(texts, str, "case:mixed|space:yes|mean:chars")
    return _error_rate(texts, lambda line: line.replace(" ", ""), "case:mixed|space:no|mean:chars")


def _reciprocal_rank(line: str, wanted: str, top: int | None) -> float:
    candidates = line.split("\t")[:top]
    return 1 / (candidates.index(wanted) + 1) if wanted in candidates else 0


def accuracy(texts: Texts) -> Statistics:
    def matches(given: str, wanted: str) -> Counts:
        return int(_reciprocal_rank(given, wanted, texts.top) > 0 if texts.top else given == wanted), 1

    return _by_line(texts, matches, "case:mixed|match:exact" + (f"|top:{texts.top}" if texts.top else ""), max)


def mrr(texts: Texts) -> Statistics:
    signature = f"case:mixed|match:exact|top:{texts.top or 'all'}"
    return _by_line(texts, lambda given, wanted: (_reciprocal_rank(given, wanted, texts.top), 1), signature, max)


@cache
def _sacrebleu(name: str, **options: Any) -> Any:
    from sacrebleu import metrics

    try:
        return getattr(metrics, name)(**options)
    except (ImportError, RuntimeError, OSError) as error:  # MeCab is an extra, and the spm models are downloads
        cause = " ".join(str(error).split())
        raise OrchestratorError(f"sacrebleu cannot load the tokenizer {options.get('tokenize')}: {cause}") from None


def tokenizer(name: str) -> Callable[[str], str]:
    """A function that puts spaces between a line's tokens."""
    if name == "none":
        return str
    return conservative_tokens if name == "conservative" else _sacrebleu("BLEU", tokenize=name).tokenizer


def sacrebleu_statistics(name: str, texts: Texts, **options: Any) -> Statistics:
    scorer, rows = _sacrebleu(name, **options), []
    for start in range(0, len(texts.hypotheses), _LINES_AT_ONCE):
        given, *wanted = (lines[start : start + _LINES_AT_ONCE] for lines in (texts.hypotheses, *texts.references))
        rows += scorer._extract_corpus_statistics(given, wanted)
    return Statistics(rows, str(scorer.get_signature()))


def sacrebleu_value(name: str, **options: Any) -> Callable[[Counts], float]:
    return lambda sums: _sacrebleu(name, **options)._compute_score_from_stats(list(sums)).score


def bleu(texts: Texts) -> Statistics:
    return sacrebleu_statistics("BLEU", texts, force=True, tokenize=texts.tokenize or texts.rules.bleu_tokenizer)


def unsmoothed_bleu(texts: Texts) -> Statistics:
    """Of text that is already tokenized."""
    rows, signature = sacrebleu_statistics("BLEU", texts, force=True, tokenize="none", smooth_method="none")
    return Statistics(rows, signature.replace("tok:none", f"tok:{texts.tokenize}"))


def ter(texts: Texts) -> Statistics:
    asian = not texts.rules.spaces and not texts.tokenize
    return sacrebleu_statistics("TER", texts, normalized=asian, asian_support=asian)
