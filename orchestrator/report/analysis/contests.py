"""Which systems of a run can be ranked against one another, and by which metric."""

from collections import Counter

from orchestrator.collecting import distinct, grouped
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, leaders
from orchestrator.report.wording import direction_name, sentence_case
from orchestrator.scoring.records import GOLD
from orchestrator.scoring.table import METRICS
from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, TRANSLATION, TRANSLITERATION
from orchestrator.text.languages import language

_ORDER = (SPEECH_TRANSLATION, RECOGNITION, TRANSLATION, TRANSLITERATION)


class Contest:
    """Systems of one purpose on the same lines. Its entries are their scores in its metric, in the recipe's order."""

    def __init__(self, run: MeasuredRun, entries: list[Measurement]) -> None:
        first = entries[0]
        self.run, self.entries, self.purpose = run, entries, run.purpose(first.system)
        self.metric, self.split, self.lines = first.row.metric, first.row.split, first.row.n
        self.direction, self.language = first.record.direction, first.record.language
        self.topic = ""  # with the split, it tells this one from the run's other contests
        self.by_character = self.purpose is TRANSLITERATION or not language(self.direction.target).spaces
        # For each entry, the score that ranks its single lines.
        self.outputs = [run.line_errors(each.system, self.split) or each for each in entries]

        # Best first. A choice comes after the system that it stands for.
        by_loss = sorted(entries, key=lambda each: (each.loss, each.stands_for != each.system))
        self.ranked = [each for each in by_loss if run.model(each.system).recognizer != GOLD] or by_loss
        # Translations of the true transcript show what recognition costs, and cannot win.
        self.bounds = sorted((each for each in entries if each not in self.ranked), key=lambda each: each.loss)
        self.winner = self.ranked[0]
        self.runner_up = next((each for each in self.ranked if each.stands_for != self.winner.stands_for), None)

    @property
    def title(self) -> str:
        return f"{sentence_case(self.topic)}, {self.split}" if self.topic else self.split

    def leaders(self, metric: str) -> set[Measurement]:
        return leaders(each.scored_by(metric) for each in self.ranked)


def _main_score(run: MeasuredRun, system: str, split: str) -> Measurement | None:
    """In the recipe's choose_by where the system has that, and otherwise in the usual metric of its purpose."""
    purpose, chosen = run.purpose(system), run.record.choose_by
    usual = ["ned_lc", "ned"] if purpose is TRANSLITERATION else [purpose.metrics[0]]
    if purpose is RECOGNITION and not language(run.systems[system].direction.source).spaces:
        usual = ["cer", "wer"]
    metrics = [*([chosen] if chosen and chosen not in usual else []), *usual, *METRICS]
    return next(filter(None, (run.get(system, metric, split) for metric in metrics)), None)


def _give_topics(found: list[Contest]) -> None:
    directions = Counter(purpose for purpose, _ in {(each.purpose, each.direction) for each in found})
    seen = Counter[tuple[str, str]]()
    for contest in found:
        parts: list[str] = [contest.purpose.name] if len(directions) > 1 else []
        if directions[contest.purpose] > 1:
            parts.append(direction_name(contest.direction))
        seen[key := (", ".join(parts), contest.split)] += 1
        if seen[key] > 1:  # the same set, in another style or with another tokenizer
            parts.append(f"references of form {seen[key]}")
        contest.topic = ", ".join(parts)


def contests(run: MeasuredRun) -> list[Contest]:
    """All of them, on dev too. Those in the run's own direction come first."""
    alike = grouped(
        ((run.purpose(system), split, score.record.direction, score.test_set), score)
        for system, split in distinct(key[:2] for key in run.scores)
        if (score := _main_score(run, system, split))
    )
    found = [Contest(run, entries) for entries in alike.values()]
    found.sort(key=lambda each: (_ORDER.index(each.purpose), each.direction != run.record.direction))
    _give_topics(found)
    return found


def deciding(found: list[Contest]) -> list[Contest]:
    """Those on test sets. For a purpose and a direction without any, those on dev."""
    tested = {(each.purpose, each.direction) for each in found if each.split != "dev"}
    return [each for each in found if each.split != "dev" or (each.purpose, each.direction) not in tested]
