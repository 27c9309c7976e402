"""How quickly the shipped recipes train on CPUs, against the stock toolkits on the same configs."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench, stock, timed
from orchestrator.files import link, read_json
from orchestrator.systems.table import stored_spec
from orchestrator.toolkits import runtime
from orchestrator.toolkits.configs import opennmt

UPDATES = 40  # the first half warms up, and the second is timed
OPTIMIZERS = ("adam", "muon")  # the stock toolkits have no Muon, so they get Adam's config
_BEST_PRODUCTS = """
import timeit, torch
matrix = torch.randn(1500, 1500)
print(2 * 1500**3 / min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=20)))
"""


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    if len(cores) < count:
        raise SystemExit(f"This row needs {count} cores.")
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _trainings(bench: Bench, recipe: str, system: str, settings: dict[str, Any], jobs: int = 1) -> list[Path]:
    """The folders of trainings that were not there before."""
    with Bench(None, bench.scratch / "work") as own:
        before = set(own.workdir.glob("steps/train-*"))
        own.run(recipe, system, settings, profile="small", only=system, jobs=jobs, no_test=True)
        return sorted(set(own.workdir.glob("steps/train-*")) - before)


def _translators(bench: Bench, seeds: list[int], optimizer: str = "muon") -> list[Path]:
    short = {"steps": UPDATES, "checkpoint_steps": UPDATES, "embedding_init": "random", "fit_dropout": False}
    quick = {"decoding": {"beam_size": 1, "max_length": 2, "length_penalty": 1.0}}
    system = short | quick | {"optimizer": optimizer, "precision": "fp32", "toolkit": {"report_every": UPDATES // 2}}
    settings = bench.multi30k() | {"systems.single": system, "seeds": seeds}
    return _trainings(bench, "translation-study", "single", settings, len(seeds))


def _bare(step: Path, *command: Any) -> str:
    """The log of a stock toolkit on the step's own config and data."""
    folder = step.with_name("bare")  # the lists of clips have paths relative to a step
    for name in ("data", "stats"):
        if (step / name).exists():
            link(folder / name, (step / name).resolve())
    shutil.copy(step / "train.yaml", folder)
    return timed(*command, "train.yaml", cwd=folder).log


def _tokens_a_second(log: str) -> int:
    return int(re.findall(r"(\d+) tok/s", log)[-1])


def translator(bench: Bench) -> None:
    with _on_cores(1):
        steps = {name: _translators(bench, [1], name)[0] for name in OPTIMIZERS}
        rates = {name: _tokens_a_second((step / "log.txt").read_text()) for name, step in steps.items()}
        rates["stock"] = _tokens_a_second(_bare(steps["adam"], *stock("train"), "-config"))
        best = float(timed(runtime.python(), "-c", _BEST_PRODUCTS).output)
    flops = 6 * opennmt.products_for_a_token(stored_spec(read_json(steps["adam"] / "step.json")["settings"]["spec"]))
    for name, rate in rates.items():
        share = f"{rate * flops / best:.0%} of {best / 1e9:.0f} GFLOPS"
        print(f"{name}: {rate} target tokens a second; {rate / rates['stock']:.2f} times stock's; {share}")


def _recognizer(bench: Bench, optimizer: str) -> Path:
    short = {"epochs": 2, "toolkit": {"num_iters_per_epoch": UPDATES}, "decoding": {"beam_size": 1, "lm_weight": 0}}
    settings = bench.an4() | {"systems.asr": short | {"opt": optimizer}}
    return _trainings(bench, "speech-cascade-tuned", "asr", settings)[0]


def recognizer(bench: Bench) -> None:
    """All see the same batches. The second epoch is timed."""
    with _on_cores(1):
        steps = {name: _recognizer(bench, name) for name in OPTIMIZERS}
        logs = {name: (step / "log.txt").read_text() for name, step in steps.items()}
        command = [runtime.python(), "-m", "espnet2.bin.asr_train", "--output_dir", "out", "--config"]
        logs["stock"] = _bare(steps["adam"], *command)
    times = {name: float(re.findall(r"epoch results.*?train_time=([\d.]+)", log)[-1]) for name, log in logs.items()}
    for name, seconds in times.items():
        print(f"{name}: {seconds:.3f} s an update; {times['stock'] / seconds:.2f} times as fast as stock")


def two_cores(bench: Bench) -> None:
    with _on_cores(2):
        for what, seeds in (("one training on two threads", [1]), ("two trainings side by side", [2, 3])):
            rates = [_tokens_a_second((step / "log.txt").read_text()) for step in _translators(bench, seeds)]
            print(f"{what}: {sum(rates)} target tokens a second", flush=True)


ROWS = {"translator-speed": translator, "recognizer-speed": recognizer, "two-cores": two_cores}
