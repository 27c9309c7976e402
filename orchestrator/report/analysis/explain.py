"""Where systems differ: by a line's length or speaker, by how often training saw a word, and by what they confuse."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from orchestrator.report.analysis.contests import Contest
from orchestrator.report.analysis.examples import most_different
from orchestrator.report.analysis.measurements import Measurement, lines_of
from orchestrator.report.tables import Quoted, Table, number
from orchestrator.report.wording import metric_heading, metric_name
from orchestrator.scoring.word_counts import read_frequencies, words
from orchestrator.specs.routes import RECOGNITION, TRANSLITERATION

_LENGTH_GROUPS = 5
_FREQUENCY_STARTS = (0, 1, 2, 5, 10, 100, 1000)
_CONFUSIONS = 10
_MOST_SPEAKERS = 30
_INVISIBLE = {"": "(nothing)", " ": "(space)"}


@dataclass(frozen=True)
class Explanation:
    contest: Contest
    breakdowns: list[Table]  # a row for each group of lines or words, with its label, its size and each entry's score
    confusions: Table | None
    tables: list[Table]  # these and more, with the keys and titles that they need apart from the contest


def _span(first: int, last: int | None) -> str:
    if last is None:
        return f"{first:,} or more"
    return f"{first:,}" if first == last else f"{first:,}–{last:,}"


def _by_lines(contest: Contest, what: str, by: str, groups: dict[str, Any], note: str) -> Iterator[Table]:
    """groups has a mask of the lines for each label. A chrF is followed by BLEU."""
    header = [by, "Names" if contest.purpose is TRANSLITERATION else "Lines", *(one.system for one in contest.entries)]
    bleus = [each.scored_by("bleu") for each in contest.entries if each.bleu is not None]
    for key, entries in ((what, contest.entries), (f"{what}-bleu", list(filter(None, bleus)))):
        if len(entries) == len(contest.entries):
            metric = entries[0].row.metric
            table = Table(key, f"{metric_heading(metric)} by {what}", header, detail=what != "speaker")
            for label, lines in groups.items():
                table.add(label, number(int(lines.sum()), 0), *(number(each.value_on(lines)) for each in entries))
            table.notes.append(f"{note}, and {metric_name(metric)} is computed on each group alone.")
            yield table


def _by_length(contest: Contest) -> Iterator[Table]:
    """In groups of about equal size, by the reference's length."""
    references = lines_of(contest.entries[0].row.references)
    lengths = np.array([len(line if contest.by_character else line.split()) for line in references])
    starts = np.unique(np.quantile(lengths, np.arange(_LENGTH_GROUPS) / _LENGTH_GROUPS, method="higher"))
    masks = ((lengths >= start) & (lengths < end) for start, end in pairwise([*starts, np.inf]))
    groups = {_span(int(lengths[mask].min()), int(lengths[mask].max())): mask for mask in masks}
    by = "Characters" if contest.by_character else "Words"
    return _by_lines(contest, "length", by, groups, "The length is the reference's")


def _by_speaker(contest: Contest) -> Iterator[Table]:
    """If the set names several. Those with the fewest lines share a group where there are very many."""
    file = contest.entries[0].row.speakers
    speakers = [name or "(not named)" for name in lines_of(file)] if file and file.exists() else []
    if len(speakers) == contest.lines and len(lines := Counter(speakers)) > 1:
        named = [name for name, _ in lines.most_common(_MOST_SPEAKERS if len(lines) > _MOST_SPEAKERS + 1 else None)]
        groups = {name: np.array(speakers) == name for name in named}
        if len(named) < len(lines):
            groups[f"({len(lines) - len(named):,} others)"] = ~np.isin(speakers, named)
        yield from _by_lines(contest, "speaker", "Speaker", groups, "The speakers are those that the data names")


def _by_frequency(contest: Contest) -> Iterator[Table]:
    """All systems are grouped by one system's counts, so that each group holds the same words for all."""
    outputs = contest.outputs
    counted = next((each for each in [*outputs, *contest.entries] if each.row.frequencies), None)
    if counted is None and contest.purpose is TRANSLITERATION:
        return  # nearly every name occurs once in its own test set
    references = lines_of(outputs[0].row.references)
    wanted = [Counter(words(line)) for line in references]
    total = Counter(word for line in wanted for word in line.elements())
    frequencies = read_frequencies(counted.row.frequencies) if counted and counted.row.frequencies else total
    group_of = {word: bisect_right(_FREQUENCY_STARTS, frequencies.get(word, 0)) - 1 for word in total}

    def found(score: Measurement) -> Counter[int]:
        lines = zip(lines_of(score.row.hypotheses), wanted, strict=True)
        return Counter(group_of[word] for output, line in lines for word in (line & Counter(words(output))).elements())

    title = f"Word accuracy by {'training' if counted else 'test-set'} frequency"
    table = Table("frequency", title, ["Times seen", "Words", *(each.system for each in outputs)], detail=True)
    right, ends = list(map(found, outputs)), [*(start - 1 for start in _FREQUENCY_STARTS[1:]), None]
    for group, size in sorted(Counter(map(group_of.__getitem__, total.elements())).items()):
        percents = (number(100 * each[group] / size) for each in right)
        table.add(_span(_FREQUENCY_STARTS[group], ends[group]), number(size, 0), *percents)
    where = (
        f"the training data of {counted.system}" if counted else "the references, since the run has no training counts"
    )
    table.notes.append(
        f"The percentage of the references' words that the output's line also has. Words are counted in {where}."
    )
    yield table


def _edits(score: Measurement, by_character: bool) -> Iterator[tuple[str, str]]:
    """The single edits that turn the references into the output. An empty side is an omission or an extra."""
    for reference, output in zip(lines_of(score.row.references), lines_of(score.row.hypotheses), strict=True):
        wanted, given = (reference, output) if by_character else (reference.split(), output.split())
        for edit in Levenshtein.editops(wanted, given):
            lost = "" if edit.tag == "insert" else wanted[edit.src_pos]
            yield lost, "" if edit.tag == "delete" else given[edit.dest_pos]


def _confusions(contest: Contest) -> Table:
    header = ["System", "Reference", "Output", "Times"]
    table = Table("confusions", "Commonest confusions", header, detail=True, grouped=True)
    for score in contest.outputs:
        for edit, times in Counter(_edits(score, contest.by_character)).most_common(_CONFUSIONS):
            sides = (_INVISIBLE.get(side) or Quoted(side, contest.direction.target) for side in edit)
            table.add(score.system, *sides, number(times, 0))
    return table


def explain(contest: Contest, place: int) -> Explanation:
    """place numbers the run's contests, for the names of the tables' files."""
    breakdowns = [each for each in (*_by_speaker(contest), *_by_length(contest), *_by_frequency(contest)) if each.rows]
    confusions = _confusions(contest) if contest.purpose in (RECOGNITION, TRANSLITERATION) else None
    scored = [each.row for each in contest.entries]
    tables = [
        replace(each, key=f"{each.key}-{place}", title=f"{each.title}: {contest.title}", scored=each.scored or scored)
        for each in (*breakdowns, confusions, most_different(contest))
        if each and each.rows
    ]
    return Explanation(contest, breakdowns, confusions, tables)
