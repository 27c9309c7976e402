"""Where systems differ: by a line's length or speaker, by how often training saw a word, and by what they confuse."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from orchestrator.report.analysis.contests import RECOGNITION, TRANSLITERATION, Contest
from orchestrator.report.analysis.examples import most_different
from orchestrator.report.analysis.measurements import Measurement, lines_of
from orchestrator.report.tables import Quoted, Table, number
from orchestrator.report.wording import metric_heading, metric_name
from orchestrator.scoring.word_counts import read_frequencies, words

_LENGTH_GROUPS = 5
_FREQUENCY_STARTS = (0, 1, 2, 5, 10, 100, 1000)
_CONFUSIONS = 10
_MOST_SPEAKERS = 30
Confusion = tuple[str, str, int]  # what the reference has, what the output has, and how often


@dataclass(frozen=True)
class Breakdown:
    """Each system's score in each group of lines or words."""

    key: str  # for file names
    title: str
    by: str  # what the groups' labels are
    unit: str  # what their sizes count
    labels: list[str]
    sizes: list[int]
    scores: list[list[float]]  # by system, then by group
    note: str


@dataclass
class Explanation:
    """Lists by system follow the contest's entries."""

    contest: Contest
    breakdowns: list[Breakdown] = field(default_factory=list)
    confusions: list[list[Confusion]] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


def _span(first: int, last: int | None) -> str:
    if last is None:
        return f"{first:,} or more"
    return f"{first:,}" if first == last else f"{first:,}–{last:,}"


def _by_lines(contest: Contest, what: str, by: str, groups: dict[str, Any], note: str) -> Iterator[Breakdown]:
    """groups has a mask of the lines for each label. A chrF is followed by BLEU."""
    unit, sizes = "Names" if contest.job == TRANSLITERATION else "Lines", [int(each.sum()) for each in groups.values()]
    bleus = [contest.run.get(each.system, "bleu", contest.split) for each in contest.entries if each.bleu is not None]
    for key, entries in ((what, contest.entries), (f"{what}-bleu", list(filter(None, bleus)))):
        if len(entries) == len(contest.entries):
            metric = entries[0].row.metric
            scores = [[each.value_on(group) for group in groups.values()] for each in entries]
            told = f"{note}, and {metric_name(metric)} is computed on each group alone."
            yield Breakdown(key, f"{metric_heading(metric)} by {what}", by, unit, list(groups), sizes, scores, told)


def by_length(contest: Contest) -> Iterator[Breakdown]:
    """In groups of about equal size, by the reference's length."""
    references = lines_of(contest.entries[0].row.references)
    lengths = np.array([len(line if contest.by_character else line.split()) for line in references])
    starts = np.unique(np.quantile(lengths, np.arange(_LENGTH_GROUPS) / _LENGTH_GROUPS, method="higher"))
    masks = ((lengths >= start) & (lengths < end) for start, end in pairwise([*starts, np.inf]))
    groups = {_span(int(lengths[mask].min()), int(lengths[mask].max())): mask for mask in masks}
    by = "Characters" if contest.by_character else "Words"
    return _by_lines(contest, "length", by, groups, "The length is the reference's")


def by_speaker(contest: Contest) -> Iterator[Breakdown]:
    """If the set names several. Those with the fewest lines share a group where there are very many."""
    file = contest.entries[0].row.speakers
    speakers = [name or "(not named)" for name in lines_of(file)] if file and file.exists() else []
    if len(speakers) == contest.lines and len(lines := Counter(speakers)) > 1:
        named = [name for name, _ in lines.most_common(_MOST_SPEAKERS if len(lines) > _MOST_SPEAKERS + 1 else None)]
        groups = {name: np.array(speakers) == name for name in named}
        if len(named) < len(lines):
            groups[f"({len(lines) - len(named):,} others)"] = ~np.isin(speakers, named)
        yield from _by_lines(contest, "speaker", "Speaker", groups, "The speakers are those that the data names")


def by_frequency(contest: Contest) -> Breakdown | None:
    """All systems are grouped by one system's counts, so that each group holds the same words for all."""
    outputs = contest.outputs
    counted = next((each for each in [*outputs, *contest.entries] if each.row.frequencies), None)
    if counted is None and contest.job == TRANSLITERATION:
        return None  # nearly every name occurs once in its own test set
    references = lines_of(outputs[0].row.references)
    wanted = [Counter(words(line)) for line in references]
    total = Counter(word for line in wanted for word in line.elements())
    frequencies = read_frequencies(counted.row.frequencies) if counted and counted.row.frequencies else total
    group_of = {word: bisect_right(_FREQUENCY_STARTS, frequencies.get(word, 0)) - 1 for word in total}

    def found(score: Measurement) -> Counter[int]:
        lines = zip(lines_of(score.row.hypotheses), wanted, strict=True)
        return Counter(group_of[word] for output, line in lines for word in (line & Counter(words(output))).elements())

    sizes = dict(sorted(Counter(map(group_of.__getitem__, total.elements())).items()))
    spans = [
        _span(start, end and end - 1)
        for start, end in zip(_FREQUENCY_STARTS, [*_FREQUENCY_STARTS[1:], None], strict=True)
    ]
    where = (
        f"the training data of {counted.system}" if counted else "the references, since the run has no training counts"
    )
    return Breakdown(
        "frequency",
        f"Word accuracy by {'training' if counted else 'test-set'} frequency",
        "Times seen",
        "Words",
        [spans[group] for group in sizes],
        list(sizes.values()),
        [[100 * each[group] / size for group, size in sizes.items()] for each in map(found, outputs)],
        f"The percentage of the references' words that the output's line also has. Words are counted in {where}.",
    )


def confusions(score: Measurement, by_character: bool) -> list[Confusion]:
    """The commonest single edits that turn the references into the output. An empty side is an omission or an extra."""
    edits = []
    for reference, output in zip(lines_of(score.row.references), lines_of(score.row.hypotheses), strict=True):
        if reference != output:
            wanted, given = (reference, output) if by_character else (reference.split(), output.split())
            edits += [
                (
                    "" if edit.tag == "insert" else wanted[edit.src_pos],
                    "" if edit.tag == "delete" else given[edit.dest_pos],
                )
                for edit in Levenshtein.editops(wanted, given)
            ]
    return [(_visible(one), _visible(other), times) for (one, other), times in Counter(edits).most_common(_CONFUSIONS)]


def _visible(unit: str) -> str:
    return {"": "(nothing)", " ": "(space)"}.get(unit, unit)


def _breakdown_table(place: int, contest: Contest, breakdown: Breakdown) -> Table:
    header = [breakdown.by, breakdown.unit, *(each.system for each in contest.entries)]
    table = Table(f"{breakdown.key}-{place}", f"{breakdown.title}: {contest.title}", header, notes=[breakdown.note])
    table.detail, table.scored = not breakdown.key.startswith("speaker"), [each.row for each in contest.entries]
    for label, size, *scores in zip(breakdown.labels, breakdown.sizes, *breakdown.scores, strict=True):
        table.rows.append([label, number(size, 0), *map(number, scores)])
    return table


def _confusion_table(key: str, contest: Contest, found: list[list[Confusion]]) -> Table:
    header = ["System", "Reference", "Output", "Times"]
    table = Table(key, f"Commonest confusions: {contest.title}", header, detail=True, grouped=True)
    for score, commonest in zip(contest.entries, found, strict=True):
        table.scored.append(score.row)
        for wanted, given, times in commonest:
            sides = (side if side[0] == "(" else Quoted(side, contest.direction.target) for side in (wanted, given))
            table.rows.append([score.system, *sides, number(times, 0)])
    return table


def explain(contest: Contest, place: int) -> Explanation:
    """place numbers the run's contests, for the names of the tables' files."""
    explanation = Explanation(contest)
    for breakdown in (*by_speaker(contest), *by_length(contest), by_frequency(contest)):
        if breakdown and breakdown.labels:
            explanation.breakdowns.append(breakdown)
            explanation.tables.append(_breakdown_table(place, contest, breakdown))
    if contest.job in (RECOGNITION, TRANSLITERATION):
        explanation.confusions = [confusions(each, contest.by_character) for each in contest.outputs]
        explanation.tables.append(_confusion_table(f"confusions-{place}", contest, explanation.confusions))
    explanation.tables.append(most_different(f"differences-{place}", contest))
    explanation.tables = [table for table in explanation.tables if table.rows]
    return explanation
