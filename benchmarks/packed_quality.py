"""Whether the packed update learns as well as the plain one: both on a CPU, after equal updates, with several seeds."""

import os
import statistics
from typing import Any
from unittest import mock

import orchestrator
from benchmarks.bench import Bench
from orchestrator.files import read_json

_SEEDS = [1, 2, 3]
# The thesis' batches, dropout and optimizer, in a network and a schedule that fit in half a minute.
_NAMES = {"layers": 2, "d_model": 64, "d_ff": 256, "steps": 1000, "checkpoint_steps": 500}
_NAMES |= {"warmup_steps": 200, "learning_rate": 0.5, "decoding": {"max_length": 40}}
# The small profile's `single`, with Muon, made smaller still.
_SENTENCES = {"layers": 2, "d_model": 96, "d_ff": 192, "batch_size": 1024, "text": {"vocabulary": 2000}}
_SENTENCES |= {"steps": 400, "passes": None, "warmup_steps": 80, "start_decay_steps": 300, "decay_steps": 40}
_SENTENCES |= {"learning_rate": 0.7, "checkpoint_steps": 200, "average": 1, "embedding_init": "random"}
_SENTENCES |= {"decoding": {"beam_size": 2, "max_length": 60, "length_penalty": 1.0}}


def _spread(values: list[float], digits: int) -> str:
    each = ", ".join(f"{value:.{digits}f}" for value in values)
    return f"{statistics.fmean(values):.{digits}f}, sd {statistics.stdev(values):.{digits}f} ({each})"


def _compare(bench: Bench, recipe: str, profile: str, system: str, metric: str, settings: dict[str, Any]) -> None:
    for update in ("plain", "packed"):
        workdir = bench.workdir / f"{update}-update"  # in one work folder, the first would count as the second too
        options = {"profile": profile, "only": [system], "gpus": [], "no_test": True, "workdir": workdir}
        with mock.patch.dict(os.environ, {"ORCHESTRATOR_UPDATE": update}):
            results = orchestrator.run(recipe, settings=settings | {"seeds": _SEEDS}, **options)
        runs = results.details["systems"][system]["runs"]
        records = [read_json(workdir / "steps" / run["steps"]["model"] / "training.json") for run in runs]
        if others := [each for record in records for each in record["updates"] if each["update"] != update]:
            raise SystemExit(f"The {update} update did not run: {others[0]['reason']}")
        scores = [row.value for row in results.rows if (row.system, row.split, row.metric) == (system, "dev", metric)]
        losses = [record["curve"][-1]["loss"] for record in records]
        print(f"{system}, {update}: dev {metric} {_spread(scores, 2)}; dev loss {_spread(losses, 3)}", flush=True)


def packed_quality(bench: Bench) -> None:
    names = {"data.names": bench.data("names/wikidata-persons"), "languages": ["mk"], "systems.transformer-b": _NAMES}
    _compare(bench, "translit", "thesis", "mk/transformer-b", "ned", names)
    _compare(bench, "translation-study", "small", "single", "bleu", bench.multi30k() | {"systems.single": _SENTENCES})


ROWS = {"packed-quality": packed_quality}
