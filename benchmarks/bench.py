"""Timing whole processes, and the folders that a benchmark works in."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import orchestrator
from orchestrator.toolkits import runtime

PROGRAM = [sys.executable, "-m", "orchestrator"]
# The one change without which OpenNMT-py cannot load its own checkpoints under this torch.
_STOCK_OPENNMT = (
    "import argparse, torch; torch.serialization.add_safe_globals([argparse.Namespace]); "
    "from onmt.bin.{} import main; main()"
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float  # of the largest single process
    output: str
    log: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


def timed(*command: Any, cwd: Path | None = None, output: Path | None = None) -> Timing:
    with tempfile.TemporaryFile() as errors, output.open("w+b") if output else tempfile.TemporaryFile() as printed:
        started = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=printed, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - started, status
        errors.seek(0)
        printed.seek(0)
        if status:
            raise SystemExit(f"{command} failed:\n{errors.read().decode()[-3000:]}")
        return Timing(
            seconds, usage.ru_maxrss / 1024, "" if output else printed.read().decode(), errors.read().decode()
        )


def stock(tool: str) -> list[Any]:
    """onmt_train or onmt_translate."""
    runtime.ensure()
    return [runtime.python(), "-c", _STOCK_OPENNMT.format(tool)]


def sets(settings: dict[str, Any]) -> list[str]:
    return [word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value, default=str)}")]


def agreement(ours: list[str], theirs: list[str]) -> str:
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    return f"{100 * same / len(ours):.1f}% of {len(ours):,} lines identical"


def against(what: str, ours: Timing, peer: str, theirs: Timing) -> None:
    print(f"{what}: {ours}; {peer}: {theirs}; {theirs.seconds / ours.seconds:.2f} times as fast", flush=True)


class Bench:
    def __init__(self, data: Path | None, workdir: Path) -> None:
        self._data, self.workdir = data, workdir.absolute()
        self.workdir.mkdir(parents=True, exist_ok=True)
        self._scratch = tempfile.TemporaryDirectory(dir=self.workdir)
        self.scratch = Path(self._scratch.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def data(self, relative: str) -> Path:
        if not (self._data and (self._data / relative).exists()):
            raise SystemExit(f"This row needs DATA=FOLDER, with {relative} in it. See docs/benchmarks.md.")
        return (self._data / relative).absolute()

    def multi30k(self, prefix: str = "") -> dict[str, Path]:
        parts = {"train": "train", "dev": "val", "test": "test_2016_flickr"}
        return {f"data.{prefix}{part}": self.data("text/multi30k") / name for part, name in parts.items()}

    def an4(self) -> dict[str, Path]:
        return {f"data.asr_{part}": self.data("speech/an4") / f"{part}.tsv" for part in ("train", "dev", "test")}

    def run(self, recipe: str, name: str, settings: dict[str, Any], **options: Any) -> orchestrator.Results:
        return orchestrator.run(recipe, name=name, settings=settings, workdir=self.workdir, **options)

    def step(self, results: orchestrator.Results, system: str, role: str = "model") -> Path:
        return self.workdir / "steps" / results.details["systems"][system]["runs"][0]["steps"][role]
