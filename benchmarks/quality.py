"""The tuned recipes on the small profile, against their baselines. Each score has its 95% interval."""

import statistics

import orchestrator
from benchmarks.bench import Bench
from orchestrator.report.measurements import MeasuredRun, Measurement, p_value
from orchestrator.text.lines import raw_lines

LONGEST_BASELINE_SECONDS = 900


def _seconds(results: orchestrator.Results, system: str) -> float:
    return results.details["systems"][system]["runs"][0]["training_seconds"]


def _shown(measured: Measurement) -> str:
    low, high = measured.resampled.interval()
    return f"{measured.value:.2f} ±{(high - low) / 2:.2f}"


def _compare(ours: orchestrator.Results, system: str, theirs: orchestrator.Results, other: str, metric: str) -> None:
    tuned, baseline = MeasuredRun(ours).get(system, metric), MeasuredRun(theirs).get(other, metric)
    print(
        f"{ours.name} {system}: {_shown(tuned)} in {_seconds(ours, system):.0f} s; {theirs.name} {other}: "
        f"{_shown(baseline)} in {_seconds(theirs, other):.0f} s; p = {p_value(tuned, baseline):.3f}",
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
        f"trained for {_seconds(results, 'multilingual'):.0f} s"
    )


def small_languages(bench: Bench) -> None:
    """Each baseline gets its language's share of the tuned model's time: all languages take as long in all."""
    tuned, languages = _names(bench)
    budget = min(LONGEST_BASELINE_SECONDS, _seconds(tuned, "multilingual") / len(tuned.details["names"]))
    settings = {"data.names": bench.data("names/wikidata-persons"), "clean_names": True, "languages": languages[:3]}
    only = ["*/lstm", "*/transformer-b"]
    probe = bench.run("translit", "names-probe", settings | {"all.steps": 100}, profile="small", only=only)
    for system in (f"{code}/{model}" for code in languages[:3] for model in ("lstm", "transformer-b")):
        spec = probe.details["systems"][system]["spec"]
        steps = round(100 * budget / _seconds(probe, system))
        schedule = {
            "steps": steps,
            "start_decay_steps": round(0.7 * steps),
            "decay_steps": steps // 10,
            "checkpoint_steps": steps // 10,
        }
        settings[f"systems.{system}"] = schedule | {"warmup_steps": min(spec["warmup_steps"], steps // 5)}
    baseline = bench.run("translit", "names-baseline", settings, profile="small", only=only)
    ours, theirs = MeasuredRun(tuned), MeasuredRun(baseline)
    for code in languages[:3]:
        found = (
            f"{model} {_shown(theirs.get(f'{code}/{model}', 'ned_lc'))} in "
            f"{_seconds(baseline, f'{code}/{model}'):.0f} s"
            for model in ("lstm", "transformer-b")
        )
        print(f"{code}: {_shown(ours.get(f'{code}/multilingual', 'ned_lc'))}; {'; '.join(found)}")


def _tuned_multi30k(bench: Bench) -> orchestrator.Results:
    return bench.run("translation-tuned", "translation-tuned-small", bench.multi30k(), profile="small")


def multi30k(bench: Bench) -> None:
    baseline = bench.run("translation", "translation-small", bench.multi30k(), profile="small", only="transformer")
    _compare(_tuned_multi30k(bench), "transformer", baseline, "transformer", "bleu")


def asr_like(bench: Bench) -> None:
    spoken = bench.run("speech-cascade-tuned", "asr-like", bench.multi30k("mt_"), profile="small", only="transformer")
    _compare(spoken, "transformer", _tuned_multi30k(bench), "transformer", "bleu")


def an4(bench: Bench) -> None:
    tuned, baseline = (
        bench.run(recipe, f"an4-{recipe}", bench.an4(), profile="small", only="asr")
        for recipe in ("speech-cascade-tuned", "speech-cascade")
    )
    _compare(tuned, "asr", baseline, "asr", "wer")


ROWS = {"names": names, "small-languages": small_languages, "multi30k": multi30k, "asr-like": asr_like, "an4": an4}
