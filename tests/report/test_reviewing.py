"""A run's results folder, copied alone, as a reviewer gets it."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from annotated_files import elan
from helpers import cli, write

from orchestrator import read_results, score
from orchestrator.experiments.runner import Run, RunOptions
from testbed import made_up_runs
from testbed.made_up_studies import sentences

pytestmark = pytest.mark.whole

SPEAKERS = {"Ana": 5, "Bo": 3}


def annotated():
    tiers = []
    for speaker, count in SPEAKERS.items():
        start = 100 * len(tiers)
        spoken = [(start + at, start + at + 1, line) for at, line in enumerate(sentences("es", speaker, count))]
        tiers.append({"TIER_ID": f"es@{speaker}", "PARTICIPANT": speaker, "texts": spoken})
        below = {"TIER_ID": f"aym@{speaker}", "PARENT_REF": f"es@{speaker}", "type": "Symbolic_Association"}
        tiers.append(below | {"texts": list(enumerate(sentences("aym", speaker, count)))})
    return elan(tiers)


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    for part, count in (("train", 50), ("dev", 5)):
        for code in ("es", "aym"):
            write(folder / f"{part}.{code}", sentences(code, part, count))
    write(folder / "talk.eaf", annotated())
    data = "{train: train, dev: dev, test: talk.eaf, tiers: {es: 'es@*', aym: 'aym@*'}}"
    recipe = write(folder / "mine.yaml", ["extends: translation", "source: es", "target: aym", f"data: {data}"])
    options = RunOptions(str(recipe), "demo", ["systems.*lstm=null"], name="mine", workdir=folder / "work")
    made_up_runs.finish(Run(options))
    Run(options).execute()
    copied = shutil.copytree(folder / "work/results/mine", folder / "sent/mine")
    again = RunOptions(str(shutil.copy(copied / "resolved-recipe.yaml", folder)), "thesis", workdir=folder / "work")
    assert [step.key for step in Run(again).steps] == [step.key for step in Run(options).steps]
    shutil.rmtree(folder / "work")
    return copied


def test_its_script_recomputes_every_score(copied):
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-e", copied / "recompute.sh"], env=os.environ | path, text=True)
    stored = [row.value for row in read_results(copied).rows]
    assert list(map(float, printed.splitlines()[1::2])) == pytest.approx(stored, abs=1e-4) and min(stored) > 0
    assert not any(str(copied.parents[1]) in file.read_text() for file in copied.glob("*.*"))


def test_the_report_scores_each_speaker(copied):
    assert "BLEU by speaker: test" in cli("report", "--all", "--workdir", copied.parent).stdout
    row = next(row for row in read_results(copied).rows if (row.split, row.metric) == ("test", "bleu"))
    output = row.hypotheses.read_text().splitlines()
    with (copied.parent / "report/tables/mine/mine-speaker-1.csv").open(encoding="utf-8-sig") as file:
        found = {each["Speaker"]: float(each["transformer"]) for each in csv.DictReader(file)}
    own = {"Ana": output[:5], "Bo": output[5:]}
    wanted = {name: score("bleu", lines, sentences("aym", name, len(lines))).value for name, lines in own.items()}
    assert found == pytest.approx(wanted, abs=1e-4)
