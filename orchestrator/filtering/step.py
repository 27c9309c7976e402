"""The step behind `text.clean`."""

from collections.abc import Iterator
from typing import Any

from orchestrator.corpora.corpus import Pair, pairs_in, write_pairs
from orchestrator.corpora.decisions import DECISIONS, DecisionLog
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.files import create_text

_CORPUS = "corpus"
_PAIRS_IN_A_REPORT = 20_000


def filter_pairs(job: Job) -> dict[str, Any]:
    from orchestrator.filtering.sieve import Sieve

    sieve = Sieve(pairs_in(_CORPUS))

    def kept(decided: DecisionLog) -> Iterator[Pair]:
        for pair, decision in zip(pairs_in(_CORPUS), sieve.decisions(pairs_in(_CORPUS)), strict=True):
            if decided.add(decision):
                yield pair._replace(source=decision.source, target=decision.target)
            if decided.summary.pairs % _PAIRS_IN_A_REPORT == 0:
                job.report(decided.summary.pairs, sieve.count)

    with create_text(DECISIONS) as table:
        decided = DecisionLog(table)
        lines = write_pairs(kept(decided))
    summary = decided.summary
    warnings = [f"cleaning kept {lines:,} of {summary.pairs:,} pairs. The report shows what it dropped, and why."]
    return {
        "lines": lines,
        **summary.drops(),
        "repaired": summary.repaired,
        "histogram": summary.histogram,
        "warnings": warnings if lines < 0.75 * summary.pairs else [],
    }


def filter_step(corpus: Step) -> Step:
    return Step(
        "filter",
        corpus.label,
        "prepare",
        filter_pairs,
        {},
        {_CORPUS: corpus},
        libraries=("ftfy",),
        disk_bytes=2.2 * corpus.disk_bytes,
        cost=10 * corpus.disk_bytes,
        refines=_CORPUS,
    )
