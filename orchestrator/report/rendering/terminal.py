"""What `report` and `run` print."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from orchestrator.collecting import distinct, grouped
from orchestrator.corpora.decisions import shortened
from orchestrator.corpora.overlap import EXCLUDE
from orchestrator.report.analysis.caveats import absences, hub_warnings, run_warnings
from orchestrator.report.analysis.output_signs import output_signs, samples
from orchestrator.report.rendering import terminal_tables
from orchestrator.report.tables import Figure, Table, number
from orchestrator.report.wording import spelled_out
from orchestrator.scoring.records import GOLD, RunRecord
from orchestrator.scoring.results import Results, Row, overlap_mark

if TYPE_CHECKING:
    from orchestrator.report.sections import Section

LINES_FOR_A_RUN = 36  # which leaves four for the report's closing lines
_LINES_OF_ANSWER, _LINES_OF_WARNINGS = 12, 7
_SUMMARY_METRICS = ("ned", "ned_lc", "accuracy", "accuracy_top3", "wer", "cer", "bleu", "bleu_tok", "chrf", "comet")


def _wrapped(sentences: Iterable[str], first: str = "", rest: str = "", widest: int = 110) -> list[str]:
    width = min(widest, terminal_tables.width())
    wrapper = textwrap.TextWrapper(width, first, rest, break_on_hyphens=False, break_long_words=False)
    return [line for sentence in sentences for line in wrapper.wrap(sentence)]


def _at_most(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], "  … (more on the page, and with --all)"]


def _sample_lines(table: Table | None, most: int) -> list[str]:
    """Each output above its reference, on one line each."""
    rows = [list(map(str, row)) for row in table.rows[: 2 * most]] if table else []
    indent, width = max((len(system) for _, system, _ in rows), default=0), terminal_tables.width()
    return [terminal_tables.cut(f"  {system:>{indent}}: {text}", min(110, width)) for _, system, text in rows]


def brief(section: "Section") -> list[str]:
    """The answer, the main table, a little output and the warnings, in LINES_FOR_A_RUN lines or fewer."""
    opening = ["", f"== {section.title} ==", *_at_most(_wrapped(section.answer), _LINES_OF_ANSWER)]
    notes = section.run.record.notes if section.run else []
    closing = _at_most(_wrapped(section.warnings, "! ", "  ") + _wrapped(notes, "", "  "), _LINES_OF_WARNINGS)
    closing = _sample_lines(section.samples, 2) + closing
    if section.main:
        room = LINES_FOR_A_RUN - len(opening) - len(closing) - 2
        opening += ["", section.main.title, *terminal_tables.in_brief(section.main, room)]
    return opening + closing


def everything(section: "Section") -> Iterator[str]:
    yield from ("", f"== {section.title} ==", *_wrapped(section.answer), *_wrapped(section.warnings, "! ", "  "))
    said: set[str] = set()
    for table in section.tables():
        if not table.detail:
            yield from ("", table.title, *terminal_tables.in_full(table))
            yield from (f"  {note}" for note in [*table.terms(), *table.notes] if note not in said)
            said.update(table.terms(), table.notes)


def _data_facts(record: RunRecord) -> Iterator[str]:
    dropped = sum((Counter(entry.dropped) for entry in record.data if entry.step != EXCLUDE), Counter[str]())
    yield f"Dropped by filtering: {', '.join(f'{count:,} {why}' for why, count in dropped.items()) or 'nothing'}."
    for why, pair in {why: some[0] for entry in record.data for why, some in entry.examples.items()}.items():
        yield f"- {why}: {shortened(pair.source, 40)} | {shortened(pair.target, 40)}"
    yield from distinct(
        f"Removed from {entry.name}: {count:,} of {count + (entry.lines or 0):,} lines, which are in a dev or test set."
        for entry in record.data
        if entry.step == EXCLUDE and (count := sum(entry.dropped.values()))
    )
    for row in record.rows:
        is_cascade = record.systems[row.system].kind == "cascade"
        if row.unknown_words and row.metric == "bleu" and is_cascade and row.seed in record.seeds[:1]:
            unknown, words = row.unknown_words["unknown"], row.unknown_words["words"]
            yield (
                f"{row.system} on {row.split}: "
                f"the translation model has never seen {unknown:,} of the {words:,} words it was given."
            )


def _stand_ins(record: RunRecord, scored: set[str]) -> Iterator[str]:
    for name, system in record.systems.items():
        if name in scored and system.spec and "hub_id" in system.spec:
            yield f"{name} is {system.spec['hub_id']}{', fine-tuned' if system.spec.get('finetune') else ''}."
        if system.choice and system.choice.chosen:
            yield f"{name} is {system.choice.chosen}, the best of {len(system.choice.candidates):,} on dev."


def _best_by_chrf(results: Results) -> list[Row]:
    """On the last set that has a chrF. The true transcript does not take part."""
    rows = [row for row in results.rows if row.metric == "chrf" and not row.mean_of]
    rows = [row for row in rows if results.record.systems[row.system].recognizer != GOLD]
    return [max((row for row in rows if row.split == rows[-1].split), key=lambda row: row.value)] if rows else []


def run_summary(results: Results) -> Iterator[str]:
    """What `run` prints: its scores as stored, without the report's resampling."""
    record = results.record
    if not record.summary:
        return
    signs, rows = output_signs(results), grouped(((row.system, row.split), row) for row in record.rows)
    metrics = distinct([*_SUMMARY_METRICS, "length ratio", record.choose_by or "bleu"])
    table = Table("summary", f"{results.name} ({results.profile} profile)", ["system", "split", *metrics, "overlap"])
    for key, entries in grouped(((entry.system, entry.split), entry) for entry in record.summary).items():
        cells = {entry.metric: Figure(entry.mean, sd=entry.sd) for entry in entries}
        if "chrf" in cells:
            cells["length ratio"] = number(signs[key].length_ratio)
        table.add(*key, *(cells.get(metric, "") for metric in metrics), overlap_mark(rows[key]))
    yield from ("", table.title, *terminal_tables.drawn(table.trimmed()))
    yield from _sample_lines(samples(results, _best_by_chrf(results)), 3)
    stand_ins = _stand_ins(record, {system for system, _ in rows})
    terms = filter(None, [" ".join(spelled_out(table.header))])
    notes = [*terms, *stand_ins, *hub_warnings(record), *absences(record), *_data_facts(record), *record.notes]
    yield from _wrapped(notes, "", "  ", widest=200)
    yield from _wrapped(run_warnings(record), "! ", "  ", widest=200)
