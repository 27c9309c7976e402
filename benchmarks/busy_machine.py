"""What our threads lose beside a busy program, and what being considerate costs on an idle machine."""

import json
import random
import subprocess
import sys
from pathlib import Path

import soundfile

from benchmarks.bench import Bench
from orchestrator.experiments.render import render
from orchestrator.files import write_json, write_lines
from orchestrator.toolkits import launch, runtime
from orchestrator.toolkits.hub import hub_cache
from testbed import tiny_opennmt
from testbed.tone_language import TONES, tones

_WORK = Path(__file__).with_name("busy_work.py")


def _opennmt(folder: Path) -> None:
    """The demo's Transformer for names. The smaller the model, the more often its threads meet."""
    sizes = {"enc_layers": 2, "dec_layers": 2, "hidden_size": 64, "word_vec_size": 64, "transformer_ff": 128}
    endless = dict.fromkeys(("train_steps", "valid_steps", "save_checkpoint_steps"), 10**6)
    tiny_opennmt.write_task(folder, lines=2000, batch_size=512, bucket_size=2048, **sizes, **endless)


def _espnet(folder: Path) -> None:
    """The demo's recognizer, on short clips."""
    render("speech-cascade", "demo", [], folder / "rendered")
    (folder / "rendered/asr/train.yaml").rename(folder / "train.yaml")
    (folder / "data").mkdir()
    write_lines(folder / "data/tokens.txt", ["<blank>", "<unk>", "<space>", *TONES, "<sos/eos>"])
    soundfile.write(folder / "clip.flac", tones("abcd"), 16000)
    for part, count in (("train", 900), ("dev", 2)):
        write_lines(folder / f"data/{part}.scp", (f"u{number} clip.flac" for number in range(count)))
        write_lines(folder / f"data/{part}.text", (f"u{number} abcd" for number in range(count)))


def _transformers(folder: Path) -> None:
    """A Marian model of width 256, with random weights."""
    draw = random.Random(1)
    examples = [{side: draw.choices(range(999), k=16) for side in ("input_ids", "labels")} for _ in range(2400)]
    write_lines(folder / "examples", map(json.dumps, examples))
    settings = {"parent": "parent", "weights": "weights", "converted": "converted", "train": "examples"}
    schedule = {"steps": 10**6, "checkpoint_steps": 10**6, "warmup_steps": 10, "learning_rate": 1e-4}
    rest = {"dev": "examples", "batch_size": 8, "batches_per_update": 1, "dropout": True, "lora": None}
    write_json(folder / "train.json", settings | schedule | rest | {"precision": "auto", "seed": 1, "gpus": 0})


def _whisper(folder: Path) -> None:
    (folder / "model").symlink_to(hub_cache.ensure_converted("openai/whisper-tiny")[0])


def busy(bench: Bench) -> None:
    """The first figure holds only if nothing else is running."""
    runtime.ensure()
    for prepare in (_opennmt, _espnet, _transformers, _whisper):
        name = prepare.__name__[1:]
        (bench.scratch / name).mkdir()
        prepare(bench.scratch / name)
        command = [sys.executable if name == "whisper" else runtime.python(), _WORK, name]
        done = subprocess.run(command, cwd=bench.scratch / name, env=launch.environment(), capture_output=True)
        if done.returncode:
            raise SystemExit(done.stderr.decode()[-3000:])
        spinning, idle, pinned, beside = (
            float(each) for each in (bench.scratch / name / "seconds").read_text().split()
        )
        print(
            f"{name}: on an idle machine, {idle / spinning:.2f} times as long as with spinning threads "
            f"({1000 * idle:.1f} ms); beside a busy program, {beside / pinned:.2f} times as long as on one core "
            f"({1000 * beside:.1f} ms)",
            flush=True,
        )


ROWS = {"busy": busy}
