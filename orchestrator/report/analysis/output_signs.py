"""How long a system's output is, and how much of it loops, copies or reaches the limit, and a few of its lines."""

import statistics
from collections import defaultdict

from orchestrator.collecting import distinct
from orchestrator.report.tables import Table, number
from orchestrator.scoring.output_checks import length_ratio
from orchestrator.scoring.records import OutputRecord
from orchestrator.scoring.results import Results, Row
from orchestrator.text.lines import raw_lines

Signs = dict[tuple[str, str], OutputRecord]  # by system and split
_SHARES = {"looping": "Looping %", "copied": "Copied %", "at_limit": "At the limit %"}


def _mean(seeds: list[OutputRecord]) -> OutputRecord:
    known = {key: [getattr(each, key) for each in seeds] for key in OutputRecord.model_fields}
    return OutputRecord(**{key: statistics.fmean(values) for key, values in known.items() if None not in values})


def output_signs(results: Results) -> Signs:
    """As means over the seeds. Whatever has a chrF has a length ratio."""
    seeds: dict[tuple[str, str], dict[int | None, OutputRecord]] = defaultdict(dict)
    for row in results.record.rows:
        if row.output:
            seeds[row.system, row.split][row.seed] = row.output
    for scored in results.rows:
        if scored.metric == "chrf" and scored.seed not in seeds[scored.system, scored.split]:
            ratio = length_ratio(raw_lines(scored.hypotheses), raw_lines(scored.references))
            seeds[scored.system, scored.split][scored.seed] = OutputRecord(length_ratio=ratio)
    return {key: _mean(list(found.values())) for key, found in seeds.items()}


def samples(results: Results, shown: list[Row]) -> Table | None:
    """Evenly spaced lines of these rows' output. Text that only looks like the language can earn a fair chrF."""
    table = Table("samples", "A few lines of output", ["Line", "System", "Text"], prose=True)
    for row in shown:
        language, parts = results.record.systems[row.system].direction.target, 4 if len(shown) == 1 else 2
        outputs, references = list(raw_lines(row.hypotheses)), list(raw_lines(row.references))
        texts = [(row.system, outputs, language), ("reference", references, language)]
        for line in distinct(len(outputs) * part // parts for part in range(1, parts)):
            table.quote(f"{row.split} {line + 1}", line, texts)
    table.notes.append("The lines are evenly spaced in the set, and were not chosen by eye.")
    return table if shown else None


def signs_table(signs: Signs, systems: set[str]) -> Table:
    table = Table("output", "Signs of bad output", ["System", "Set", "Length ratio", *_SHARES.values()])
    for (system, split), found in signs.items():
        shares = [getattr(found, key) for key in _SHARES]
        if system in systems and any(share is not None for share in shares):
            percents = (number(None if share is None else 100 * share, 1) for share in shares)
            table.add(system, split, number(found.length_ratio), *percents)
    table.notes.append(
        "The length ratio is the output's length over the references'. The others are the shares of lines that "
        "repeat themselves, that copy the source, and that were cut off at the decoder's length limit."
    )
    return table.trimmed()
