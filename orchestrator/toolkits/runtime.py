"""The toolkits' own environment: found, or built once with uv."""

import hashlib
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.files import cache_folder, folder_size, free_space, locked, remove, shipped, write_lines
from orchestrator.messages import log, size

OWN_PYTHON = "ORCHESTRATOR_TOOLKIT_PYTHON"
PYTHON_VERSION = "3.12"
TOOLKITS = ("opennmt-py", "espnet")
_CUDA_PACKAGES = ("nvidia-", "cuda-", "triton=")


@cache
def _pins() -> list[str]:
    return shipped("configs/runtime-pins.txt").read_text(encoding="utf-8").splitlines()


@cache
def pinned(package: str) -> str:
    return next(line.split("==")[1].split()[0] for line in _pins() if line.startswith(f"{package}=="))


def _backend() -> str:
    return os.environ.get("UV_TORCH_BACKEND", "")


def expected_bytes() -> float:
    return 6.5e9 if sys.platform == "linux" and _backend() != "cpu" else 2.5e9


def folder() -> Path:
    digest = hashlib.sha256("\n".join([*_pins(), _backend()]).encode()).hexdigest()
    return cache_folder() / f"runtime-{digest[:12]}"


def python() -> Path:
    own = os.environ.get(OWN_PYTHON)
    return Path(own).expanduser().absolute() if own else folder() / "bin" / "python"


def is_ready() -> bool:
    # The interpreter is a link, which breaks when the Python behind it is uninstalled.
    return python().exists() and (bool(os.environ.get(OWN_PYTHON)) or (folder() / "ready").exists())


def installed_versions() -> dict[str, str | None]:
    """Read from package metadata, so that no toolkit starts."""
    script = (
        "import importlib.metadata as m, json, sys\n"
        "print(json.dumps({n: next((d.version for d in m.distributions(name=n)), None) for n in sys.argv[1:]}))"
    )
    try:
        command = [str(python()), "-c", script, *TOOLKITS, "torch"]
        return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
    except (OSError, ValueError, subprocess.CalledProcessError):
        mend = f"Correct or unset {OWN_PYTHON}." if os.environ.get(OWN_PYTHON) else f"Delete {folder()}."
        raise OrchestratorError(f"{python()} is not a working Python. {mend}") from None


def _base_python() -> str:
    """A Python for the runtime. If the machine has none, uv takes the bare version and downloads it."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    # uv trips over pyenv's shim for a version that is installed but not selected.
    return str(max(pyenv.glob(f"versions/{PYTHON_VERSION}.*/bin/python3"), default=PYTHON_VERSION))


def _build(lock: int) -> None:
    from uv import find_uv_bin

    target, uv = folder(), find_uv_bin()
    remove(target)
    if free_space(target) < expected_bytes():
        raise OrchestratorError(
            f"The toolkits need about {size(expected_bytes())} in {target.parent}, which has "
            f"{size(free_space(target))} free. Set ORCHESTRATOR_CACHE to a larger disk, or "
            "UV_TORCH_BACKEND=cpu for the small build."
        )
    log.info(f"Building the toolkits' environment, once: about {size(expected_bytes())} in {target}")

    def call(*arguments: str | Path) -> None:
        # uv keeps the lock if we are killed, so no second build starts beside it.
        if subprocess.run([uv, *arguments], cwd=target.parent, stdout=2, pass_fds=[lock]).returncode:
            raise OrchestratorError(
                "The toolkits' environment could not be built; uv's reason is above. Check the network and "
                f"that Python {PYTHON_VERSION} is installed, and run again. Or set {OWN_PYTHON}."
            )

    call("venv", "--quiet", "--no-project", "--python", _base_python(), target)
    # Another build of torch brings its own CUDA libraries, or none.
    wanted = [pin for pin in _pins() if not (_backend() and pin.startswith(_CUDA_PACKAGES))]
    write_lines(target / "pins.txt", wanted)
    pins = f"{target.name}/pins.txt"  # relative: uv splits --override at spaces
    call("pip", "install", "--python", python(), "--compile-bytecode", "-r", pins, "--override", pins)
    (target / "ready").touch()
    log.info(f"The environment is ready: {size(folder_size(target))}.")


def ensure() -> None:
    if os.environ.get(OWN_PYTHON):
        found = installed_versions()
        for toolkit in TOOLKITS:
            # The launchers' patches and the steps' hashes hold for these versions.
            if found[toolkit] != pinned(toolkit):
                raise OrchestratorError(
                    f"{OWN_PYTHON} ({python()}) has {toolkit} {found[toolkit] or 'not installed'}. Install "
                    f"{toolkit}=={pinned(toolkit)} there, or unset the variable."
                )
    elif not is_ready():
        with locked(folder().with_suffix(".lock")) as lock:
            if not is_ready():
                _build(lock)
