"""Runs the checks of inside_runtime.py, which need torch. One interpreter forks for each, to import it once."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from orchestrator.experiments.render import render
from orchestrator.specs.layers import PROFILES, builtin_recipes

SCRIPT = Path(__file__).with_name("inside_runtime.py")
CHECKS = re.findall(r"^def (check_\w+)", SCRIPT.read_text(), re.M)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, toolkit_python):
    folder = tmp_path_factory.mktemp("launchers")
    for recipe in builtin_recipes():
        for profile in PROFILES:
            render(recipe, profile, [], folder / "rendered" / f"{recipe}-{profile}")
    env = os.environ | {"RENDERED": str(folder / "rendered"), "OMP_NUM_THREADS": "1"}
    subprocess.run([toolkit_python, SCRIPT, *CHECKS], cwd=folder, env=env, check=True, timeout=900)
    return folder


@pytest.mark.parametrize("check", CHECKS)
def test_launcher(outcomes, check):
    assert (outcomes / check / "passed").exists(), (outcomes / check / "log").read_text()[-3000:]
