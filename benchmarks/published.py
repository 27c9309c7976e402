"""Shipped recipes on benchmarks that have outside figures."""

import random
import statistics
import time
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.equal_time import training_seconds
from orchestrator import Results
from orchestrator.files import stored_lines, write_lines
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, p_value
from orchestrator.scoring import metrics
from orchestrator.scoring.output_checks import length_ratio


def _run(bench: Bench, recipe: str, name: str, settings: dict[str, Any], *trained: str, **options: Any) -> Results:
    started = time.monotonic()
    results = bench.run(recipe, name, settings, profile="small", **options)
    trainings = [f"{system} {training_seconds(results, system) / 60:.1f} min" for system in trained]
    print(f"the run took {time.monotonic() - started:.0f} s; its trainings: {', '.join(trainings)}", flush=True)
    return results


def _shown(measured: Measurement) -> str:
    low, high = measured.resampled.interval()
    return f"{measured.value:.2f} ±{(high - low) / 2:.2f}"


def _stages(results: Results, metric: str, *systems: str) -> None:
    run = MeasuredRun(results)
    for split in ("dev", "test"):
        first = run.get(systems[0], metric, split)
        for score in filter(None, (run.get(system, metric, split) for system in systems)):
            ratio = length_ratio(stored_lines(score.row.hypotheses), stored_lines(score.row.references))
            against = f"; p = {p_value(score, first)} against {systems[0]}" if first else ""
            print(f"{split} {score.system}: {metric} {_shown(score)}; length ratio {ratio:.2f}{against}")


def aymara(bench: Bench) -> None:
    settings = {"source": "es", "target": "aym", "data.train": bench.data("text/americasnlp")}
    results = _run(bench, "translation-low-resource", "aymara", settings, "transformer")
    _stages(results, "chrf", "transformer", "consensus", "final")


def multi30k_tok(bench: Bench) -> None:
    folder = bench.data("text/multi30k-tok")
    parts = {"train": "train", "dev": "val", "test": "test_2016_flickr", "mono": "mono.de.gz"}
    settings = {f"data.{part}": folder / name for part, name in parts.items()} | {"tokenize": "none"}
    results = _run(bench, "translation-study", "multi30k-tok", settings, "single", "backward", "augmented")
    _stages(results, "bleu", "single", "augmented", "together", "final")


def names_from_english(bench: Bench) -> None:
    languages = ["ar", "he", "ru"]
    settings = {"source": "en", "languages": languages, "data.names": bench.data("names/merhav-ash")}
    run = MeasuredRun(_run(bench, "translit-tuned", "names-from-english", settings, "multilingual"))
    for metric in ("accuracy", "accuracy_top3"):
        scores = [run.get(f"{code}/multilingual", metric) for code in languages]
        shown = [f"{code} {_shown(score)}" for code, score in zip(languages, scores, strict=True)]
        print(f"{metric}: {', '.join(shown)}; mean {statistics.fmean(score.value for score in scores):.2f}")


def _mboshi_tables(bench: Bench) -> dict[str, Path]:
    """ESPnet's split, but its 100 lines of dev are too few to choose on. They gain 200 clips of train."""
    folder, kept = bench.data("speech/mboshi"), bench.workdir / "mboshi-data"
    header = next(stored_lines(folder / "train.tsv"))
    train, dev, test = (
        [f"{folder}/{row}" for row in list(stored_lines(folder / f"{part}.tsv"))[1:]]
        for part in ("train", "dev", "test")
    )
    moved = random.Random(1).sample(train, 200)
    parts = {"train": [row for row in train if row not in moved], "dev": dev + moved, "test": test}
    kept.mkdir(exist_ok=True)
    for part, rows in parts.items():
        write_lines(kept / f"{part}.tsv", [header, *rows])
    return {f"data.{task}_{part}": kept / f"{part}.tsv" for task in ("asr", "mt") for part in parts}


def _mboshi_settings(bench: Bench) -> dict[str, Any]:
    """The recipe's systems, with a recognizer that is trained further and a translator that learns from its errors."""
    heard = {"train": ["data.train", {"transcribed_by": "quick"}]}
    cascades = ["asr+transformer", *(f"longer+{name}" for name in ("transformer", "heard", "together", "agreed"))]
    systems = {
        "whisper": None,
        "longer": {"from": "asr", "finetune": {"steps": 9000, "learning_rate": 0.002}},
        "quick": {"from": "asr", "decoding": {"beam_size": 2}},
        "heard": {"like": "transformer", "text": {"vocabulary_from": "transformer"}, "data": heard},
        "together": {"ensemble": ["transformer", "heard"]},
        "agreed": {"from": "together", "decoding": {"consensus": 64, "length_penalty": [0.9, 1.2, 1.5]}},
        "final": {"best_of": [*cascades, "direct"]},
    }
    # The published figures are from the whole training set.
    return {"source": "mdw", "target": "fr", "keep_overlap": True, "systems": systems} | _mboshi_tables(bench)


def _bleu_of_new_sentences(results: Results, train: Path) -> None:
    learnt = {row.split("\t")[-1] for row in stored_lines(train)}
    for row in (each for each in results.rows if each.metric == "bleu"):
        pairs = zip(stored_lines(row.hypotheses), stored_lines(row.references), strict=True)
        outputs, references = zip(*(pair for pair in pairs if pair[1] not in learnt), strict=True)
        value = metrics.score("bleu", list(outputs), list(references), lang="fr").value
        print(f"{row.split} {row.system}: bleu {value:.2f} on the {len(outputs)} sentences that training lacks")


def mboshi(bench: Bench) -> None:
    settings, tested = _mboshi_settings(bench), ["asr+transformer", "longer+agreed", "direct", "final", "gold+together"]
    trained = ("asr", "lm", "longer", "transformer", "heard", "direct")
    results = _run(bench, "speech-cascade-tuned", "mboshi", settings, *trained, only=["asr", "longer", *tested])
    for metric in ("cer", "wer"):
        _stages(results, metric, "asr", "longer")
    print(f"final is {results.record.systems['final'].choice.chosen}")
    for metric in ("bleu", "chrf"):
        _stages(results, metric, *tested, "longer+transformer", "longer+heard")
    _bleu_of_new_sentences(results, settings["data.mt_train"])


ROWS = {
    "aymara": aymara,
    "multi30k-tok": multi30k_tok,
    "names-from-english": names_from_english,
    "mboshi": mboshi,
}
