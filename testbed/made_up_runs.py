"""Finished runs of any size, with made-up output in place of trained models. The scoring is real."""

import os
import random
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from orchestrator.corpora.corpus import Pair, pairs_in, write_pairs
from orchestrator.engine.store import StepFolder
from orchestrator.experiments.runner import Run
from orchestrator.files import link, write_json, write_lines


def names_table(folder: Path, sizes: dict[str, int]) -> Path:
    draw = random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    into_english = str.maketrans("бдклмнпрстаеиоу", "bdklmnprstaeiou")

    def word() -> str:
        return "".join(draw.choice("бдклмнпрст") + draw.choice("аеиоу") for _ in range(draw.randint(3, 4)))

    for language, size in sizes.items():
        names = (f"{word()} {word()}" for _ in range(size))
        write_lines(
            folder / f"{language}.tsv", (f"{name.title()}\t{name.translate(into_english).title()}" for name in names)
        )
    return folder


def _training(draw: random.Random) -> dict[str, Any]:
    curve = [{"step": 5000 * n, "accuracy": 95 - 40 / n + draw.random(), "loss": 1 / n} for n in range(1, 21)]
    return {
        "device": "made up",
        "versions": {},
        "precision": "fp32",
        "training_seconds": 1,
        "chosen": [1],
        "curve": curve,
    }


def _translated(sets: list[str], draw: random.Random, rate: float) -> dict[str, Any]:
    """Each set's references, with about this share of their letters wrong."""

    def damaged(pair: Pair) -> Pair:
        return pair._replace(
            target="".join(draw.choice("aeh") if draw.random() < rate else each for each in pair.target)
        )

    counts = {}
    for name in sets:
        (folder := Path(f"output-{name}")).mkdir()
        counts[name] = {"lines": write_pairs(map(damaged, pairs_in(f"set-{name}")), folder), "at_limit": 0}
    return {"sets": counts, "decoding_seconds": 1, "warnings": []}


def finish(run: Run) -> None:
    """Do the run's steps in this process, making up what a model would have given."""
    run.store.create()
    home = Path.cwd()
    for step in run.pending:
        folder, draw = run.store.step(step.key), random.Random(step.label)
        folder.path.mkdir(exist_ok=True)
        for name, source in step.inputs.items():
            link(folder.path / name, run.store.step(source.key).path)
        os.chdir(folder.path)
        try:
            if step.stage == "train":
                result = _training(draw)
            elif step.stage == "decode":
                rate = random.Random(step.label.rpartition(" ")[0]).uniform(0.02, 0.15)  # alike on dev and test
                result = _translated(list(step.settings["sets"]), draw, rate)
            else:
                job = SimpleNamespace(
                    **vars(step) | {"inputs": list(step.inputs)}, result_of=lambda name: StepFolder(Path(name)).result()
                )
                result = {} if step.kind == "tokenize" else step.action(job)
        finally:
            os.chdir(home)
        write_json(folder.marker, {"seconds": 0} | result)
