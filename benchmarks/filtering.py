"""`orchestrator filter`. Its settings were chosen on German, Aymara, Shipibo-Konibo, Nahuatl and Japanese."""

import csv
import json
import os
import random
import resource
import shutil
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import PROGRAM, Bench, timed
from orchestrator.files import create_text
from orchestrator.filtering.corpus import filter_corpus
from orchestrator.filtering.pairs import Sides
from orchestrator.text.lines import raw_lines, read_lines
from testbed.noisy_corpora import NOISES, with_noise

# The corpus, its languages, and the third language that is mixed in.
_CORPORA = [
    ("multi30k/train", "en", "de", "multi30k/train.fr"),
    ("americasnlp-all/gn/train", "es", "gn", "news/newstest2013.en"),
    ("americasnlp-all/bzd/train", "es", "bzd", "news/newstest2013.en"),
    ("americasnlp-all/cni/train", "es", "cni", "news/newstest2013.en"),
]
_TRAINED_PAIRS = 6000
_SMALL_MODEL = {
    "layers": 2, "d_model": 128, "d_ff": 256, "optimizer": "muon", "learning_rate": 0.7, "batch_size": 1024,
    "steps": 900, "warmup_steps": 120, "start_decay_steps": 600, "decay_steps": 100, "checkpoint_steps": 300,
    "average": 1, "text.vocabulary": 2000, "text.clean": False, "decoding.beam_size": 4, "decoding.length_penalty": 1.0,
}  # fmt: skip


def _lines(bench: Bench, name: str) -> list[str]:
    return list(read_lines(bench.data(f"text/{name}.gz")))


def _distinct(bench: Bench, name: str, source: str, target: str) -> list[tuple[str, str]]:
    """Without empty sides, exact copies and duplicates, which are no good pairs."""
    pairs = zip(_lines(bench, f"{name}.{source}"), _lines(bench, f"{name}.{target}"), strict=True)
    return list({Sides.of(*pair).identity(): pair for pair in pairs if all(pair) and pair[0] != pair[1]}.values())


def _written(prefix: Path, rows: Iterable[Sequence[str]], source: str = "en", target: str = "de") -> Path:
    with create_text(f"{prefix}.{source}") as sources, create_text(f"{prefix}.{target}") as targets:
        for *_, first, second in rows:
            sources.write(f"{first}\n")
            targets.write(f"{second}\n")
    return prefix


def _decisions(bench: Bench, rows: Iterable[Sequence[str]], source: str, target: str) -> list[dict[str, str]]:
    corpus = _written(bench.scratch / "crawl", rows, source, target)
    filter_corpus(corpus, source=source, target=target, out=bench.scratch)
    with open(bench.scratch / "decisions.tsv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def noise(bench: Bench) -> None:
    for name, source, target, third in _CORPORA:
        rows = with_noise(_distinct(bench, name, source, target), _lines(bench, third))
        reasons = [row["reason"] for row in _decisions(bench, rows, source, target)]
        counts = Counter(row[0] for row in rows)
        dropped = Counter(row[0] for row, reason in zip(rows, reasons, strict=True) if reason)
        shares = {kind: dropped[kind] / counts[kind] for kind in NOISES}
        lost = Counter(reason for row, reason in zip(rows, reasons, strict=True) if reason and not row[0])
        print(
            f"{source}-{target}, {len(rows):,} pairs: dropped {statistics.fmean(shares.values()):.1%} of the noise "
            f"({', '.join(f'{kind} {share:.0%}' for kind, share in shares.items())}) "
            f"and {dropped[''] / counts['']:.1%} of the others {dict(lost.most_common())}",
            flush=True,
        )
    clean = filter_corpus(bench.data("text/multi30k") / "train", source="en", target="de", out=bench.scratch)
    print(f"Multi30k as it is: dropped {clean.pairs - clean.kept} of {clean.pairs:,} pairs {clean.dropped}")


def _area_under_curve(scores: list[float], labels: list[str]) -> float:
    """Valid and free translations against misaligned pairs and the wrong language."""
    good, bad = (np.array(scores)[np.isin(labels, list(kinds))] for kinds in ("VF", "AL"))
    return float((np.sign(good[:, None] - bad).mean() + 1) / 2)


def paracrawl(bench: Bench) -> None:
    for target in ("de", "es", "fr"):
        rows = [
            line.split("\t") for line in raw_lines(bench.data(f"text/paracrawl-labels/paracrawl-v3.en-{target}.tsv.gz"))
        ]
        ours = [float(row["score"]) for row in _decisions(bench, (row[2:4] for row in rows), "en", target)]
        labels, theirs = [row[7].strip() for row in rows], [float(row[6]) for row in rows]
        print(f"en-{target}: {_area_under_curve(ours, labels):.3f}; Bicleaner {_area_under_curve(theirs, labels):.3f}")


def training(bench: Bench) -> None:
    """Half of the corpus is noise, so that the loss stands out from the luck of such small models."""
    pairs = random.Random(1).sample(_distinct(bench, "multi30k/train", "en", "de"), 2 * _TRAINED_PAIRS)
    rows = with_noise(pairs, _lines(bench, "multi30k/train.fr"), share=0.5)
    noisy, good = (
        _written(bench.workdir / "noisy", rows),
        _written(bench.workdir / "good", (r for r in rows if not r[0])),
    )
    filter_corpus(noisy, source="en", target="de", out=bench.workdir / "cleaned")
    bleu = {}
    for name, corpus in {"good": good, "noisy": noisy, "cleaned": bench.workdir / "cleaned/kept"}.items():
        settings = bench.multi30k() | {f"systems.transformer.{key}": value for key, value in _SMALL_MODEL.items()}
        results = bench.run("translation-tuned", f"filter-{name}", settings | {"data.train": corpus}, profile="small")
        bleu[name] = results.value("transformer", "bleu")
        print(f"{name}: BLEU {bleu[name]:.2f}", flush=True)
    print(f"cleaning wins back {(bleu['cleaned'] - bleu['noisy']) / (bleu['good'] - bleu['noisy']):.0%}")


def _cpu_seconds(*command: Any, cwd: Path | None = None) -> tuple[float, float]:
    """With the peak memory in MB."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    took, after = timed(*command, cwd=cwd), resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, took.peak_mb


def _filter(corpus: Path) -> tuple[float, float]:
    return _cpu_seconds(*PROGRAM, "filter", corpus, "--source", "en", "--target", "de", "--out", corpus.parent / "out")


def speed(bench: Bench) -> None:
    if not (peer := shutil.which("opusfilter")):
        raise SystemExit(
            "This row needs `opusfilter` on the PATH: install opusfilter[eflomal] and py3langid<0.4 apart."
        )
    os.environ["OMP_NUM_THREADS"] = "1"  # threads that wait for each other would count as work
    rows = with_noise(_distinct(bench, "news/train", "en", "de"), _lines(bench, "multi30k/train.fr"))
    ours, _ = _filter(_written(bench.scratch / "crawl", rows))
    filters = {
        "LengthFilter": {},
        "LengthRatioFilter": {},
        "HtmlTagFilter": {},
        "NonZeroNumeralsFilter": {},
        "CharacterScoreFilter": {"scripts": ["Latin", "Latin"]},
        "LangidFilter": {"languages": ["en", "de"]},
        "WordAlignFilter": {"src_threshold": 8, "tgt_threshold": 8},
    }
    parameters = {"inputs": ["crawl.en", "crawl.de"], "outputs": ["opus.en", "opus.de"]}
    step = {"type": "filter", "parameters": parameters | {"filters": [dict([each]) for each in filters.items()]}}
    (bench.scratch / "opus.yaml").write_text(json.dumps({"steps": [step]}))
    theirs, _ = _cpu_seconds(peer, "opus.yaml", cwd=bench.scratch)
    print(f"{len(rows):,} pairs: {ours:.1f} CPU s; OpusFilter {theirs:.1f}; {theirs / ours:.2f} times as fast")
    kept = [sum(1 for _ in raw_lines(bench.scratch / name)) for name in ("out/kept.en", "opus.en")]
    print("{:,} pairs are good; we keep {:,}, and OpusFilter {:,}".format(sum(not row[0] for row in rows), *kept))


def memory(bench: Bench) -> None:
    """News sentences over and over, each with a word of its own, so that none is a duplicate."""
    pairs, letters = _distinct(bench, "news/train", "en", "de"), str.maketrans("0123456789", "aeioubdklm")
    for count in (50_000, 200_000):
        numbered = ((str(number).translate(letters), pair) for number, pair in enumerate(islice(cycle(pairs), count)))
        rows = ((f"{word} {source}", f"{word} {target}") for word, (source, target) in numbered)
        print("{:,} pairs: {:.0f} CPU s, {:.0f} MB".format(count, *_filter(_written(bench.scratch / "big", rows))))


ROWS = {
    "filter-noise": noise,
    "filter-paracrawl": paracrawl,
    "filter-training": training,
    "filter-speed": speed,
    "filter-memory": memory,
}
