"""A run in several languages or directions, seen as one contest between the systems over all of them."""

from dataclasses import replace
from statistics import fmean

from orchestrator.collecting import distinct, grouped
from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import Measurement, leaders
from orchestrator.report.tables import Table, figure
from orchestrator.report.wording import group_label, metric_heading
from orchestrator.scoring import bootstrap
from orchestrator.scoring.results import SOME_OVERLAP


class ByLanguage:
    def __init__(self, contests: list[Contest]) -> None:
        """contests are the deciding ones. The largest group of alike ones is taken, and the others are the rest."""
        prefixed = [each for each in contests if each.language]
        groups = grouped(((each.split, each.metric, each.language == each.direction.source), each) for each in prefixed)
        largest = max(groups.values(), key=len, default=[])
        self.contests = largest if len({each.language for each in largest}) > 1 else []
        # A multilingual model's score on all languages together has no rival, and is in the table of all scores.
        self.rest = [each for each in prefixed or contests if each not in self.contests]
        self._scores = [{each.record.base: each for each in one.entries} for one in self.contests]
        self.systems = distinct(base for scores in self._scores for base in scores)
        self.means = {base: self._mean(base) for base in self.systems if all(base in each for each in self._scores)}

    def _mean(self, base: str) -> Measurement:
        scores = [each[base] for each in self._scores]
        mean = bootstrap.mean_of([each.resampled for each in scores])
        seeds = max((each.seeds for each in scores), key=len)[: len(mean.seeds)]
        bleus = [each.bleu for each in scores if each.bleu is not None]
        bleu = fmean(bleus) if bleus else None
        overlap = SOME_OVERLAP if any(each.overlap for each in scores) else ""
        return replace(scores[0], system=base, resampled=mean, seeds=seeds, test_set="mean", bleu=bleu, overlap=overlap)

    def wins(self, base: str) -> int:
        pairs = zip(self.contests, self._scores, strict=True)
        return sum(base in scores and scores[base].loss == contest.winner.loss for contest, scores in pairs)

    def table(self) -> Table:
        first = self.contests[0]
        order = sorted(self.systems, key=lambda base: self.means[base].loss if base in self.means else float("inf"))
        table = Table("main", f"{metric_heading(first.metric)} on {first.split}, by language", ["Language", *order])
        if self.means:
            bold = leaders(self.means.values())
            table.add("Mean", *(figure(self.means.get(base), bold) for base in order))
        for contest, scores in zip(self.contests, self._scores, strict=True):
            bold, label = contest.leaders(contest.metric), group_label(contest.language, contest.direction)
            table.add(label, *(figure(scores.get(base), bold) for base in order))
        return table
