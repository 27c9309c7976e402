"""Stock OpenNMT-py against our updates on one GPU, with the thesis' configs. It needs no data."""

import os
import re
import shutil
from pathlib import Path
from typing import Any
from unittest import mock

import orchestrator
from benchmarks.bench import Bench, stock, timed
from benchmarks.made_up_text import NAMES, SENTENCES, Text, write_text
from orchestrator.engine.devices import find_gpus
from orchestrator.files import link, read_json
from orchestrator.specs.opennmt import NmtSpec, TransformerSpec
from orchestrator.specs.recipe import load_recipe
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.toolkits import runtime
from orchestrator.toolkits.configs import opennmt

# Each with the number of stock's updates that are timed. As many come first, to warm up.
_SYSTEMS = (
    ("translit", "mk/transformer-b", 150),
    ("translit", "ru/transformer-baseline", 150),
    ("translit", "ru/lstm", 150),
    ("translation", "blstm", 150),
    ("translation", "transformer", 40),
)
_TIMES_AS_MANY = 5  # of our updates, so that a late capture counts as little as it does in a real training
_TINY = {"layers": 1, "d_model": 16, "d_ff": 16, "heads": 2, "units": 16, "embeddings": 16}
_LAUNCHER = Path(orchestrator.__file__).parent / "toolkits/launchers/run_opennmt.py"
_PEAK = """
import sys, timeit, torch
gpu = sys.argv[1] == "1"
half = torch.bfloat16 if gpu and torch.cuda.is_bf16_supported(including_emulation=False) else torch.half
size, kind, device = (8192, half, "cuda") if gpu else (512, torch.float32, "cpu")
matrix = torch.randn(size, size, dtype=kind, device=device)
seconds = min(timeit.repeat(lambda: [matrix @ matrix for _ in range(10)][-1][0, 0].item(), number=1, repeat=5))
print(torch.cuda.get_device_name(0) if gpu else "CPU", torch.__version__, kind, 20 * size**3 / seconds, sep="\\n")
"""


def _train(bench: Bench, data: Path, config: dict[str, Any], updates: int, *command: Any) -> tuple[int, str]:
    """The target tokens a second in the second half of a training, and what else there is to say about it."""
    folder, steps = bench.scratch / "training", 2 * updates
    shutil.rmtree(folder, ignore_errors=True)
    link(folder / "data", data)
    lengths = dict.fromkeys(("train_steps", "valid_steps", "save_checkpoint_steps"), steps)
    (folder / "train.yaml").write_text(dump_yaml(config | lengths | {"report_every": updates}))
    try:
        log = timed(*command, "train.yaml", cwd=folder).log
    except SystemExit as failure:  # the other lines are still worth sending
        return 0, f"failed: {str(failure).strip().splitlines()[-1]}"
    note = "it dropped batches for lack of memory" if "cuda OOM" in log else ""
    if (folder / "training.json").exists():
        record = read_json(folder / "training.json")
        ran = record["updates"][-1]
        note = f"in {record['precision']}"
        if ran["update"] != os.environ["ORCHESTRATOR_UPDATE"]:
            note += f"; THE {ran['update'].upper()} UPDATE RAN. {ran['reason']}"
    return int(re.findall(r"(\d+) tok/s", log)[-1]), note


def _compare(bench: Bench, spec: NmtSpec, text: Text, updates: int, gpus: int, peak: float) -> None:
    if not (data := bench.scratch / f"data-{text.words}").exists():
        write_text(data, text)
    spec = spec.model_copy(update={"text": spec.text.model_copy(update={"vocabulary": text.words, "units": "words"})})
    config, is_transformer = opennmt.train_config(spec, seed=1), isinstance(spec, TransformerSpec)
    peers: dict[str, dict[str, Any]] = {"stock": {}}
    if gpus and is_transformer and spec.batches_per_update > 2:  # WMT's
        peers["stock fp16"] = {"model_dtype": "fp16"}
    rates: dict[str, int] = {}

    def show(name: str, rate: int, note: str) -> None:
        share = 6 * opennmt.products_for_a_token(spec) * rate / peak
        ratios = [f"{rate / theirs:.2f} times {peer}" for peer, theirs in rates.items() if theirs]
        facts = [f"{rate:>9,} target tokens a second", f"{share:.1%} of the peak", *ratios] if rate else []
        print(f"  {name:<10} {'; '.join(filter(None, [*facts, note]))}", flush=True)

    for peer, changes in peers.items():
        placed = config | changes | ({"gpu_ranks": [0]} if gpus else {})
        rate, note = _train(bench, data, placed, updates, *stock("train"), "-config")
        show(peer, rate, note)
        rates[peer] = rate
    command = runtime.python(), _LAUNCHER, f"--gpus={gpus}", f"--precision={spec.precision}", "train"
    for update in ("packed", "compiled") if gpus and is_transformer else ("packed",):
        with mock.patch.dict(os.environ, {"ORCHESTRATOR_UPDATE": update}):
            show(update, *_train(bench, data, config, _TIMES_AS_MANY * updates, *command))


@mock.patch.dict(os.environ, {"OMP_NUM_THREADS": "1"})  # stock's spinning threads would flatter us on a busy machine
def gpu(bench: Bench) -> None:
    runtime.ensure()
    gpus = min(1, len(find_gpus()))
    device, version, kind, peak = timed(runtime.python(), "-c", _PEAK, gpus).output.strip().splitlines()
    print(f"{device}, torch {version}. Its peak, on large {kind} matrices, is {float(peak) / 1e12:.2f} TFLOPS.")
    if not gpus:
        print("There is no GPU, so this runs at a tiny size and only shows that the benchmark works.")
    for recipe, name, updates in _SYSTEMS:
        names = recipe == "translit"
        spec = system_specs(load_recipe(recipe, "thesis"), ["mk", "ru"] if names else [])[name]
        assert isinstance(spec, NmtSpec)
        text = NAMES if names else SENTENCES
        if not gpus:
            tiny = {key: value for key, value in _TINY.items() if key in type(spec).model_fields}
            spec = spec.model_copy(update=tiny | {"batch_size": min(spec.batch_size, 128), "sorted_pairs": 500})
            text, updates = text._replace(pairs=500, words=text.words // 500 + 50), 1
        print(f"{recipe} {name}, {spec.batches_per_update} x {spec.batch_size} {spec.batch_unit} an update", flush=True)
        _compare(bench, spec, text, updates, gpus, float(peak))


ROWS = {"gpu": gpu}
