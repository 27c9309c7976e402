"""Where a cascade of a recognizer and a translator loses."""

from orchestrator.collecting import distinct
from orchestrator.report.analysis.examples import output_text, reference_text
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.tables import Figure, Table, figure, number
from orchestrator.scoring.records import GOLD
from orchestrator.text.languages import language_name

_HURT_MOST = 5


def _losses(run: MeasuredRun, recognizers: list[str], translators: list[str], splits: list[str]) -> Table:
    spoken = language_name(run.record.direction.source)
    header = [f"{name} {what}" for name in translators for what in ("sacreBLEU", "unseen words %")]
    table = Table("cascade-loss", "Where the cascade loses", ["Test set", f"{spoken} from", "WER", *header])
    for split in splits:
        for first in [GOLD, *recognizers]:
            cells = [number(None) if first == GOLD else figure(run.wer(first, split))]
            for second in translators:
                bleu = run.get(f"{first}+{second}", "bleu", split)
                words = bleu.row.unknown_words if bleu else None
                unseen = 100 * words["unknown"] / max(1, words["words"]) if words else None
                cells += [figure(bleu), Figure(unseen, digits=1, expected=bleu is None)]
            table.add(split, "true transcript" if first == GOLD else run.title(first), *cells)
    table.notes.append(f"Unseen words are those of the {spoken} input that the translation model's vocabulary lacks.")
    return table


def _hurt_most(run: MeasuredRun, recognizers: list[str], translator: str, split: str) -> Table:
    title, header = "Sentences that recognition errors hurt most", ["Line, chrF lost", "System", "Text"]
    table = Table("cascade-hurt", title, header, prose=True, detail=True)
    gold = run.get(f"{GOLD}+{translator}", "chrf", split)
    for first in recognizers:
        heard, pair = run.wer(first, split), run.get(f"{first}+{translator}", "chrf", split)
        if not (gold and heard and pair):
            continue
        table.scored.append(pair.row)
        lost = [error - least for error, least in zip(pair.segment_errors, gold.segment_errors, strict=True)]
        texts = [reference_text(heard, "true transcript"), *map(output_text, (heard, gold, pair)), reference_text(gold)]
        for line in sorted(range(len(lost)), key=lambda line: -lost[line])[:_HURT_MOST]:
            if lost[line] > 0:
                table.quote(f"{line + 1}, {lost[line]:.0f}", line, texts)
    table.notes.append(
        "For each recognizer, "
        f"up to {_HURT_MOST} lines of {split} whose chrF falls furthest below that from the true transcript."
    )
    return table


def cascade_tables(run: MeasuredRun) -> list[Table]:
    cascades = {name: system for name, system in run.systems.items() if system.recognizer}
    if not (splits := run.splits(cascades)):
        return []
    recognizers = distinct(str(each.recognizer) for each in cascades.values() if each.recognizer != GOLD)
    translators = distinct(str(each.translator) for each in cascades.values())
    hurt = _hurt_most(run, recognizers, translators[-1], run.first_test(cascades))
    return [_losses(run, recognizers, translators, splits), hurt]
