"""doctor --train."""

import re

from helpers import cli, processes_in, write


def test_a_sound_machine_passes_and_gets_estimates(tmp_path, toolkit_python):
    workdir = tmp_path / "my work"
    report = cli("doctor", "--train", "--gpus", "none", "--workdir", workdir).stdout
    assert re.findall(r"^(\S+) +(\w+) +pass ", report, re.M) == [
        (toolkit, check) for toolkit in ("OpenNMT-py", "ESPnet") for check in ("train", "resume", "decode")
    ]
    row = r"^(\S+) +(\S+) +([a-z -]*|13 languages) +([\d,]+) +([\d.]+)\*? +([\d,.]+) +([\d.]+) ([MG])B"
    hours, megabytes = {}, {}
    for recipe, system, languages, updates, seconds, total, memory, unit in re.findall(row, report, re.M):
        key = recipe, system, languages.strip()
        hours[key], megabytes[key] = float(total.replace(",", "")), float(memory) * (1000 if unit == "G" else 1)
        assert abs(hours[key] - int(updates.replace(",", "")) * float(seconds) / 3600) < 0.1 < hours[key]
    assert len(hours) == 1 + 6 * 5 + 3 + 4
    large, small = ("translation", "transformer", ""), ("translit", "transformer-e", "mk be-x-old")
    assert hours[large] > 10 * hours[small]
    # 121 million weights, their gradients and Adam's two moments take 1.9 GB.
    assert megabytes[large] > megabytes[small] + 1900
    assert not list(workdir.iterdir()) and not processes_in(tmp_path)


def test_a_trainer_that_cannot_start_fails_with_its_cause(tmp_path, toolkit_python):
    script = f'#!/bin/sh\ncase "$1" in *.py) echo "CAUSE: No luck." >&2; exit 1;; esac\nexec "{toolkit_python}" "$@"\n'
    python = write(tmp_path / "python", script)
    python.chmod(0o755)
    arguments = "doctor", "--train", "--gpus", "none", "--workdir", tmp_path / "work"
    done = cli(*arguments, env={"ORCHESTRATOR_TOOLKIT_PYTHON": str(python)}, fails=True)
    assert len(re.findall(r"train +FAIL .*No luck\.", done.stdout)) == 2 and done.stdout.count("not tried") == 4
    (kept,) = (tmp_path / "work").iterdir()
    assert f"The logs are in {kept}" in done.stderr and "Estimates" not in done.stdout
