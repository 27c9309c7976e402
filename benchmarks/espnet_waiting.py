"""How long ESPnet's training waits for its data, when an update is as quick as a GPU's."""

import gzip
import json
import os
import random
import subprocess
from pathlib import Path
from unittest import mock

import yaml

from benchmarks.bench import Bench
from orchestrator.experiments.render import render
from orchestrator.files import write_lines
from orchestrator.toolkits import launch, runtime

_SLEEPING = Path(__file__).with_name("sleeping_espnet.py")
_TOKENS = ["<blank>", "<unk>", "<space>", *"abcdefghijklmnopqrstuvwxyz", "<sos/eos>"]


def _compare(bench: Bench, kind: str, update_seconds: float, updates: int, **changes: object) -> None:
    """Train for one epoch with the thesis' batching on bench.scratch/data, with and without the speed patches."""
    runtime.ensure()
    write_lines(bench.scratch / "data/tokens.txt", _TOKENS)
    render("speech-cascade", "thesis", [], bench.scratch / "rendered")
    config = yaml.safe_load((bench.scratch / "rendered" / kind / "train.yaml").read_text())
    config |= {"max_epoch": 1, "optim": "sgd", "optim_conf": {}} | changes
    for patches, name, count in (("on", "made ahead", updates), ("off", "ESPnet's own way", 20)):
        (bench.scratch / "train.yaml").write_text(yaml.dump(config | {"num_iters_per_epoch": count}))
        (bench.scratch / "training.json").unlink(missing_ok=True)
        with mock.patch.dict(os.environ, ORCHESTRATOR_SPEED_PATCHES=patches, OMP_NUM_THREADS="1"):
            environment = launch.environment()
        command = [runtime.python(), _SLEEPING, kind, str(update_seconds)]
        done = subprocess.run(command, cwd=bench.scratch, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr[-3000:])
        waited, seconds, making = json.loads((bench.scratch / "waited.json").read_text())
        print(
            f"{name}: waits {100 * waited / seconds:.1f}% of {seconds:.1f} s, "
            f"{1000 * waited / count:.1f} ms before each update of {1000 * update_seconds:.0f} ms; "
            f"a batch takes {1000 * making / count:.1f} ms of a core",
            flush=True,
        )


def lm_text(bench: Bench) -> None:
    """Batches of 1,024 lines, each of two Multi30k sentences."""
    sentences = gzip.decompress(bench.data("text/multi30k/train.en.gz").read_bytes()).decode().lower().splitlines()
    draw = random.Random(1)
    (bench.scratch / "data").mkdir()
    for part, count in (("train", 100_000), ("dev", 100)):
        lines = (f"u{number} {' '.join(draw.sample(sentences, 2))}" for number in range(count))
        write_lines(bench.scratch / f"data/{part}.text", lines)
    _compare(bench, "lm", 0.03, 1000, lm_conf={"nlayers": 1, "unit": 8})


def audio(bench: Bench) -> None:
    """FLAC clips of 2 to 14 seconds, cut from AN4's speech. TED-LIUM's have 8 seconds on average."""
    import numpy as np
    import soundfile

    recordings = sorted(bench.data("speech/an4/audio").glob("*.opus"))
    speech, draw = np.concatenate([soundfile.read(path)[0] for path in recordings[:20]]), random.Random(1)
    (bench.scratch / "data").mkdir()
    for part, count in (("train", 300), ("dev", 2)):
        clips = {f"{part}{number}": bench.scratch / f"data/{part}{number}.flac" for number in range(count)}
        for path in clips.values():
            length = round(16000 * draw.uniform(2, 14))
            start = draw.randrange(len(speech) - length)
            soundfile.write(path, speech[start : start + length], 16000)
        write_lines(bench.scratch / f"data/{part}.scp", (f"{key} {path}" for key, path in clips.items()))
        write_lines(bench.scratch / f"data/{part}.text", (f"{key} {'some words ' * 10}" for key in clips))
    tiny = {"num_layers": 1, "hidden_size": 8}
    _compare(bench, "asr", 0.1, 500, encoder="rnn", encoder_conf=tiny | {"output_size": 8}, decoder_conf=tiny)


ROWS = {"wait-lm": lm_text, "wait-audio": audio}
