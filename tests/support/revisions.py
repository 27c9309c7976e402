"""Pins what each step action produces on small data, together with its revision.

    make step-pins [ARGS="--real --force"]

rewrites the pins in tests/pins. It refuses where the same input gives another output under the same revision,
unless --force says that no user's result has changed. A new action needs a recipe here that uses it.

The first set of pins uses stand-in toolkits, so it is exact on any CPU, and covers configs, options and all our
own code. With --real, the toolkits train for a few steps, and losses and weights are pinned within a tolerance.
"""

import ast
import hashlib
import json
import math
import shutil
import sys
import tempfile
import wave
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import soundfile
import stand_in_hub
from annotated_files import elan
from helpers import ROOT, archive, invented_names, parallel_text, read, write
from stand_in_toolkits import StandInToolkits
from stand_ins import schedule

from orchestrator.corpora.registered import archives
from orchestrator.engine import records
from orchestrator.engine.local import LocalExecutor
from orchestrator.engine.step import Step, with_inputs
from orchestrator.engine.store import Store
from orchestrator.experiments.runner import Run, RunOptions

EXACT, REAL = ROOT / "tests/pins/steps.json", ROOT / "tests/pins/trainings.json"
RECIPES = ROOT / "tests/pins/recipes"
TOLERANCE = 2e-3


def actions():
    """Every public function of a Job alone that is handed to something, as to a Step."""
    # The checkup's steps only take times, in a folder that is thrown away.
    paths = (path for path in (ROOT / "orchestrator").rglob("*.py") if path.parent.name != "checkup")
    trees = {path: ast.parse(path.read_text()) for path in paths}
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    handed = {getattr(node, "id", getattr(node, "attr", None)) for node in nodes if id(node) not in called}
    return {
        f"{'.'.join(path.relative_to(ROOT).with_suffix('').parts)}:{node.name}"
        for path, tree in trees.items()
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_") and node.name in handed
        if [ast.unparse(each.annotation) for each in node.args.args if each.annotation] == ["Job"]
    }


def _write_speech(part, count):
    """Square waves, since whole numbers are the same on every CPU."""
    rows = ["audio\ten\tde"]
    for number in range(count):
        letters = ["abcde"[(number * place + len(part)) % 5] for place in range(1, 4)] + ["abcde"[number // 5 % 5]]
        moments = np.arange(2400 + 16 * number)
        samples = np.concatenate([moments // (ord(letter) - 94) % 2 * 8000 + moments**2 % 997 for letter in letters])
        with wave.open(f"{part}{number}.wav", "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(samples.astype("<i2").tobytes())
        rows.append(f"{part}{number}.wav\t{' '.join(letters)}\t{' '.join(reversed(letters))}")
    write(Path(f"speech-{part}.tsv"), rows)


def _write_data():
    for part, count in (("train", 60), ("dev", 8), ("test", 8)):
        parallel_text(Path(part), part, count)
        _write_speech(part, count // 4)
    said = [(number / 5, (number + 1) / 5, f"a b{number}") for number in range(15)]
    tiers = [{"TIER_ID": f"tx@{number}", "texts": [each]} for number, each in enumerate(said)]
    soundfile.write("talk.wav", (np.arange(48000) % 97 * 50).astype(np.int16), 16000)
    write(Path("talk.eaf"), elan(tiers))
    parallel_text(Path("more"), "train", 80)
    write(Path("heard.txt"), ["a b c", "b d"])
    for language, alphabet in (("ru", "бдклмнпрстаеиоу"), ("el", "βδκλμνπρσταειου")):
        write(Path(f"names/{language}.tsv"), ["\t".join(pair) for pair in invented_names(60, alphabet)])
    for family in ("whisper", "t5"):
        stand_in_hub.write_model(Path(family), family)
    write(Path("t5/system.yaml"), "{type: pretrained, hub_id: t5}")
    write(Path("corpus.tgz"), archive({"corpus/wanted.txt": "One line.\n", "corpus/other.txt": ""}))
    write(Path("mono.de"), Path("more.de").read_text())
    shutil.copytree(ROOT / "tests/stored/format-1/model", "exported")
    for recipe in RECIPES.glob("*.yaml"):
        write(Path(recipe.name), recipe.read_text())


def _do(store, targets):
    assert schedule(store, targets, lambda steps: LocalExecutor(store, steps, 1, [])) == {}


def _hashed(value):
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 6))
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:12]


def _output(store, step):
    record = records.load(store.step(step.key))
    facts = {key: value for key, value in record.result.items() if key != "warnings" and not key.endswith("seconds")}
    return _hashed([{name: state.checksum for name, state in record.files.items()}, facts])


def _learnt(store, step):
    """The dev losses, and the length of all weights as one vector. A torch file is a zip of raw tensors."""
    folder = store.step(step.key)
    with zipfile.ZipFile(next(folder.path.glob("model.pt*"))) as model:
        tensors = [np.frombuffer(model.read(name), "<f4") for name in model.namelist() if "/data/" in name]
    # Tables of positions are long and fixed, and would drown the rest.
    length = math.sqrt(sum(float(np.square(each, dtype=float).sum()) for each in tensors if len(each) < 20_000))
    return [round(value, 5) for value in (*(point["loss"] for point in folder.result()["curve"]), length)]


def _pins(store, steps, output):
    pins = {}
    for step in steps:
        pin = {"revision": len(step.changes), "libraries": {}, "outputs": {}}
        pin = pins.setdefault(f"{step.action.__module__}:{step.action.__name__}", pin)
        for each in with_inputs([step]):
            pin["libraries"] |= {name: each.all_versions[name] for name in each.libraries}
        inputs = {name: _output(store, source) for name, source in step.inputs.items()}
        pin["outputs"][f"{step.kind} {_hashed([step.settings, inputs])}"] = output(store, step)
    return pins


def exact_pins(folder):
    with chdir(folder), pytest.MonkeyPatch.context() as monkeypatch:
        StandInToolkits(monkeypatch)
        monkeypatch.setenv("ORCHESTRATOR_CACHE", str(folder / "cache"))
        _write_data()
        store, context = Store(Path("work")), {"files": [str(folder / "corpus.tgz")], "altered": []}
        steps = [Step("unpack", "corpus", "prepare", archives.unpack, {"members": ["*/wanted.txt"]}, {}, context)]
        _do(store, steps)
        for recipe in sorted(RECIPES.glob("*.yaml")):
            run = Run(RunOptions(recipe.name, "thesis", jobs=1))
            assert run.execute()[1] is None
            steps += run.steps
        return _pins(store, steps, _output)


def real_pins(folder):
    with chdir(folder):
        _write_data()
        run = Run(RunOptions("speech.yaml", "thesis"))
        trainings = [step for step in run.steps if step.stage == "train"]
        _do(run.store, trainings)
        return _pins(run.store, trainings, _learnt)


def _same(old, new):
    return old == new if isinstance(new, str) else old == pytest.approx(new, rel=TOLERANCE)


def compare(pinned, found):
    """The actions whose output changed without a new revision, and those whose pins are only out of date."""
    changed, outdated = [], sorted(set(pinned) - set(found))
    for action, new in found.items():
        old = pinned.get(action)
        if not old or old["revision"] != new["revision"] or set(old["libraries"]) != set(new["libraries"]):
            outdated.append(action)
        elif old["libraries"] != new["libraries"]:
            continue  # another version of a library may give other output, and it gives another key too
        elif any(not _same(old["outputs"].get(case, output), output) for case, output in new["outputs"].items()):
            changed.append(action)
        elif set(old["outputs"]) != set(new["outputs"]):
            outdated.append(action)
    return changed, outdated


def check(path, found):
    changed, outdated = compare(read(path), found)
    assert not changed, f"The output of {changed} has changed. Put @revised on each, and run `make step-pins`."
    command = "make step-pins" + (" ARGS=--real" if path == REAL else "")
    assert not outdated, f"The pins of {outdated} are out of date. Run: {command}"


if __name__ == "__main__":
    path, make = (REAL, real_pins) if "--real" in sys.argv else (EXACT, exact_pins)
    with tempfile.TemporaryDirectory() as scratch:
        found = make(Path(scratch))
    if (changed := compare(read(path), found)[0]) and "--force" not in sys.argv:
        sys.exit(f"The output of {', '.join(changed)} has changed. Raise the revision with @revised first.")
    path.write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")
    if path == EXACT and (missing := actions() - set(found)):
        sys.exit(f"No recipe in {RECIPES} uses {', '.join(sorted(missing))}.")
