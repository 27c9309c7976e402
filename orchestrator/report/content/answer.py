"""The few sentences that open a run's report: what was compared, what won, and what to beware of."""

from orchestrator.collecting import distinct
from orchestrator.report import wording
from orchestrator.report.analysis.by_language import ByLanguage
from orchestrator.report.analysis.caveats import absences, hub_warnings, run_warnings
from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, p_value
from orchestrator.report.wording import count, direction_name
from orchestrator.scoring.bootstrap import SIGNIFICANCE
from orchestrator.specs.routes import RECOGNITION, SPEECH_TRANSLATION, TRANSLITERATION
from orchestrator.text.direction import ANY_LANGUAGE

_MOST_VERDICTS = 3


def _subject(run: MeasuredRun, contests: list[Contest]) -> str:
    first, languages = contests[0], {each.language for each in contests if each.language}
    alike = [each for each in contests if each.purpose is first.purpose]
    alike = [each for each in alike if languages or each.direction == first.direction]
    systems = len({each.record.base for contest in alike for each in contest.ranked})
    direction = direction_name(first.direction)
    if len(languages) > 1:
        direction = direction_name(run.record.direction).replace("several", str(len(languages)))
        if set(run.record.direction) == {ANY_LANGUAGE}:
            direction = f"in {len(languages)} directions"
    job = {
        TRANSLITERATION: f"transliterating names from {direction}",
        SPEECH_TRANSLATION: f"translating speech from {direction}",
        RECOGNITION: f"recognizing {direction} speech",
    }.get(first.purpose, f"translating {direction}")
    opening = f"This run compares {systems:,} systems" if systems > 1 else "This run measures one system"
    seeds = seeds_remark([each for contest in contests for each in contest.entries])
    return " ".join([f"{opening} at {job}.", *wording.spelled_out(each.metric for each in contests), seeds])


def seeds_remark(scores: list[Measurement]) -> str:
    most = max(len(each.seeds) for each in scores)
    if most == 1:
        return "With one seed, intervals and tests do not cover the luck of a training."
    remark = f"Scores are means over {most} seeds, and intervals and tests cover the luck of a training"
    if lone := distinct(each.system for each in scores if len(each.seeds) == 1 and each.row.seed is not None):
        remark += f", except that of {wording.names(lone)}, with one seed"
    return f"{remark}." + (" Two seeds can prove only a large difference." if most == 2 else "")


def score_in_words(score: Measurement) -> str:
    remark = " (lower is better)" if score.metric.lower_is_better else ""
    beside = "" if score.bleu is None else f" (BLEU {score.bleu:.2f})"
    return f"{score.metric.title} {score.value:.2f}{remark}{beside}"


def margin(winner: Measurement, other: Measurement, other_name: str) -> str:
    """By how much the winner is ahead, and whether that is significant."""
    if winner.loss == other.loss:
        return f"{other_name} has the same score."
    p = p_value(winner, other) or 1
    verdict = "significant" if p < SIGNIFICANCE else "not significant"
    text = f"It beats {other_name} by {other.loss - winner.loss:.2f}, which is {verdict} (p = {p:.3f})."
    ours, theirs = (wording.listed([f"{seed:.2f}" for seed in each.resampled.seeds], 5) for each in (winner, other))
    return text + (f" Its seeds score {ours}, against {theirs}." if len(winner.seeds) > 1 else "")


def _choices(contest: Contest) -> str:
    """The best on test flatters, so the last choice on dev is named beside it."""
    last = next((each for each in reversed(contest.entries) if each.record.choice), None)
    choice = last.record.choice if last and contest.split != "dev" else None
    if not (last and choice and choice.chosen in contest.run.systems):
        return ""
    if last.stands_for == contest.winner.stands_for:
        return f" It was also chosen on dev, as `{last.system}`." if last is not contest.winner else ""
    return f" The choice on dev, `{last.system}`, is `{choice.chosen}`, and scores {last.value:.2f}."


def _direct_against_cascade(contest: Contest) -> str:
    run, best = contest.run, dict[str, Measurement]()
    for each in contest.ranked if contest.purpose is SPEECH_TRANSLATION else ():
        best.setdefault("cascade" if run.model(each.system).recognizer else "direct model", each)
    if len(best) < 2:
        return ""
    (kind, winner), (other_kind, other) = best.items()
    if other is contest.runner_up:  # the margin is told already
        return f" So the {kind} {'ties with' if winner.loss == other.loss else 'is ahead of'} the {other_kind}."
    return f" `{winner.system}` is a {kind}. " + margin(winner, other, f"the best {other_kind}, `{other.system}`,")


def verdict(contest: Contest) -> str:
    winner, other = contest.winner, contest.runner_up
    lines = count(contest.lines, "name" if contest.purpose is TRANSLITERATION else "line")
    place = f"For {contest.topic} on {contest.split} ({lines})" if contest.topic else f"On {contest.split} ({lines})"
    if other is None:
        text = f"{place}, `{winner.system}` scores {score_in_words(winner)}."
    else:
        text = f"{place}, `{winner.system}` is best, with {score_in_words(winner)}. "
        text += margin(winner, other, f"`{other.system}`") + _direct_against_cascade(contest) + _choices(contest)
    if contest.bounds:
        text += f" From the true transcript, `{contest.bounds[0].system}` reaches {contest.bounds[0].value:.2f}."
    return text


def _verdict_over_languages(overview: ByLanguage) -> str:
    total, split = len(overview.contests), overview.contests[0].split
    ranked = sorted(overview.means.values(), key=lambda each: each.loss)
    if len(ranked) == len(overview.systems) == 1:
        return f"On {split}, `{ranked[0].system}` has a mean {score_in_words(ranked[0])} over the languages."
    if len(ranked) < 2:
        best = max(overview.systems, key=overview.wins)
        return (
            f"On {split}, `{best}` is best in {overview.wins(best)} of the {total} languages. "
            "The systems are not all scored in the same languages, so their means are not compared."
        )
    winner, other = ranked[:2]
    among = "" if len(ranked) == len(overview.systems) else f" of the {len(ranked)} that cover every language"
    return (
        f"On {split}, `{winner.system}` is best{among}, with a mean {score_in_words(winner)}. "
        f"{margin(winner, other, f'`{other.system}`')} "
        f"It is the best system in {overview.wins(winner.system)} of the {total} languages."
    )


def answer(run: MeasuredRun, contests: list[Contest], overview: ByLanguage) -> list[str]:
    """contests are the deciding ones."""
    if not contests:
        return ["No system of this run is scored yet."]
    verdicts = [_verdict_over_languages(overview)] if overview.contests else []
    # Each purpose gets its turn before any gets a second, and a lone system needs no verdict beside real contests.
    rest = [each for each in overview.rest if each.runner_up or each is contests[0]]
    firsts = list({each.purpose: each for each in reversed(rest)}.values())
    told = [*firsts, *(each for each in rest if each not in firsts)][: _MOST_VERDICTS - len(verdicts)]
    return [_subject(run, contests), *verdicts, *(verdict(each) for each in rest if each in told)]


def warnings(run: MeasuredRun, contests: list[Contest]) -> list[str]:
    found = []
    if run.unfinished:
        found.append(f"The run is not finished. Still to come: {wording.names(run.unfinished)}.")
    if contests and all(each.split == "dev" for each in contests):
        found.append("No test set is scored. These scores are on dev, which also chose the models, so they flatter.")
    return [*found, *run_warnings(run.record), *hub_warnings(run.record), *absences(run.record)]
