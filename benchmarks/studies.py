"""Studies: the cost of back-translating and of planning a sweep, and what fine-tuning our own model gains."""

import os
import random
import shutil
import sys
import time
from itertools import islice
from pathlib import Path
from typing import Any

import orchestrator
from benchmarks.bench import PROGRAM, Bench, Timing, against, sets, timed
from orchestrator.engine import worker
from orchestrator.engine.step import Step
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.files import remove, write_lines
from orchestrator.text.lines import read_lines

_BARE_CTRANSLATE2 = """
import sys, ctranslate2, sentencepiece
model, text, beam_size, max_length, length_penalty = sys.argv[1:]
pieces = sentencepiece.SentencePieceProcessor(model_file=f"{model}/data/subwords.model")
translator = ctranslate2.Translator(f"{model}/ctranslate2", inter_threads=1, intra_threads=1)
lines = (pieces.encode(line.strip(), out_type=str) for line in open(text))
options = dict(beam_size=int(beam_size), max_decoding_length=int(max_length), length_penalty=float(length_penalty))
for result in translator.translate_iterable(lines, max_batch_size=32, **options):
    print(pieces.decode(result.hypotheses[0]))
"""


def _tokenized_multi30k(bench: Bench) -> dict[str, Any]:
    folder = bench.data("text/multi30k-tok")
    data = {key: folder / path.name for key, path in bench.multi30k().items()}
    return data | {"source": "de", "target": "en", "all.decoding.length_penalty": 1.0}


def _captions(bench: Bench, count: int) -> Path:
    path = bench.scratch / f"captions{count}.de"
    write_lines(path, islice(read_lines(next(bench.data("text/multi30k-tok").glob("mono.de*"))), count))
    return path


def _timed_step(bench: Bench, settings: dict[str, Any], kind: str, system: str) -> Timing:
    """One step of a run alone, on one thread, once the steps before it are done."""
    options = RunOptions("translation-tuned", settings=sets(settings)[1::2], workdir=bench.workdir, only=[system])
    run = Run(options)
    step = max((each for each in run.steps if each.kind == kind), key=lambda each: "dev" not in each.label)

    def do(each: Step) -> Timing:
        folder = run.store.step(each.key)
        remove(folder.path)
        folder.describe(each)
        started, process = time.monotonic(), worker.start(folder, 1, [])
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise SystemExit(f"{each.label} failed: {folder.failure_message()}")
        return Timing(time.monotonic() - started, usage.ru_maxrss / 1024, "", "")

    for source in step.inputs.values():
        if not run.store.step(source.key).is_done():
            do(source)
    return do(step)


def back_translation(bench: Bench) -> None:
    """Speed at the model's own beam. Memory is compared with a beam of 1, which takes a fraction of the time."""
    base = _tokenized_multi30k(bench)
    results = bench.run("translation-tuned", "backward", base, jobs=1)
    model, decoding = bench.step(results, "transformer"), results.record.systems["transformer"].spec["decoding"]

    def back_translated(text: Path, **search: int) -> Timing:
        item = {"text": text, "translated_by": "transformer", "shards": 1, **search}
        system = {"like": "transformer", "source": "en", "target": "de", "data": {"train": ["data.train", item]}}
        return _timed_step(bench, base | {"systems.forward": system}, "synthesize", "forward")

    few = _captions(bench, 15_000)
    search = [decoding[key] for key in ("beam_size", "max_length", "length_penalty")]
    bare = timed(sys.executable, "-c", _BARE_CTRANSLATE2, model, few, *search)
    against("15,000 lines in a run", back_translated(few), "bare CTranslate2", bare)
    for count in (15_000, 145_000):
        print(f"{count:,} lines with a beam of 1: {back_translated(_captions(bench, count), beam_size=1)}", flush=True)


def decoding_memory(bench: Bench) -> None:
    base = _tokenized_multi30k(bench)
    bench.run("translation-tuned", "backward", base, jobs=1)
    for count in (3000, 30_000):
        source = _captions(bench, count)
        shutil.copy(source, source.with_suffix(".en"))
        settings = base | {"data.test": source.with_suffix(""), "all.decoding.beam_size": 1}
        print(f"{count:,} lines: {_timed_step(bench, settings, 'translate', 'transformer')}", flush=True)


def sweep_planning(bench: Bench) -> None:
    grid = {
        "dropout": [n / 20 for n in range(10)],
        "layers": [1, 2, 3, 4],
        "text.vocabulary": [500, 750, 1000, 1500, 2000],
    }
    command = [*PROGRAM, "run", "translation-tuned", "--workdir", bench.scratch, "--dry-run"]
    swept = timed(*command, *sets({"systems.grid": {"like": "transformer", "sweep": grid}}))
    print(f"200 combinations: {swept}; the recipe without the sweep: {timed(*command)}")


def _split_tatoeba(bench: Bench) -> Path:
    """1,000 sentences each for dev and test. A sentence with several translations stays in one part."""
    folder, pairs = (
        bench.workdir / "tatoeba",
        list(zip(*map(read_lines, sorted(bench.data("text/tatoeba").glob("*.gz"), reverse=True)), strict=True)),
    )
    sources = sorted({source for source, _ in pairs})
    held = {source: ("dev", "test")[place % 2] for place, source in enumerate(random.Random(1).sample(sources, 2000))}
    folder.mkdir(exist_ok=True)
    for part in ("train", "dev", "test"):
        for side, language in enumerate(("en", "de")):
            write_lines(
                folder / f"{part}.{language}", (pair[side] for pair in pairs if held.get(pair[0], "train") == part)
            )
    return folder


def finetune_own(bench: Bench) -> None:
    """The demo profile's Multi30k model, tuned on Tatoeba with the defaults."""
    multi30k, tatoeba = bench.multi30k(), _split_tatoeba(bench)
    scored = {"dev": tatoeba / "dev", "test": {"tatoeba": tatoeba / "test", "multi30k": multi30k["data.test"]}}
    tuned = {"from": "transformer", "finetune": {}, "data": scored | {"train": tatoeba / "train"}}
    systems = {
        "systems.parent": {"from": "transformer", "data": scored},
        "systems.tuned": tuned,
        "systems.mixed": tuned | {"finetune": {"mix": 1}},
    }
    results = bench.run("translation-tuned", "finetune-own", multi30k | systems, jobs=1)
    for name in ("parent", "tuned", "mixed"):
        scores = ", ".join(f"{split} {results.value(name, 'bleu', split):.2f}" for split in ("tatoeba", "multi30k"))
        print(f"{name}: BLEU on {scores}; trained for {results.record.systems[name].runs[0].training_seconds:.0f} s")


def any_language(bench: Bench) -> None:
    """Four jobs outside the thesis' languages, on the demo profile: each is run, reported and exported."""
    aymara, tanaka, mboshi = map(bench.data, ("text/americasnlp", "text/tanaka-enja", "speech/mboshi"))
    speech = {
        f"data.{task}_{part}": mboshi / f"{part}.tsv" for task in ("asr", "mt") for part in ("train", "dev", "test")
    }
    jobs: dict[str, tuple[str, dict[str, Any], str, str]] = {
        "es-aym": ("translation-tuned", {"source": "es", "target": "aym", "data.train": aymara}, "transformer", "chrf"),
        "en-ja": ("translation-tuned", {"target": "ja", "data.train": tanaka}, "transformer", "bleu"),
        "ja-en": ("translation-tuned", {"source": "ja", "target": "en", "data.train": tanaka}, "transformer", "bleu"),
        "en-he": (
            "translit-tuned",
            {"source": "en", "languages": ["he"], "data.names": bench.data("names/merhav-ash")},
            "multilingual",
            "accuracy",
        ),
        "mdw-fr": (
            "speech-cascade-tuned",
            {"source": "mdw", "target": "fr", "systems.whisper": None} | speech,
            "asr+transformer",
            "bleu",
        ),
    }
    for name, (recipe, settings, system, metric) in jobs.items():
        results = bench.run(recipe, name, settings, jobs=1)
        timed(*PROGRAM, "report", name, "--workdir", bench.workdir)
        for part in system.split("+"):
            timed(*PROGRAM, "export", name, part, "--out", bench.scratch / name / part, "--workdir", bench.workdir)
            orchestrator.load_model(bench.scratch / name / part)
        print(f"{name}: {system} has {metric} {results.value(system, metric):.2f} on test", flush=True)


ROWS = {
    "back-translation": back_translation,
    "decoding-memory": decoding_memory,
    "sweep-planning": sweep_planning,
    "finetune-own": finetune_own,
    "any-language": any_language,
}
