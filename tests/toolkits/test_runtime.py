"""The real uv, on one small package in place of the toolkits."""

import subprocess
import sys

import pytest
from helpers import cli, write

pytestmark = pytest.mark.whole

BUILD = """
import logging
from orchestrator.toolkits import runtime
logging.basicConfig(level="INFO")
runtime._pins = lambda name: ["six==1.17.0"]
runtime._bytes_of = lambda build: 1e6
runtime.select("default")
runtime.ensure()
print(runtime.python())
"""


def test_concurrent_builds_over_an_interrupted_one(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "my cache"))
    monkeypatch.delenv("ORCHESTRATOR_TOOLKIT_PYTHON", raising=False)
    subprocess.run([sys.executable, "-c", BUILD], check=True)
    (marker,) = tmp_path.glob("my cache/runtime-*/ready")
    marker.unlink()
    debris = write(marker.parent / "half-written", "x")
    builds = [subprocess.Popen([sys.executable, "-c", BUILD], stdout=-1, stderr=-1, text=True) for _ in range(2)]
    outputs = [build.communicate() for build in builds]
    assert sorted("Building" in errors for _, errors in outputs) == [False, True]
    assert not debris.exists()
    subprocess.run([outputs[0][0].strip(), "-c", "import six"], check=True)


def test_doctor_says_how_to_mend(tmp_path):
    fresh = cli("doctor", env={"ORCHESTRATOR_CACHE": str(tmp_path), "ORCHESTRATOR_TOOLKIT_PYTHON": ""}).stdout
    assert all(word in fresh for word in ("Python", "not built yet", "The first `run` builds it", "GPUs", "Disk"))
    wrong = cli("doctor", env={"ORCHESTRATOR_TOOLKIT_PYTHON": sys.executable}, fails=True).stdout
    assert "Install opennmt-py==3.5.1" in wrong


def test_doctor_lists_the_toolkits(toolkit_python):
    assert "opennmt-py 3.5.1, espnet 202611" in cli("doctor").stdout
