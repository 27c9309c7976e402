"""OpenNMT-py's code for GPUs, with a CPU process standing in for each: two ranks, and the wait for data."""

import json
import os
from pathlib import Path
from unittest import mock

import orchestrator
from benchmarks.bench import Bench, timed
from benchmarks.made_up_text import SENTENCES, write_text
from orchestrator.experiments.render import render
from orchestrator.toolkits import runtime
from testbed.tiny_opennmt import python_with_stand_in_gpus

# The thesis' design, with whole words and untied embeddings, at a size that trains in minutes.
_TRANSFORMER = {
    "layers": 2,
    "d_model": 96,
    "d_ff": 192,
    "heads": 4,
    "precision": "fp32",
    "batch_size": 448,
    "batches_per_update": 2,
    "learning_rate": 0.7,
    "warmup_steps": 200,
    "steps": 1100,
    "passes": None,
    "start_decay_steps": 800,
    "decay_steps": 100,
    "checkpoint_steps": 100,
    "average": 3,
    "text": {"vocabulary": 4000},
}


def _show(what: str, results: orchestrator.Results) -> None:
    bleu = [row.value for row in results.rows if (row.split, row.metric) == ("test", "bleu")]
    for run, value in zip(results.details["systems"]["transformer"]["runs"], bleu, strict=True):
        loss = run["curve"][-1]["loss"]
        print(f"{what} ({run['device']}), seed {run['seed']}: BLEU {value:.2f}, dev loss {loss:.3f}", flush=True)


def two_ranks(bench: Bench) -> None:
    settings = bench.multi30k() | {"systems.transformer": _TRANSFORMER}
    options = {"profile": "small", "only": ["transformer"], "gpus": []}
    _show("one rank", bench.run("translation", "one-rank", settings | {"seeds": [1, 2]}, jobs=2, **options))
    python = python_with_stand_in_gpus(bench.scratch / "python", runtime.python(), gpus=2)
    with mock.patch.dict(os.environ, {runtime.OWN_PYTHON: str(python)}):
        # In the same work folder, the training with seed 1 would count as done.
        _show("two ranks", orchestrator.run("translation", settings=settings, workdir=bench.workdir / "two", **options))


def text_wait(bench: Bench) -> None:
    """The thesis' translation config, with a sleep of 30 ms in place of each batch's work. Needs two idle cores."""
    runtime.ensure()
    render("translation", "thesis", [], bench.scratch)
    folder = bench.scratch / "transformer"
    write_text(folder / "data", SENTENCES)
    for what, ranks, patches in (("made ahead", 1, "on"), ("as one of 4 ranks", 4, "on"), ("made in line", 1, "off")):
        with mock.patch.dict(os.environ, {"ORCHESTRATOR_SPEED_PATCHES": patches, "ORCHESTRATOR_UPDATE": "plain"}):
            timed(runtime.python(), Path(__file__).with_name("sleeping_opennmt.py"), ranks, cwd=folder)
        wait = json.loads((folder / "wait.json").read_text())
        print(
            f"{what}: waits {100 * wait['share']:.1f}% of the time over {wait['batches']} batches of "
            f"{wait['tokens']:.0f} target tokens, after {wait['first_seconds']:.1f} s for the first update",
            flush=True,
        )


ROWS = {"two-ranks": two_ranks, "text-wait": text_wait}
