"""Which systems of a run can be ranked against one another, and by which metric."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, leaders
from orchestrator.report.wording import direction_name, sentence_case
from orchestrator.scoring.records import GOLD
from orchestrator.scoring.table import METRICS
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language

SPEECH_TRANSLATION, RECOGNITION = "speech translation", "recognition"
TRANSLATION, TRANSLITERATION = "translation", "transliteration"
_JOBS = (SPEECH_TRANSLATION, RECOGNITION, TRANSLATION, TRANSLITERATION)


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

    @cached_property
    def outputs(self) -> list[Measurement]:
        """For each entry, the score that ranks its single lines."""
        return [self.run.line_errors(each.system, self.split) or each for each in self.entries]

    @property
    def by_character(self) -> bool:
        return self.job == TRANSLITERATION or not language(self.direction.target).spaces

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


def _job(run: MeasuredRun, system: str) -> str:
    if run.record.task == "translit":
        return TRANSLITERATION
    if run.recognizes(system):
        return RECOGNITION
    return SPEECH_TRANSLATION if run.systems[system].takes == "speech" else TRANSLATION


def _main_score(run: MeasuredRun, system: str, split: str) -> Measurement | None:
    """In the recipe's choose_by where the system has that, and otherwise in the usual metric of its job."""
    job, chosen = _job(run, system), run.record.choose_by
    usual = {TRANSLITERATION: ["ned_lc", "ned"], RECOGNITION: ["wer"]}.get(job, ["bleu"])
    if job == RECOGNITION and not language(run.systems[system].direction.source).spaces:
        usual = ["cer", "wer"]
    metrics = [*([chosen] if chosen and chosen not in usual else []), *usual, *METRICS]
    return next(filter(None, (run.get(system, metric, split) for metric in metrics)), None)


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
        if score := _main_score(run, system, split):
            groups[_job(run, system), split, run.systems[system].direction, score.test_set].append(score)
    found = [Contest(run, key[0], entries) for key, entries in groups.items()]
    return _with_topics(sorted(found, key=lambda each: (_JOBS.index(each.job), each.direction != run.record.direction)))


def deciding(found: list[Contest]) -> list[Contest]:
    """Those on test sets. For a job and a direction without any, those on dev."""
    tested = {(each.job, each.direction) for each in found if each.split != "dev"}
    return [each for each in found if each.split != "dev" or (each.job, each.direction) not in tested]
