"""Trainings of several core-hours on benchmarks that have outside figures."""

import statistics
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.equal_time import training_seconds
from orchestrator import Results
from orchestrator.files import stored_lines
from orchestrator.scoring.output_checks import length_ratio

AMERICAS = ["aym", "bzd", "cni", "gn", "nah", "oto", "shp", "tar"]
LINEAR = {"decay_method": "linear", "learning_rate": 0.005}


def _scores(results: Results, system: str, split: str) -> tuple[float, float, float] | None:
    """chrF, BLEU and the length ratio."""
    rows = {row.metric: row for row in results.rows if (row.system, row.split) == (system, split)}
    if not rows:
        return None
    ratio = length_ratio(stored_lines(rows["chrf"].hypotheses), stored_lines(rows["chrf"].references))
    return rows["chrf"].value, rows["bleu"].value, ratio


def _show(name: str, scores: Any) -> None:
    print("{}: chrF {:.2f}, BLEU {:.2f}, length ratio {:.2f}".format(name, *scores), flush=True)


def _americas(bench: Bench, name: str, changes: dict[str, Any]) -> None:
    folder = bench.data("text/americasnlp-all")
    data = {f"data.{part}": f"{folder}/{{target}}/{part}" for part in ("train", "dev", "test")}
    settings = {"source": "es", "target": AMERICAS, **data, **changes}
    results = bench.run("translation-multilingual", name, settings, profile="small")
    print(f"joint trained for {training_seconds(results, 'joint') / 60:.1f} min")
    for split in ("dev", "test"):
        for system in ("joint", "tuned", "consensus", "both", "final"):
            found = {code: each for code in AMERICAS if (each := _scores(results, f"{code}/{system}", split))}
            for code, scores in found.items():
                _show(f"{split} {code}/{system}", scores)
            if found:
                _show(f"{split} {system}, mean", map(statistics.fmean, zip(*found.values(), strict=True)))


def americas(bench: Bench) -> None:
    _americas(bench, "americas", {})


def americas_consensus(bench: Bench) -> None:
    """Without the fine-tunings."""
    _americas(bench, "americas-consensus", dict.fromkeys(("systems.tuned", "systems.both", "systems.final")))


def americas_separate(bench: Bench) -> None:
    """What the `americas` row is compared with: a large, a small and a middling language, each by itself."""
    for code in ("gn", "cni", "aym"):
        settings = {"source": "es", "target": code, "data.train": bench.data("text/americasnlp-all") / code}
        results = bench.run("translation-low-resource", f"americas-{code}", settings, profile="small")
        _show(f"test {code}/final", _scores(results, "final", "test"))


def _single(bench: Bench, name: str, folder: Path, sets: tuple[str, ...], settings: dict[str, Any]) -> None:
    data = {f"data.{part}": folder / each for part, each in zip(("train", "dev", "test"), sets, strict=True)}
    results = bench.run("translation-study", name, data | {"tokenize": "none"} | settings, profile="small")
    print(f"single trained for {training_seconds(results, 'single') / 60:.1f} min")
    for split in ("dev", "test"):
        _show(f"{split} single", _scores(results, "single", split))


def multi30k_long(bench: Bench) -> None:
    single = LINEAR | {"steps": 11_000, "passes": 60, "average": 4}
    sets = ("train", "val", "test_2016_flickr")
    _single(bench, "multi30k-long", bench.data("text/multi30k-tok"), sets, {"systems.single": single})


def iwslt15(bench: Bench) -> None:
    """It makes only a few passes, so it needs little dropout."""
    single = LINEAR | {"layers": 3, "d_model": 160, "d_ff": 448, "dropout": 0.05, "label_smoothing": 0.1}
    single |= {"steps": 8000, "warmup_steps": 400, "checkpoint_steps": 500, "average": 2}
    settings = {"source": "en", "target": "vi", "systems.single": single}
    _single(bench, "iwslt15", bench.data("text/iwslt15-envi"), ("train", "dev", "test"), settings)


def names_long(bench: Bench) -> None:
    languages = ["ar", "he", "ru"]
    model = LINEAR | {"steps": 6400}
    settings = {"source": "en", "languages": languages, "data.names": bench.data("names/merhav-ash")}
    results = bench.run("translit-tuned", "names-long", settings | {"systems.multilingual": model}, profile="small")
    for metric in ("accuracy", "accuracy_top3"):
        scores = {code: results.value(f"{code}/multilingual", metric) for code in languages}
        shown = ", ".join(f"{code} {score:.2f}" for code, score in scores.items())
        print(f"{metric}: {shown}; mean {statistics.fmean(scores.values()):.2f}")


ROWS = {
    "americas": americas,
    "americas-consensus": americas_consensus,
    "americas-separate": americas_separate,
    "multi30k-long": multi30k_long,
    "iwslt15": iwslt15,
    "names-long": names_long,
}
