"""The choice of torch's build, with stand-ins for nvidia-smi, uv and torch."""

import os
import sys

import pytest
import uv
from helpers import write

from orchestrator.engine.devices import find_gpus
from orchestrator.errors import OrchestratorError
from orchestrator.toolkits import runtime
from orchestrator.toolkits.machine.gpu_check import check_gpus

V100 = ("Tesla V100-SXM2-32GB", "580.65.06", "7.0")
T4 = ("Tesla T4", "580.65.06", "7.5")
OLD_A100 = ("NVIDIA A100-SXM4-40GB", "535.183.01", "8.0")
H100 = ("NVIDIA H100 80GB HBM3", "590.44.01", "9.0")
BLACKWELL = ("NVIDIA GeForce RTX 5090", "580.65.06", "12.0")
OLD_B200 = ("NVIDIA B200", "570.124.06", "10.0")

UV = """#!/bin/sh
echo "$* backend=$UV_TORCH_BACKEND" >> "$0.calls"
case "$*" in
    $REFUSED) exit 2 ;;
    venv*) for target; do :; done; mkdir -p "$target/bin"; ln -s "$0.python" "$target/bin/python" ;;
esac
"""
# Like the real one, it fails only when a kernel runs on a card that it has no code for.
TORCH = """
import os
class ones:
    def __init__(self, count, device):
        self.total = count
        if os.environ["CUDA_VISIBLE_DEVICES"].split(",")[int(device[5:])] == os.environ.get("UNFIT"):
            raise RuntimeError("CUDA error: no kernel image is available\\nFor debugging consider...")
    def __mul__(self, factor):
        self.total *= factor
        return self
    def sum(self): return self
    def item(self): return self.total
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder

    def script(self, name, text):
        write(self.folder / name, text).chmod(0o755)

    def has(self, *cards):
        rows = [f"{index}, GPU-{index}, {name}, 16384, {driver}" for index, (name, driver, _) in enumerate(cards)]
        short = "".join(f"echo '{row}'; " for row in rows)
        full = "".join(f"echo '{row}, {card[2]}'; " for row, card in zip(rows, cards, strict=True))
        if any(card[2] is None for card in cards):
            full = "echo 'Field \"compute_cap\" is not a valid field to query.'; exit 2"
        self.script("nvidia-smi", f'#!/bin/sh\ncase "$1" in *compute_cap*) {full};; *) {short};; esac\n')

    def installs(self):
        """The build of torch that each installation of the pins asked for."""
        calls = [call for call in self.calls() if "pins.txt" in call]
        return [call.split("--torch-backend ")[1].split()[0] if "--torch" in call else "default" for call in calls]

    def calls(self):
        path = self.folder / "uv.calls"
        return path.read_text().splitlines() if path.exists() else []


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path / "bin")
    machine.has()
    machine.script("uv", UV)
    machine.script("uv.python", f'#!/bin/sh\nPYTHONPATH="{machine.folder}" exec {sys.executable} -S "$@"\n')
    write(machine.folder / "torch.py", TORCH)
    own = runtime.OWN_PYTHON, runtime.NAMED_BUILD, runtime.DRIVERS_BUILD
    for name in (*own, "UV_TORCH_BACKEND", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(name, "")  # so that it is restored, even if the code under test sets it
        monkeypatch.delenv(name)
    monkeypatch.setenv("REFUSED", "nothing")
    monkeypatch.setenv("PATH", f"{machine.folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(uv, "find_uv_bin", lambda: str(machine.folder / "uv"))
    monkeypatch.setattr(runtime, "free_space", lambda _: 1e12)
    monkeypatch.setattr(sys, "platform", "linux")
    return machine


def drive(**choice):
    runtime.select(**choice)
    runtime.ensure()
    return runtime.build()


@pytest.mark.parametrize(
    ("cards", "build"),
    [
        ([V100], "cu126"),
        ([T4], "default"),
        ([("Tesla T4", "550.54.15", "7.5")], "cu126"),
        ([OLD_A100], "cu126"),
        ([H100], "default"),
        ([BLACKWELL], "default"),
        ([OLD_B200], "cu128"),
        ([T4, V100], "cu126"),
        ([], "cpu"),
    ],
)
def test_the_driver_and_the_card_choose_the_build(machine, cards, build):
    machine.has(*cards)
    assert drive() == build and machine.installs() == [build]
    pins = (runtime.folder() / "pins.txt").read_text()
    assert "torch==2.11.0" in pins and "-cu12=" not in pins
    # The other builds bring their own CUDA libraries, and the CUDA 12 ones cuBLAS 12 with them.
    assert ("nvidia-cublas==13" in pins) == ("nvidia-cublas-cu12" in machine.calls()[-1]) == (build == "default")


@pytest.mark.parametrize(
    ("cards", "remedy"),
    [
        ([("Tesla V100", "470.82.01", None)], r"driver 470.*Update the driver to 525"),
        ([("Tesla K80", "535.1", "3.7")], "K80.*Leave it out"),
        ([V100, BLACKWELL], "V100.* and .*5090.*Choose cards of one kind"),
    ],
)
def test_cards_that_nothing_fits_are_refused_before_any_download(machine, cards, remedy):
    machine.has(*cards)
    with pytest.raises(OrchestratorError, match=remedy):
        check_gpus()
    assert not machine.calls()


def test_only_the_chosen_gpus_count(machine):
    machine.has(V100, BLACKWELL)
    assert [drive(gpus=find_gpus(index)) for index in "01"] == ["cu126", "default"]


def test_a_login_node_and_its_jobs_share_the_named_build(machine):
    assert drive(named="cu126", cluster=True) == "cu126"
    python = runtime.python()
    machine.has(BLACKWELL)  # a job's node, with the environment that it inherits
    runtime.ensure()
    assert runtime.python() == python and machine.installs() == ["cu126"]
    machine.has()
    assert drive(cluster=True) == drive(named="cu130", cluster=True) == "default"


def test_variables_name_a_build_unless_the_cluster_file_does(machine, monkeypatch):
    monkeypatch.setenv("UV_TORCH_BACKEND", "auto")  # uv's own choice would not look at the card
    machine.has(V100)
    assert drive() == "cu126"
    monkeypatch.setenv("UV_TORCH_BACKEND", "cpu")
    assert drive() == "cpu"
    monkeypatch.setenv("ORCHESTRATOR_TORCH", "default")
    assert drive() == "default" and drive(named="cu128") == "cu128"
    assert all(call.endswith("backend=") for call in machine.calls())


def test_a_built_runtime_that_fits_is_reused(machine):
    machine.has(V100)
    assert drive() == "cu126"
    for cards in ([H100], []):
        machine.has(*cards)
        assert drive() == "cu126"
    machine.has(BLACKWELL)
    assert drive() == "default" and machine.installs() == ["cu126", "default"]


@pytest.mark.parametrize("refused", ["*backend cpu", "*install*backend cpu"])
def test_the_default_build_stands_in_for_a_cpu_build_that_cannot_be_had(machine, monkeypatch, refused):
    monkeypatch.setenv("REFUSED", refused)
    assert drive() == "default" and runtime.is_ready()
    assert list(runtime.folder().parent.glob("runtime-*")) == [runtime.folder()]
    calls = machine.calls()
    assert drive() == "default" and machine.calls() == calls


def test_an_index_that_never_answers_is_not_waited_for(machine, monkeypatch):
    machine.script("uv", UV.replace("$REFUSED) exit 2", "pip?compile*) exec sleep 30"))
    monkeypatch.setattr(runtime, "_INDEX_SECONDS", 0.1)
    assert drive() == "default"


def test_nothing_stands_in_for_a_build_that_the_card_needs(machine, monkeypatch):
    monkeypatch.setenv("REFUSED", "*backend cu126")
    machine.has(V100)
    with pytest.raises(OrchestratorError, match="cu126 build of torch comes from PyTorch's own index"):
        drive()
    assert machine.installs() == ["cu126"] and not runtime.is_ready()


def test_a_kernel_finds_the_card_that_the_build_does_not_fit(machine, monkeypatch):
    machine.has(T4, V100)
    monkeypatch.setenv("UNFIT", "GPU-1")
    runtime.select("default")
    check_gpus(find_gpus("0"))
    with pytest.raises(OrchestratorError, match=r"GPU 1, Tesla V100.*no kernel image is available\. .*torch: cu126"):
        check_gpus()
