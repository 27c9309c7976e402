"""What the safeguards, a glossary and the server cost and give, and how good the confidence is."""

import json
import random
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import sacrebleu
from libretranslatepy import LibreTranslateAPI

import orchestrator
from benchmarks.bench import PROGRAM, Bench, agreement, timed
from orchestrator.files import stored_lines, write_lines
from orchestrator.inference.safeguards.glossary import Term
from orchestrator.text.lines import read_lines

T5 = "google-t5/t5-small"
TERM_LINES_FOR_DEVELOPMENT, CLIENTS = 200, 16


def _news(bench: Bench, count: int) -> tuple[list[str], list[str]]:
    sides = (read_lines(bench.data(f"text/news/newstest2014.{side}.gz")) for side in ("en", "de"))
    sources, references = zip(*random.Random(1).sample(list(zip(*sides, strict=True)), count), strict=True)
    return list(sources), list(references)


def _translated(lines: list[str], **settings: object) -> tuple[list, float]:
    """Each line's best candidate, and the CPU seconds that they took once the model was loaded."""
    translator = orchestrator.load_model(T5, target="de", **settings)
    translator.translate(["Warm up."])
    started = time.process_time()
    return [best for (best,) in translator.scored_candidates(lines, 1)], time.process_time() - started


def _chrf(found: list, references: list[str]) -> float:
    return orchestrator.score("chrf", [each.text for each in found], references).value


def _rank_correlation(one: list[float], other: list[float]) -> float:
    return float(np.corrcoef(*(np.argsort(np.argsort(side)) for side in (one, other)))[0, 1])


def safeguards(bench: Bench) -> None:
    sources, references = _news(bench, 400)
    (bare, bare_seconds), (kept, seconds) = (_translated(sources, safeguards=each) for each in (False, True))
    print(f"without safeguards: chrF {_chrf(bare, references):.2f}, {bare_seconds:.1f} CPU s")
    print(f"with them: chrF {_chrf(kept, references):.2f}, {seconds:.1f} CPU s, {seconds / bare_seconds:.2f} times")
    print(agreement(*([each.text for each in found] for found in (bare, kept))))
    chrfs = [sacrebleu.sentence_chrf(each.text, [known]).score for each, known in zip(kept, references, strict=True)]
    for name in ("score", "confidence"):
        values = [getattr(each, name) for each in kept]
        low, *_, high = (np.mean(part) for part in np.array_split(np.array(chrfs)[np.argsort(values)], 5))
        correlation = _rank_correlation(values, chrfs)
        print(f"{name}: Spearman {correlation:.2f} with chrF; lowest fifth {low:.1f}, highest {high:.1f}")


def glossary(bench: Bench) -> None:
    """All the terms of the reported lines form one table, so a term also binds lines that do not list it."""
    sides = (read_lines(bench.data(f"text/terms/wikt727.{side}.gz")) for side in ("en", "de", "terms"))
    rows = list(zip(*sides, strict=True))
    reported = random.Random(1).sample(rows, len(rows))[TERM_LINES_FOR_DEVELOPMENT:]
    sources, references, listed = map(list, zip(*reported, strict=True))
    terms, table = list(map(json.loads, listed)), bench.scratch / "terms.tsv"
    write_lines(table, ["en\tde", *dict.fromkeys(f"{term['en']}\t{term['de']}" for own in terms for term in own)])
    for name, settings in (("without", {}), ("with", {"glossary": table})):
        found, seconds = _translated(sources, **settings)
        wanted = [(term["de"], each.text) for each, own in zip(found, terms, strict=True) for term in own]
        exact = np.mean([term.lower() in text.lower() for term, text in wanted])
        inflected = np.mean([Term(0, 0, [term], "de").is_in(text) for term, text in wanted])
        print(
            f"{name} the glossary: {exact:.1%} of {len(wanted)} terms letter for letter, {inflected:.1%} in any form; "
            f"chrF {_chrf(found, references):.2f} on {len(found)} lines; {seconds:.1f} CPU s"
        )


def _calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equally many names."""
    bins = np.array_split(np.argsort(confidences), 10)
    return float(np.mean([abs(confidences[each].mean() - right[each].mean()) for each in bins]))


def name_confidence(bench: Bench) -> None:
    settings = {"data.names": bench.data("names/wikidata-persons"), "languages": ["uk", "el"]}
    results = bench.run("translit-tuned", "name-confidence", settings, only="multilingual")
    timed(*PROGRAM, "export", results.name, "multilingual", "--out", bench.scratch / "m", "--workdir", bench.workdir)
    model, scored = orchestrator.load_model(bench.scratch / "m"), []
    for row in results.rows:
        if (row.split, row.metric) == ("test", "accuracy") and "/" in row.system:
            found = model.scored_candidates(stored_lines(row.sources), 1, lang=row.system.partition("/")[0])
            pairs = zip(found, stored_lines(row.references), strict=True)
            scored += [(best.confidence, np.exp(best.score), best.text == known) for (best,), known in pairs]
    confidences, probabilities, right = np.array(scored).T
    print(f"{len(right):,} test names, {right.mean():.1%} right")
    for name, values in (("confidence", confidences), ("the model's probability", probabilities)):
        print(
            f"{name}: mean {values.mean():.1%}, calibration error {100 * _calibration_error(values, right):.1f} points"
        )


def _file_cost(path: Path) -> tuple[list[str], np.ndarray]:
    """The output, with the wall and CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    timing = timed(*PROGRAM, "translate", "--model", T5, "--target", "de", path)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return timing.output.splitlines(), np.array([timing.seconds, cpu])


def serve(bench: Bench) -> None:
    """Each client sends one line, and waits for its answer. Neither side's time includes loading the model."""
    lines, _ = _news(bench, 320)
    write_lines(bench.scratch / "one", ["Warm up."])
    write_lines(bench.scratch / "all", lines)
    (_, start), (wanted, whole) = (_file_cost(bench.scratch / name) for name in ("one", "all"))
    with subprocess.Popen(
        [*PROGRAM, "serve", "--model", T5, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("Listening")).split()[-1]
            client, process = LibreTranslateAPI(address), psutil.Process(server.pid)
            client.translate("Warm up.", "en", "de")
            before = np.array([time.monotonic(), sum(process.cpu_times()[:2])])
            with ThreadPoolExecutor(CLIENTS) as pool:
                found = list(pool.map(lambda line: client.translate(line, "en", "de"), lines))
            served = np.array([time.monotonic(), sum(process.cpu_times()[:2])]) - before
        finally:
            server.terminate()
    for clock, ours, theirs in zip(("second", "CPU second"), served, whole - start, strict=True):
        rates = f"serve {len(lines) / ours:.1f}, translate {len(lines) / theirs:.1f}"
        print(f"lines a {clock}: {rates}; {theirs / ours:.0%}")
    print(agreement(found, wanted))


ROWS = {"safeguards": safeguards, "glossary": glossary, "name-confidence": name_confidence, "serve": serve}
