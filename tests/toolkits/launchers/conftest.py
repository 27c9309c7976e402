"""These tests need torch, so `make test-launchers` runs them with the runtime's Python, each in a fork of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
sys.path.insert(0, str(ROOT / "orchestrator/toolkits/launchers"))
os.environ |= {"OMP_NUM_THREADS": "1", "ORCHESTRATOR_SPEED_PATCHES": "on"}


def pytest_collection(session):
    """Before the forks, which would each run a fixture again."""
    folder = os.environ["PREPARED"] = tempfile.mkdtemp(prefix="launchers-")
    session.config.add_cleanup(lambda: shutil.rmtree(folder))
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests/support")])}
    subprocess.run([ROOT / ".venv/bin/python", HERE / "prepare.py", folder], env=env, check=True)


def pytest_collection_finish():
    import torch

    torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # its first use imports much, so do that once


@pytest.fixture(autouse=True)
def own_folder(tmp_path):
    """A test works in an empty folder, in which `log` has what its launchers print."""
    os.chdir(tmp_path)
    with open("log", "w") as log:
        os.dup2(log.fileno(), 2)
    sys.stderr = sys.__stderr__
