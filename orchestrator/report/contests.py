"""Which systems of a run can be ranked against one another, and by which metric."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from orchestrator.report.measurements import MeasuredRun, Measurement, leaders
from orchestrator.report.wording import direction_name, sentence_case
from orchestrator.scoring.records import GOLD
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language

SPEECH_TRANSLATION, RECOGNITION = "speech translation", "recognition"
TRANSLATION, TRANSLITERATION = "translation", "transliteration"
_JOBS = (SPEECH_TRANSLATION, RECOGNITION, TRANSLATION, TRANSLITERATION)
_MAIN_METRICS = ("ned_lc", "ned", "wer", "bleu", "chrf", "bleu_tok", "cer", "accuracy")


@dataclass(frozen=True, eq=False)
class Contest:
    """Systems that did one job on the same lines, with their scores in its main metric."""

    run: MeasuredRun
    job: str
    entries: list[Measurement]  # in the recipe's order
    topic: str = ""  # with the split, it tells this one from the run's other contests

    @property
    def title(self) -> str:
        return f"{sentence_case(self.topic)}, {self.split}" if self.topic else self.split

    @property
    def metric(self) -> str:
        return self.entries[0].row.metric

    @property
    def split(self) -> str:
        return self.entries[0].row.split

    @property
    def lines(self) -> int:
        return self.entries[0].row.n

    @property
    def direction(self) -> Direction:
        return self.run.systems[self.entries[0].system].direction

    @property
    def language(self) -> str | None:
        """Of names, the language on the side that ranges."""
        return self.run.systems[self.entries[0].system].language

    @property
    def output_language(self) -> str:
        return self.direction.source if self.job == RECOGNITION else self.direction.target

    @property
    def by_character(self) -> bool:
        return self.job == TRANSLITERATION or not language(self.output_language).spaces

    @cached_property
    def bounds(self) -> list[Measurement]:
        """Translations of the true transcript. They show what recognition costs, and cannot win."""
        found = [each for each in self.entries if self.run.model(each.system).recognizer == GOLD]
        return sorted(found, key=lambda each: each.loss) if len(found) < len(self.entries) else []

    @cached_property
    def ranked(self) -> list[Measurement]:
        """The rivals, best first. A choice comes after the system that it stands for."""
        rivals = (each for each in self.entries if each not in self.bounds)
        return sorted(rivals, key=lambda each: (each.loss, self.run.stands_for(each.system) != each.system))

    @property
    def winner(self) -> Measurement:
        return self.ranked[0]

    @cached_property
    def runner_up(self) -> Measurement | None:
        """The best system that is not the winner under another name."""
        model = self.run.stands_for(self.winner.system)
        return next((each for each in self.ranked if self.run.stands_for(each.system) != model), None)

    def leaders(self, metric: str) -> set[Measurement]:
        return leaders(self.run.get(each.system, metric, self.split) for each in self.ranked)


def main_metric(run: MeasuredRun, system: str, split: str) -> str | None:
    """The recipe's choose_by where the system has it, and otherwise the usual metric of its job."""
    chosen = run.record.choose_by
    metrics = _MAIN_METRICS if chosen is None or chosen == "ned" else (chosen, *_MAIN_METRICS)
    metric = next((metric for metric in metrics if run.get(system, metric, split)), None)
    unspaced = not language(run.systems[system].direction.source).spaces
    return "cer" if metric == "wer" and unspaced and run.get(system, "cer", split) else metric


def _job(run: MeasuredRun, system: str, split: str) -> str:
    if run.record.task == "translit":
        return TRANSLITERATION
    if run.get(system, "wer", split):
        return RECOGNITION
    return SPEECH_TRANSLATION if run.systems[system].takes == "speech" or run.model(system).translator else TRANSLATION


def _with_topics(found: list[Contest]) -> list[Contest]:
    several_jobs = len({each.job for each in found}) > 1
    directions = Counter(job for job, _ in {(each.job, each.direction) for each in found})
    named, seen = [], Counter[tuple[str, str]]()
    for contest in found:
        parts = [contest.job] if several_jobs else []
        if directions[contest.job] > 1:
            parts.append(direction_name(contest.direction))
        seen[key := (", ".join(parts), contest.split)] += 1
        if seen[key] > 1:  # the same set, in another style or with another tokenizer
            parts.append(f"references of form {seen[key]}")
        named.append(replace(contest, topic=", ".join(parts)))
    return named


def contests(run: MeasuredRun) -> list[Contest]:
    """All of them, on dev too. Those in the run's own direction come first."""
    groups: dict[tuple[str, str, Direction, str], list[Measurement]] = defaultdict(list)
    for system, split in dict.fromkeys(key[:2] for key in run.scores):
        if metric := main_metric(run, system, split):
            score = run.scores[system, split, metric]
            groups[_job(run, system, split), split, run.systems[system].direction, score.test_set].append(score)
    found = [Contest(run, key[0], entries) for key, entries in groups.items()]
    return _with_topics(sorted(found, key=lambda each: (_JOBS.index(each.job), each.direction != run.record.direction)))


def deciding(found: list[Contest]) -> list[Contest]:
    """Those on test sets. For a job and a direction without any, those on dev."""
    tested = {(each.job, each.direction) for each in found if each.split != "dev"}
    return [each for each in found if each.split != "dev" or (each.job, each.direction) not in tested]
