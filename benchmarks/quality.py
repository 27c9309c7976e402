"""The tuned recipes on the small profile, against their baselines. Each score has its 95% interval."""

import statistics

import orchestrator
from benchmarks.bench import Bench
from benchmarks.equal_time import run_for, training_seconds
from orchestrator.report.analysis.measurements import MeasuredRun, Measurement, p_value
from orchestrator.text.lines import raw_lines

LONGEST_BASELINE_SECONDS = 900


def _shown(measured: Measurement) -> str:
    low, high = measured.resampled.interval()
    return f"{measured.value:.2f} ±{(high - low) / 2:.2f}"


def _compare(ours: orchestrator.Results, system: str, theirs: orchestrator.Results, other: str, metric: str) -> None:
    tuned, baseline = MeasuredRun(ours).get(system, metric), MeasuredRun(theirs).get(other, metric)
    print(
        f"{ours.name} {system}: {_shown(tuned)} in {training_seconds(ours, system):.0f} s; {theirs.name} {other}: "
        f"{_shown(baseline)} in {training_seconds(theirs, other):.0f} s; p = {p_value(tuned, baseline):.3f}",
        flush=True,
    )


def _names(bench: Bench) -> tuple[orchestrator.Results, list[str]]:
    """The tuned run, and the languages with 1,000 rows or more, smallest first."""
    folder = bench.data("names/wikidata-persons")
    sizes = {path.name.partition(".")[0]: sum(1 for _ in raw_lines(path)) for path in folder.glob("*.tsv.gz")}
    languages = ["ru", "fa", "uk", "ar", "ko", "he", "bg", "sr", "el", "be", "ka", "mk", "be-x-old"]
    results = bench.run(
        "translit-tuned", "translit-tuned-small", {"data.names": folder, "languages": languages}, profile="small"
    )
    return results, sorted((code for code in languages if sizes[code] >= 1000), key=sizes.get)


def names(bench: Bench) -> None:
    results, languages = _names(bench)
    run = MeasuredRun(results)
    scores = {
        system: [run.get(f"{code}/{system}", "ned_lc") for code in languages]
        for system in ("multilingual", "romanizer")
    }
    for code, ours, theirs in zip(languages, *scores.values(), strict=True):
        print(f"{code}: {_shown(ours)}; uroman {_shown(theirs)}; {ours.row.n} names")
    ours, theirs = (statistics.fmean(each.value for each in measured) for measured in scores.values())
    print(
        f"mean {ours:.2f}; uroman {theirs:.2f}; ratio {ours / theirs:.2f}; "
        f"trained for {training_seconds(results, 'multilingual'):.0f} s"
    )


def small_languages(bench: Bench) -> None:
    """With so few names a baseline overfits within minutes, so it stops once dev has long stopped improving."""
    tuned, languages = _names(bench)
    settings = {"data.names": bench.data("names/wikidata-persons"), "clean_names": True, "languages": languages[:3]}
    systems = [f"{code}/{model}" for code in languages[:3] for model in ("lstm", "transformer-b")]
    seconds = min(LONGEST_BASELINE_SECONDS, training_seconds(tuned, "multilingual"))
    baseline = run_for(bench, "translit", "names-baseline", settings | {"all.early_stopping": 3}, systems, seconds)
    for system in systems:
        _compare(tuned, f"{system.partition('/')[0]}/multilingual", baseline, system, "ned_lc")


def _tuned_multi30k(bench: Bench) -> orchestrator.Results:
    return bench.run("translation-tuned", "translation-tuned-small", bench.multi30k(), profile="small")


def multi30k(bench: Bench) -> None:
    tuned = _tuned_multi30k(bench)
    seconds = training_seconds(tuned, "transformer")
    baseline = run_for(bench, "translation", "translation-baseline", bench.multi30k(), ["transformer"], seconds)
    _compare(tuned, "transformer", baseline, "transformer", "bleu")


def asr_like(bench: Bench) -> None:
    spoken = bench.run("speech-cascade-tuned", "asr-like", bench.multi30k("mt_"), profile="small", only="transformer")
    _compare(spoken, "transformer", _tuned_multi30k(bench), "transformer", "bleu")


def an4(bench: Bench) -> None:
    tuned = bench.run("speech-cascade-tuned", "an4-tuned", bench.an4(), profile="small", only="asr")
    seconds = min(LONGEST_BASELINE_SECONDS, training_seconds(tuned, "asr"))
    baseline = run_for(bench, "speech-cascade", "an4-baseline", bench.an4(), ["asr"], seconds)
    _compare(tuned, "asr", baseline, "asr", "wer")


ROWS = {"names": names, "small-languages": small_languages, "multi30k": multi30k, "asr-like": asr_like, "an4": an4}
