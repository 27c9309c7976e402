"""Tables 6 to 11, 13 and 14: translation and the speech cascade."""

from orchestrator.collecting import distinct
from orchestrator.report.analysis.measurements import MeasuredRun, leaders
from orchestrator.report.tables import Table, figure, published_only
from orchestrator.scoring.records import GOLD
from orchestrator.text.direction import Direction
from orchestrator.thesis import published
from orchestrator.thesis.tables import ThesisTable, examples

SENTENCES = Direction("en", "de")
_BLEUS = {"bleu_tok": "BLEU", "bleu": "sacreBLEU"}
_TOKENIZED = "BLEU is the thesis' own: cased where the text is, on OpenNMT's conservative tokens, unsmoothed."
_BASELINE = (
    "The baseline is SLT.KIT's score on cased, punctuated text (14.61 uncased); the thesis' own output has neither."
)


def translation_tables(run: MeasuredRun) -> list[Table]:
    systems = distinct(["lstm", "blstm", "transformer", *run.doing("text", SENTENCES)])
    splits = [split for split in run.splits(systems) if split != "dev"] or ["test"]
    header = [f"{split} {metric}" for split in splits for metric in _BLEUS.values()]
    table = ThesisTable(run, 6, "English-German translation", ["Model", *header])
    columns = ([run.get(name, metric, split) for name in systems] for split in splits for metric in _BLEUS)
    bold = set().union(*map(leaders, columns))
    for system in systems:
        cells = []
        for split in splits:
            cells.append(table.score(system, "bleu_tok", split, published.score("translation", system, split), bold))
            cells.append(figure(run.get(system, "bleu", split), bold))
        table.add(system, *cells)
    outputs = [run.line_errors(system, splits[0]) for system in systems]
    return [table.finish(_TOKENIZED), examples(13, "example translations", outputs)]


def _by_split(table: ThesisTable, source: str, metric: str, systems: dict[str, str], splits: list[str]) -> None:
    """systems maps each column's system to its counterpart in the thesis."""
    for split in splits:
        bold = leaders(table.run.get(system, metric, split) for system in systems)
        printed = {system: published.score(source, counterpart, split) for system, counterpart in systems.items()}
        table.add(split, *(table.score(system, metric, split, printed[system], bold) for system in systems))


def cascade_tables(run: MeasuredRun) -> list[Table]:
    recognizers = distinct(["asr", "whisper", *run.doing("speech", Direction("en", "en"))])
    translators = distinct(["blstm", "transformer", *run.doing("text", SENTENCES)])
    for_ims = ["whisper", *(name for name, each in run.systems.items() if each.kind in ("whisper", "transcripts"))]
    counterparts = {name: "ims" if name in for_ims else name for name in recognizers}
    pairs = {f"{first}+{second}": f"{counterparts[first]}+{second}" for first in recognizers for second in translators}
    tests = run.splits([*pairs, *(f"{GOLD}+{name}" for name in translators)])

    wer = ThesisTable(run, 8, "word error rates", ["Set", *map(run.title, recognizers)])
    _by_split(wer, "recognition", "wer", counterparts, run.splits(recognizers, "dev", "test"))
    text = ThesisTable(run, 9, "BLEU on ASR-like text", ["Set", *translators])
    themselves = {name: name for name in translators}
    _by_split(text, "asr_like", "bleu_tok", themselves, run.splits(translators, "dev", "test"))
    whole = ThesisTable(run, 11, "BLEU of the speech cascades", ["Test set", "baseline", *map(run.title, pairs)])
    _by_split(whole, "cascade", "bleu_tok", pairs, distinct(["tst2013", "tst2015", *tests]))
    for row in whole.rows:
        row.insert(1, published_only(published.score("cascade", "baseline", str(row[0]))))

    stand_in = "The published figures beside Whisper and supplied transcripts are those of IMS-Speech."
    test = next(iter(tests), "test")
    cascade = [run.wer("asr", test), *(run.line_errors(f"asr+{name}", test) for name in translators)]
    heard = [run.line_errors(name, run.first_test(["asr", "whisper"])) for name in recognizers[::-1]]
    translated = [run.line_errors(name, run.first_test(translators)) for name in translators]
    return [
        examples(7, "example transcriptions", heard),
        wer.finish(stand_in),
        text.finish(_TOKENIZED),
        examples(10, "example translations of ASR-like text", translated),
        whole.finish(_TOKENIZED, stand_in, _BASELINE),
        examples(14, "examples through the cascade", cascade),
    ]
