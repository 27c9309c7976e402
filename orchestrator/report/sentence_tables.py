"""Tables 6 to 11, 13 and 14: translation and the speech cascade, and where the cascade loses."""

from dataclasses import replace

from orchestrator.report import published
from orchestrator.report.examples import errors_of, example_table
from orchestrator.report.measurements import MeasuredRun, Measurement, leaders, lines_of
from orchestrator.report.tables import Cell, Figure, Table, ThesisTable, figure, published_only

_TOKENIZED = "BLEU is the thesis' own: cased where the text is, on OpenNMT's conservative tokens, unsmoothed."
_HURT_MOST = 5


def _translators(run: MeasuredRun, *thesis: str) -> list[str]:
    return list(dict.fromkeys([*thesis, *run.of_type("lstm", "transformer")]))


def _first_test(run: MeasuredRun, systems: list[str]) -> str:
    return next((split for split in run.splits(systems) if split != "dev"), "test")


def translation_tables(run: MeasuredRun) -> list[Table]:
    systems = _translators(run, "lstm", "blstm", "transformer")
    splits = [split for split in run.splits(systems) if split != "dev"] or ["test"]
    header = [f"{split} {metric}" for split in splits for metric in ("BLEU", "sacreBLEU")]
    table = ThesisTable(run, 6, "English-German translation", ["Model", *header])
    for system in systems:
        cells: list[Cell] = []
        for split in splits:
            thesis, standard = (
                leaders(run.get(name, metric, split) for name in systems) for metric in ("bleu_tok", "bleu")
            )
            cells.append(table.score(system, "bleu_tok", split, published.score("translation", system, split), thesis))
            cells.append(figure(run.get(system, "bleu", split), standard))
        table.rows.append([system, *cells])
    outputs = [errors_of(run, system, splits[0]) for system in systems]
    return [table.finish(_TOKENIZED), example_table(run, 13, "example translations", outputs)]


def _recognizers(run: MeasuredRun) -> list[str]:
    ours = run.of_type("rnn-recognizer", "conformer-recognizer", "whisper")
    return list(dict.fromkeys(["asr", "whisper", *ours, *{"transcripts"} & set(run.systems)]))


def _counterpart(run: MeasuredRun, system: str) -> str:
    """The thesis' system that this one stands for."""
    first, plus, second = system.partition("+")
    stands_in = first in ("whisper", "transcripts") or run.spec(first).get("type") == "whisper"
    return f"ims{plus}{second}" if stands_in else system


def _by_split(
    table: ThesisTable, run: MeasuredRun, source: str, metric: str, systems: list[str], splits: list[str]
) -> None:
    for split in splits:
        bold = leaders(run.get(system, metric, split) for system in systems)
        theirs = [published.score(source, _counterpart(run, system), split) for system in systems]
        table.rows.append(
            [
                split,
                *(
                    table.score(system, metric, split, other, bold)
                    for system, other in zip(systems, theirs, strict=True)
                ),
            ]
        )


def _wer(run: MeasuredRun, recognizer: str, split: str) -> Measurement | None:
    return run.get(recognizer, "wer", f"cascade-{split}") or run.get(recognizer, "wer", split)


def _losses(run: MeasuredRun, translators: list[str], splits: list[str]) -> Table:
    header = [f"{name} {what}" for name in translators for what in ("sacreBLEU", "unseen words %")]
    table = Table("cascade-loss", "Where the cascade loses", ["Test set", "English from", "WER", *header])
    for split in splits:
        for first in ["gold", *_recognizers(run)]:
            cells: list[Cell] = [Figure(expected=False) if first == "gold" else figure(_wer(run, first, split))]
            for second in translators:
                bleu = run.get(f"{first}+{second}", "bleu", split)
                words = bleu.row.unknown_words if bleu else None
                cells += [
                    figure(bleu),
                    Figure(100 * words["unknown"] / max(1, words["words"]) if words else None, digits=1),
                ]
            table.rows.append([split, "true transcript" if first == "gold" else run.title(first), *cells])
    table.notes.append("Unseen words are those of the English input that the translation model's vocabulary lacks.")
    return table


def _hurt_most(run: MeasuredRun, translator: str, split: str) -> Table:
    table = Table(
        "cascade-hurt", "Sentences that recognition errors hurt most", ["Line, chrF lost", "System", "Text"], prose=True
    )
    gold = errors_of(run, f"gold+{translator}", split)
    for first in _recognizers(run):
        heard, pair = _wer(run, first, split), errors_of(run, f"{first}+{translator}", split)
        if not (gold and heard and pair):
            continue
        lost = [ours - true for ours, true in zip(pair.segment_errors, gold.segment_errors, strict=True)]
        files = {
            "true transcript": heard.row.references,
            run.title(first): heard.row.hypotheses,
            gold.row.system: gold.row.hypotheses,
            pair.row.system: pair.row.hypotheses,
            "reference": gold.row.references,
        }
        for line in sorted((line for line in range(len(lost)) if lost[line] > 0), key=lambda line: -lost[line])[
            :_HURT_MOST
        ]:
            for place, (name, path) in enumerate(files.items()):
                table.rows.append(["" if place else f"{line + 1}, {lost[line]:.0f}", name, lines_of(path)[line]])
    table.notes.append(
        "For each recognizer, "
        f"up to {_HURT_MOST} lines of {split} whose chrF falls furthest below that from the true transcript."
    )
    return replace(table, detail=True)


def cascade_tables(run: MeasuredRun) -> list[Table]:
    recognizers, translators = _recognizers(run), _translators(run, "blstm", "transformer")
    pairs = [f"{first}+{second}" for first in recognizers for second in translators]
    tests = run.splits([*pairs, *(f"gold+{name}" for name in translators)])

    wer = ThesisTable(run, 8, "word error rates", ["Set", *map(run.title, recognizers)])
    _by_split(wer, run, "recognition", "wer", recognizers, run.splits(recognizers, "dev", "test"))
    text = ThesisTable(run, 9, "BLEU on ASR-like text", ["Set", *translators])
    _by_split(text, run, "asr_like", "bleu_tok", translators, run.splits(translators, "dev", "test"))
    whole = ThesisTable(run, 11, "BLEU of the speech cascades", ["Test set", "baseline", *map(run.title, pairs)])
    _by_split(whole, run, "cascade", "bleu_tok", pairs, list(dict.fromkeys(["tst2013", "tst2015", *tests])))
    for row in whole.rows:
        row.insert(1, published_only(published.score("cascade", "baseline", str(row[0]))))

    stand_in = "The published figures beside Whisper and supplied transcripts are those of IMS-Speech."
    test = next(iter(tests), "test")
    cascade = [_wer(run, "asr", test), *(errors_of(run, f"asr+{name}", test) for name in translators)]
    trained = run.of_type("lstm", "transformer") or translators
    return [
        example_table(
            run,
            7,
            "example transcriptions",
            [errors_of(run, name, _first_test(run, ["asr", "whisper"])) for name in recognizers[::-1]],
        ),
        wer.finish(stand_in),
        text.finish(_TOKENIZED),
        example_table(
            run,
            10,
            "example translations of ASR-like text",
            [errors_of(run, name, _first_test(run, translators)) for name in translators],
        ),
        whole.finish(
            _TOKENIZED,
            stand_in,
            "The baseline is SLT.KIT's score on cased, punctuated text (14.61 uncased); "
            "the thesis' own output has neither.",
        ),
        example_table(run, 14, "examples through the cascade", cascade),
        *([_losses(run, trained, tests), _hurt_most(run, trained[-1], test)] if tests else []),
    ]
