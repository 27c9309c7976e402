"""Every metric. Recipes, `score`, choices on dev and the report all take them from this table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from orchestrator.scoring import comet, scorers, suber
from orchestrator.scoring.scorers import TOKENIZERS, Counts, Statistics, Texts, sacrebleu_statistics, sacrebleu_value

Work = Literal["names", "translation", "recognition"]  # what a route does


@dataclass(frozen=True)
class Metric:
    title: str
    better: Literal["higher", "lower"]
    statistics: Callable[[Texts], Statistics]  # a row of numbers for each line, and the signature
    value: Callable[[Counts], float] = scorers.percent  # the score, from the sums of any of those rows
    meaning: str = ""  # what the title stands for, where a reader may not know
    suits: tuple[Work, ...] = ("names", "translation")
    libraries: tuple[str, ...] = ()  # an upgrade of one of these scores again
    tokenizers: tuple[str, ...] = ()  # what `tokenize` may say
    takes_top: bool = False
    reads_candidates: bool = False  # each hypothesis is a line of tab-separated candidates, best first
    reads_sources: bool = False
    reads_times: bool = False  # it aligns subtitles itself, so their number may differ
    rewards_padding: bool = False
    longest_line: int | None = None  # in characters, where time grows with the square of the length
    # A learned metric has a default model. Its functions take the model in use.
    model: str | None = None
    prepare: Callable[[str], object] = str  # fetches what it needs from the network
    versions: Callable[[str], dict[str, str]] = lambda model: {}  # a change in these scores again
    # A variant of another metric is that one with an option set.
    variant_of: str | None = None
    lowercase: bool = False
    top: int | None = None
    tokenize: str | None = None  # applied to the text beforehand

    @property
    def lower_is_better(self) -> bool:
        return self.better == "lower"

    def loss(self, value: float) -> float:
        """The score, turned so that lower is better."""
        return value if self.lower_is_better else -value


_ALL: tuple[Work, ...] = ("names", "translation", "recognition")
_sacrebleu = partial(Metric, libraries=("sacrebleu",))
_edits = partial(Metric, better="lower", longest_line=200_000)
_NED = _edits("NED", statistics=scorers.ned, meaning="normalized edit distance, in percent of the reference's length")
_ACCURACY = Metric("accuracy", "higher", scorers.accuracy, takes_top=True)
_MRR = Metric("MRR", "higher", scorers.mrr, meaning="mean reciprocal rank of the right candidate, in percent")

# In the order of the report's columns.
METRICS: dict[str, Metric] = {
    "ned": _NED,
    "ned_lc": replace(_NED, title="lower-case NED", suits=("names",), variant_of="ned", lowercase=True),
    "ed": _edits("ED", statistics=scorers.ed, value=scorers.mean, meaning="edit distance, in characters"),
    "accuracy": _ACCURACY,
    "accuracy_top3": replace(
        _ACCURACY, title="top-3 accuracy", suits=("names",), reads_candidates=True, variant_of="accuracy", top=3
    ),
    "mrr": replace(_MRR, suits=("names",), takes_top=True, reads_candidates=True),
    "wer": _edits("WER", statistics=scorers.wer, meaning="word error rate", suits=_ALL, tokenizers=TOKENIZERS),
    "cer": _edits("CER", statistics=scorers.cer, meaning="character error rate", suits=_ALL),
    "bleu": _sacrebleu("BLEU", "higher", scorers.bleu, sacrebleu_value("BLEU"), tokenizers=TOKENIZERS),
    "bleu_tok": _sacrebleu(
        "tokenized BLEU",
        "higher",
        scorers.unsmoothed_bleu,
        sacrebleu_value("BLEU", smooth_method="none"),
        tokenizers=TOKENIZERS,
        tokenize="conservative",
    ),
    "chrf": _sacrebleu(
        "chrF", "higher", partial(sacrebleu_statistics, "CHRF"), sacrebleu_value("CHRF"), rewards_padding=True
    ),
    "chrf++": _sacrebleu(
        "chrF++",
        "higher",
        partial(sacrebleu_statistics, "CHRF", word_order=2),
        sacrebleu_value("CHRF", word_order=2),
        tokenizers=("none",),
        rewards_padding=True,
    ),
    "ter": _sacrebleu(
        "TER",
        "lower",
        scorers.ter,
        sacrebleu_value("TER"),
        "translation edit rate",
        tokenizers=("none",),
        longest_line=5000,
    ),
    "comet": Metric(
        "COMET",
        "higher",
        comet.statistics,
        suits=("translation",),
        reads_sources=True,
        model=comet.DEFAULT_MODEL,
        prepare=comet.prepare,
        versions=comet.versions,
    ),
    "suber": Metric("SubER", "lower", suber.statistics, suits=(), reads_times=True),
}
