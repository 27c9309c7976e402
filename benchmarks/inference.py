"""Exported and hub models against the stock tools, as whole processes."""

from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

import orchestrator
from benchmarks.bench import PROGRAM, Bench, against, agreement, stock, timed
from orchestrator.corpora.speech.audio import RATE, Recording
from orchestrator.corpora.speech.clip_tables import read_table
from orchestrator.files import stored_lines, write_lines
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.systems.table import stored_spec
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.lines import raw_lines, read_lines
from orchestrator.text.tokenizing.codec import make_codec
from orchestrator.toolkits import runtime
from orchestrator.toolkits.configs import opennmt
from orchestrator.toolkits.hub import hub_cache

WHISPER, T5 = "openai/whisper-base", "google-t5/t5-small"
_PIPELINE = """
import sys, soundfile, transformers
recognize = transformers.pipeline("automatic-speech-recognition", sys.argv[1])
audio = soundfile.read(sys.argv[2], dtype="float32")[0]
print(recognize(audio, return_timestamps=True, generate_kwargs={"language": "en", "num_beams": 5})["text"])
"""


def _text_model(
    bench: Bench, results: orchestrator.Results, system: str, command: str, metric: str, lines: list[str]
) -> list[object]:
    row = next(row for row in results.rows if (row.system, row.split, row.metric) == (system, "test", metric))
    for name, options in (("int8", ["--int8"]), ("float32", [])):
        timed(
            *PROGRAM,
            "export",
            results.name,
            system,
            "--out",
            bench.scratch / name,
            "--workdir",
            bench.workdir,
            *options,
        )
        invocation = [*PROGRAM, command, "--model", bench.scratch / name]
        invocation += ["--no-safeguards"] * (command == "translate")  # as in the thesis' recipe and the peer
        output = timed(*invocation, row.sources).output.splitlines()
        value = orchestrator.score(metric, output, list(stored_lines(row.references))).value
        print(
            f"{name}: {metric} {value:.2f} (the run: {row.value:.2f}); "
            f"{agreement(output, list(stored_lines(row.hypotheses)))}"
        )

    spec, step = stored_spec(results.details["systems"][system]["spec"]), bench.step(results, system)
    codec = make_codec(spec.text.units, "raw", "raw", step / "data", DEFAULT_DIRECTION)
    write_lines(bench.scratch / "raw", lines)
    write_lines(bench.scratch / "tokens", (" ".join(codec.source_tokens(line)) for line in lines))
    config = opennmt.decode_config(spec) | {"model": str(step / "model.pt"), "src": "tokens"}
    (bench.scratch / "decode.yaml").write_text(dump_yaml(config))
    peer = timed(*stock("translate"), "-config", "decode.yaml", cwd=bench.scratch)
    against(f"{len(lines):,} lines", timed(*invocation, bench.scratch / "raw"), "onmt_translate", peer)
    write_lines(bench.scratch / "raw", lines * 10)
    print(f"{10 * len(lines):,} lines: {timed(*invocation, bench.scratch / 'raw')}")
    return invocation


def transliterate(bench: Bench) -> None:
    names = bench.data("names/wikidata-persons")
    results = bench.run("translit", "bg", {"data.names": names}, only="bg/transformer")
    lines = [line.split("\t")[0] for line in islice(raw_lines(names / "bg.tsv.gz"), 10_000)]
    command = _text_model(bench, results, "bg/transformer", "transliterate", "ned", lines)
    write_lines(bench.scratch / "raw", lines[:1])
    print(f"one name: {timed(*command, bench.scratch / 'raw')}")


def translate(bench: Bench) -> None:
    results = bench.run("translation", "multi30k", bench.multi30k(), only="transformer")
    lines = list(read_lines(bench.data("text/multi30k/test_2016_flickr.en.gz")))
    _text_model(bench, results, "transformer", "translate", "bleu", lines)


def _wer(output: list[str], references: list[str]) -> float:
    sides = ([orchestrator.normalize(line, "en", "spoken") for line in side] for side in (output, references))
    return orchestrator.score("wer", *sides).value


def fleurs(bench: Bench) -> None:
    speech = read_table([bench.data("speech/fleurs/test.tsv")], DEFAULT_DIRECTION)
    command = [*PROGRAM, "speech", *(segment.recording for segment in speech.segments), "--asr", WHISPER]
    english, german = (timed(*command, *more).output.splitlines() for more in ([], ["--mt", T5]))
    bleu = orchestrator.score("bleu", german, [pair.target for pair in speech.sentences])
    print(
        f"WER {_wer(english, [pair.source for pair in speech.sentences]):.2f}, BLEU {bleu.value:.2f}, "
        f"on {bleu.n} sentences"
    )


def _talk(bench: Bench, minutes: int) -> tuple[Path, str]:
    """The FLEURS sentences over and over, with a second between them."""
    speech = read_table([bench.data("speech/fleurs/test.tsv")], DEFAULT_DIRECTION)
    clips = [np.concatenate([*Recording(segment.recording).blocks(), np.zeros(RATE)]) for segment in speech.segments]
    path, said = bench.scratch / f"{minutes}.wav", []
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for clip, pair in cycle(zip(clips, speech.sentences, strict=True)):
            if file.frames >= 60 * minutes * RATE:
                return path, " ".join(said)
            file.write(clip)
            said.append(pair.source)
    raise AssertionError


def speech(bench: Bench) -> None:
    hub_cache.ensure_converted(WHISPER)
    print(f"1 minute: {timed(*PROGRAM, 'speech', _talk(bench, 1)[0], '--asr', WHISPER)}")
    audio, said = _talk(bench, 10)
    timing, pipeline = (
        timed(*PROGRAM, "speech", audio, "--asr", WHISPER),
        timed(runtime.python(), "-c", _PIPELINE, WHISPER, audio),
    )
    against("10 minutes", timing, "the transformers pipeline", pipeline)
    print(f"WER {_wer([timing.output], [said]):.2f}; the pipeline's: {_wer([pipeline.output], [said]):.2f}")


ROWS = {"transliterate": transliterate, "translate": translate, "fleurs": fleurs, "speech": speech}
