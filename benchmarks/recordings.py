"""The speech command against stock faster-whisper with the same model, as whole processes."""

import json
import re
import resource
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

import numpy as np
import pysubs2
import soundfile

import orchestrator
from benchmarks.bench import PROGRAM, Bench, Timing, timed
from orchestrator.corpora.speech.audio import RATE, Recording
from orchestrator.engine.devices import usable_cores
from orchestrator.inference.subtitles.rules import SHORTEST, USUAL_RULES, width
from orchestrator.text.lines import read_lines
from orchestrator.toolkits.hub import hub_cache

WHISPER, SMALLEST_WHISPER = "openai/whisper-base", "openai/whisper-tiny"
# Its defaults, in 8 bits as ours. It gives no times of words, which would make it slower.
_STOCK = """
import sys, soundfile, faster_whisper
folder, threads, language, *files = sys.argv[1:]
model = faster_whisper.WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=int(threads))
for file in files:
    segments, _ = model.transcribe(soundfile.read(file, dtype="float32")[0], language=language or None)
    print("".join(segment.text for segment in segments))
"""


def _with_cpu_seconds(*command: object) -> tuple[Timing, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return timed(*command), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _stock(files: list[Path], language: str) -> tuple[Timing, float]:
    folder, _ = hub_cache.ensure_converted(WHISPER)
    return _with_cpu_seconds(PROGRAM[0], "-c", _STOCK, folder, usable_cores(), language, *files)


def _rows(table: Path) -> list[list[str]]:
    return [line.split("\t") for line in table.read_text(encoding="utf-8").splitlines()[1:]]


def _samples(path: Path) -> np.ndarray:
    return np.concatenate(list(Recording(path).blocks()))


def _wer(output: list[str], references: list[str], language: str) -> float:
    sides = ([orchestrator.normalize(line, language, "spoken") for line in side] for side in (output, references))
    return orchestrator.score("wer", *sides).value


def _start_errors(subtitles: pysubs2.SSAFile, clips: list[list[str]]) -> list[float]:
    """How far from its clip's start each cue lies that begins a clip, which is told by aligning their words."""

    def words_and_starts(parts: list[tuple[float, str]]) -> tuple[list[str], dict[int, float]]:
        words: list[str] = []
        starts = {}
        for start, text in parts:
            starts[len(words)] = start
            words += re.findall(r"\w+", orchestrator.normalize(text, "en", "spoken"))
        return words, starts

    shown, cue_starts = words_and_starts([(cue.start / 1000, cue.plaintext) for cue in subtitles])
    said, clip_starts = words_and_starts([(float(start), text) for _, start, _, text in clips])
    blocks = SequenceMatcher(None, shown, said, autojunk=False).get_matching_blocks()
    pairs = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    return [abs(cue_starts[a] - clip_starts[b]) for a, b in pairs if a in cue_starts and b in clip_starts]


def _faults(cues: pysubs2.SSAFile) -> str:
    speed, gap = USUAL_RULES.reading_speed, round(1000 * USUAL_RULES.min_gap)
    fast = sum(1000 * width(cue.plaintext.replace("\n", " ")) > speed * cue.duration for cue in cues)
    close = sum(after.start - cue.end < gap for cue, after in pairwise(cues))
    brief = sum(cue.duration < SHORTEST for cue in cues)
    return f"Of {len(cues)} cues, {brief} are too brief, {fast} too fast, and {close} have no gap"


def translated_subtitles(bench: Bench) -> None:
    options = ["--asr", WHISPER, "--mt", "google-t5/t5-small", "--format", "srt"]
    output = timed(*PROGRAM, "speech", bench.data("speech/lj-long/printing.opus"), *options).output
    print(f"German: {_faults(pysubs2.SSAFile.from_string(output))}", flush=True)


def long_recording(bench: Bench) -> None:
    clips = _rows(bench.data("speech/lj-long/segments.tsv"))
    said, samples = [" ".join(text for *_, text in clips)], _samples(bench.data("speech/lj-long/printing.opus"))
    hub_cache.ensure_converted(WHISPER)
    for name, gain in (("as it is", 1.0), ("second half 20 dB quieter", 0.1)):
        audio, half = bench.scratch / "reading.wav", len(samples) // 2
        soundfile.write(audio, np.concatenate([samples[:half], gain * samples[half:]]), RATE)
        formats = ["--format", "txt", "--format", "srt", "--out", bench.scratch]
        timing, cpu = _with_cpu_seconds(*PROGRAM, "speech", audio, "--asr", WHISPER, *formats)
        stock, stock_cpu = _stock([audio], "en")
        wer = _wer(list(read_lines(bench.scratch / "reading.txt")), said, "en")
        print(f"{name}: WER {wer:.2f}, {timing}, {cpu:.1f} CPU s")
        print(f"  stock faster-whisper: WER {_wer([stock.output], said, 'en'):.2f}, {stock}, {stock_cpu:.1f} CPU s")
        subtitles = pysubs2.load(str(bench.scratch / "reading.srt"))
        errors = _start_errors(subtitles, clips)
        print(
            f"  {sum(error <= 0.5 for error in errors)} of {len(errors)} cues that begin a clip start within 0.5 s "
            f"(the worst: {max(errors):.2f} s). {_faults(subtitles)}",
            flush=True,
        )


def languages(bench: Bench) -> None:
    hub_cache.ensure_converted(WHISPER)
    for table in sorted(bench.data("speech/fleurs-multi").glob("test.*.tsv")):
        language, rows = table.name.split(".")[1], _rows(table)
        files, said = [bench.scratch / f"{name}.wav" for name, _ in rows], [text for _, text in rows]
        for (name, _), file in zip(rows, files, strict=True):
            soundfile.write(file, _samples(table.parent / name), RATE)
        timing, cpu = _with_cpu_seconds(*PROGRAM, "speech", *files, "--asr", WHISPER, "--lang=auto", "--format=json")
        stock, stock_cpu = _stock(files, "")
        found = list(map(json.loads, timing.output.splitlines()))
        wer = _wer([" ".join(cue["text"] for cue in each["cues"]) for each in found], said, language)
        print(
            f"{language}: named in {sum(each['language'] == language for each in found)} of {len(found)} files, "
            f"WER {wer:.2f}, {cpu:.1f} CPU s; stock faster-whisper: "
            f"WER {_wer(stock.output.splitlines(), said, language):.2f}, {stock_cpu:.1f} CPU s",
            flush=True,
        )


def speech_memory(bench: Bench) -> None:
    """Two minutes of the reading every half hour, with faint noise between, so that three hours do not take long."""
    reading = _samples(bench.data("speech/lj-long/printing.opus"))[: 120 * RATE]
    pause = np.random.default_rng(1).normal(0, 0.001, len(reading))
    for minutes in (10, 180):
        with soundfile.SoundFile(bench.scratch / "long.wav", "w", RATE, 1) as file:
            for minute in range(0, minutes, 2):
                file.write(pause if minute % 30 else reading)
        timing = timed(*PROGRAM, "speech", bench.scratch / "long.wav", "--asr", SMALLEST_WHISPER, "--format", "srt")
        print(f"{minutes} minutes: {timing}, {timing.output.count('-->'):,} cues", flush=True)


ROWS = {
    "translated-subtitles": translated_subtitles,
    "long-recording": long_recording,
    "languages": languages,
    "speech-memory": speech_memory,
}
