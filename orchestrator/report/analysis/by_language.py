"""A run in several languages or directions, seen as one contest between the systems over all of them."""

from dataclasses import replace
from statistics import fmean

from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, leaders
from orchestrator.report.tables import Cell, Table, figure
from orchestrator.report.wording import group_label, metric_heading
from orchestrator.scoring import bootstrap
from orchestrator.scoring.results import SOME_OVERLAP


class ByLanguage:
    def __init__(self, run: MeasuredRun, contests: list[Contest]) -> None:
        """contests are the deciding ones. The largest group of alike ones is taken, and the others are the rest."""
        groups: dict[tuple[str, str, bool], list[Contest]] = {}
        for each in contests:
            if each.language:
                groups.setdefault((each.split, each.metric, each.language == each.direction.source), []).append(each)
        largest = max(groups.values(), key=len, default=[])
        self.contests = largest if len({each.language for each in largest}) > 1 else []
        # A multilingual model's score on all languages together has no rival, and is in the table of all scores.
        self.rest = [each for each in contests if each not in self.contests and (each.language or not groups)]
        self._scores = [{run.systems[each.system].base: each for each in one.entries} for one in self.contests]
        self.systems = list(dict.fromkeys(base for scores in self._scores for base in scores))
        self.means = {base: self._mean(base) for base in self.systems if all(base in each for each in self._scores)}

    def _mean(self, base: str) -> Measurement:
        scores = [each[base] for each in self._scores]
        mean = bootstrap.mean_of([each.resampled for each in scores])
        seeds = max((each.seeds for each in scores), key=len)[: len(mean.seeds)]
        bleus = [each.bleu for each in scores if each.bleu is not None]
        row, bleu = replace(scores[0].row, system=base), fmean(bleus) if bleus else None
        overlap = SOME_OVERLAP if any(each.overlap for each in scores) else ""
        return replace(scores[0], row=row, resampled=mean, seeds=seeds, test_set="mean", bleu=bleu, overlap=overlap)

    def wins(self, base: str) -> int:
        pairs = zip(self.contests, self._scores, strict=True)
        return sum(base in scores and scores[base].loss == contest.winner.loss for contest, scores in pairs)

    def table(self) -> Table:
        first = self.contests[0]
        order = sorted(self.systems, key=lambda base: self.means[base].loss if base in self.means else float("inf"))
        table = Table("main", f"{metric_heading(first.metric)} on {first.split}, by language", ["Language", *order])
        if self.means:
            bold = leaders(self.means.values())
            table.rows.append(["Mean", *(figure(self.means.get(base), bold) for base in order)])
        for contest, scores in zip(self.contests, self._scores, strict=True):
            bold = contest.leaders(contest.metric)
            cells: list[Cell] = [figure(scores.get(base), bold) for base in order]
            label = group_label(contest.language, contest.direction)
            table.rows.append([label, *cells])
        return table
