"""The toolkits' own environment, and those of metrics with clashing pins: found, or built once with uv."""

import ctypes
import hashlib
import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from orchestrator.engine.devices import Gpu, find_gpus
from orchestrator.errors import OrchestratorError
from orchestrator.files import cache_folder, folder_size, free_space, locked, remove, shipped, write_lines
from orchestrator.messages import log, size
from orchestrator.toolkits.machine.torch_builds import CPU, DEFAULT, fitting

OWN_PYTHON = "ORCHESTRATOR_TOOLKIT_PYTHON"
NAMED_BUILD = "ORCHESTRATOR_TORCH"
# Set by the driver for its workers and jobs, whose nodes may have other GPUs and would choose otherwise.
DRIVERS_BUILD = "ORCHESTRATOR_DRIVERS_TORCH"
PYTHON_VERSION = "3.12"
TOOLKITS = ("opennmt-py", "espnet")
_CUDA_PACKAGES = ("nvidia-", "cuda-", "triton=")
_CUBLAS_12 = ("nvidia-cublas-cu12=", "nvidia-cuda-nvrtc-cu12=")  # for CTranslate2; the first needs the second
_INDEX_SECONDS = 20
_RUNTIME = "runtime"  # an environment is named after its pins in configs
_BYTES_WITHOUT_TORCH = 4e8


@cache
def _pins(name: str) -> list[str]:
    return shipped(f"configs/{name}-pins.txt").read_text(encoding="utf-8").splitlines()


@cache
def pinned(package: str, environment: str = _RUNTIME) -> str:
    return next(line.split("==")[1].split()[0] for line in _pins(environment) if line.startswith(f"{package}=="))


def _has_torch(name: str) -> bool:
    return any(pin.startswith("torch==") for pin in _pins(name))


def _folder_of(build: str, name: str = _RUNTIME) -> Path:
    digest = hashlib.sha256("\n".join([*_pins(name), build]).encode()).hexdigest()
    return cache_folder() / f"{name}-{digest[:12]}"


def _is_built(build: str, name: str = _RUNTIME) -> bool:
    # The interpreter is a link, which breaks when the Python behind it is uninstalled.
    return (_folder_of(build, name) / "ready").exists() and (_folder_of(build, name) / "bin" / "python").exists()


def _choose(named: str | None, cluster: bool, gpus: Sequence[Gpu]) -> list[str]:
    """The builds to try, in order: more than one only if the first is a mere saving."""
    for name in (named, os.environ.get(NAMED_BUILD), os.environ.get("UV_TORCH_BACKEND")):
        if name and name != "auto":
            return [DEFAULT if name == "cu130" else name]
    if sys.platform != "linux":
        return [DEFAULT]
    if gpus:
        suitable = fitting(gpus) or [DEFAULT]  # it still serves the steps that use no GPU
    elif cluster:
        suitable = [DEFAULT]
    else:
        # A fallback that was built counts here, so the index of the CPU build is not asked again.
        return next(([build] for build in (CPU, *fitting([])) if _is_built(build)), [CPU, DEFAULT])
    return [next(filter(_is_built, suitable), suitable[0])]


def select(named: str | None = None, cluster: bool = False, gpus: Sequence[Gpu] = ()) -> None:
    """Choose torch's build for this process and all that it starts. Builds nothing.

    named is a cluster file's `torch`, and gpus are those that the run will use.
    """
    os.environ[DRIVERS_BUILD] = ",".join(_choose(named, cluster, gpus or find_gpus()))


def _candidates() -> list[str]:
    chosen = os.environ.get(DRIVERS_BUILD)
    return chosen.split(",") if chosen else _choose(None, False, find_gpus())


def build() -> str:
    """The name of the build of torch in use, or of the one that ensure() will try first."""
    candidates = _candidates()
    return next(filter(_is_built, candidates), candidates[0])


def _bytes_of(build: str) -> float:
    return 7.5e9 if sys.platform == "linux" and build != CPU else 2.5e9


def expected_bytes() -> float:
    return _bytes_of(build())


def folder() -> Path:
    return _folder_of(build())


def python() -> Path:
    own = os.environ.get(OWN_PYTHON)
    return Path(own).expanduser().absolute() if own else folder() / "bin" / "python"


def is_ready() -> bool:
    return python().exists() if os.environ.get(OWN_PYTHON) else _is_built(build())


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


def _uv(build: str, *arguments: str | Path) -> list[str | Path]:
    from uv import find_uv_bin

    backend = [] if build == DEFAULT or arguments[0] != "pip" else ["--torch-backend", build]
    return [find_uv_bin(), *arguments, *backend]


def _uv_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "UV_TORCH_BACKEND"}


def _can_be_had(build: str) -> bool:
    """Whether the build's index answers. Many networks reach only a mirror of the main index."""
    probe = _uv(build, "pip", "compile", "-", "--no-deps", "--python", _base_python())
    try:
        return not subprocess.run(
            probe,
            input=f"torch=={pinned('torch')}".encode(),
            env=_uv_environment() | {"UV_HTTP_RETRIES": "0"},
            capture_output=True,
            timeout=_INDEX_SECONDS,
        ).returncode
    except subprocess.TimeoutExpired:
        return False


def _install(build: str, name: str, lock: int) -> None:
    target, needed = _folder_of(build, name), _bytes_of(build) if _has_torch(name) else _BYTES_WITHOUT_TORCH
    whose = "toolkits'" if name == _RUNTIME else f"{name} metric's"
    remove(target)
    if free_space(target) < needed:
        raise OrchestratorError(
            f"The {whose} environment needs about {size(needed)} in {target.parent}, which has "
            f"{size(free_space(target))} free. Set ORCHESTRATOR_CACHE to a larger disk."
        )
    with_torch = f" with torch's {build} build" if _has_torch(name) else ""
    log.info(f"Building the {whose} environment{with_torch}, once: about {size(needed)} in {target}")

    def call(*arguments: str | Path) -> None:
        # uv keeps the lock if we are killed, so no second build starts beside it.
        command = _uv(build, *arguments)
        if subprocess.run(command, cwd=target.parent, env=_uv_environment(), stdout=2, pass_fds=[lock]).returncode:
            remove(target)
            index = "" if build == DEFAULT else f" (the {build} build of torch comes from PyTorch's own index)"
            raise OrchestratorError(
                f"The {whose} environment could not be built; uv's reason is above. Check the network{index} "
                f"and that Python {PYTHON_VERSION} is installed, and run again."
                + (f" Or set {OWN_PYTHON}." if name == _RUNTIME else "")
            )

    call("venv", "--quiet", "--no-project", "--python", _base_python(), target)
    # Another build of torch brings its own CUDA libraries, or none.
    left_out = _CUBLAS_12 if build == DEFAULT else _CUDA_PACKAGES
    write_lines(target / "pins.txt", [pin for pin in _pins(name) if not pin.startswith(left_out)])
    pins = f"{target.name}/pins.txt"  # relative: uv splits --override at spaces
    install = ["pip", "install", "--python", str(target / "bin" / "python")]
    call(*install, *(["--compile-bytecode"] if name == _RUNTIME else []), "-r", pins, "--override", pins)
    cublas = [pin for pin in _pins(name) if pin.startswith(_CUBLAS_12)]
    if build == DEFAULT and cublas:
        # Apart, since torch loads CUDA 12's libraries in place of its own if they lie among its packages.
        call(*install, "--target", target / "cuda12", "--no-deps", *cublas)
    (target / "ready").touch()
    log.info(f"The environment is ready: {size(folder_size(target))}.")


def _ensure_one_of(candidates: list[str], name: str = _RUNTIME) -> str:
    is_built = partial(_is_built, name=name)
    if not any(map(is_built, candidates)):
        with locked(cache_folder() / f"{name}.lock") as lock:
            if not any(map(is_built, candidates)):
                _install_first_available(candidates, name, lock)
    return next(filter(is_built, candidates))


def _install_first_available(candidates: list[str], name: str, lock: int) -> None:
    *savings, fallback = candidates
    for saving in savings:
        with suppress(OrchestratorError):
            if _can_be_had(saving):
                return _install(saving, name, lock)
        log.info(f"The small {saving} build of torch cannot be had here, so the {fallback} build takes its place.")
    _install(fallback, name, lock)


def ensure_environment(name: str) -> Path:
    """The folder of a metric's environment, built unless it is there. Its torch is the runtime's, from uv's cache."""
    return _folder_of(_ensure_one_of(_candidates() if _has_torch(name) else [DEFAULT], name), name)


def ensure() -> None:
    """Build the runtime unless it is there. Processes started afterwards use the same one."""
    if os.environ.get(OWN_PYTHON):
        found = installed_versions()
        for toolkit in TOOLKITS:
            # The launchers' patches and the steps' hashes hold for these versions.
            if found[toolkit] != pinned(toolkit):
                raise OrchestratorError(
                    f"{OWN_PYTHON} ({python()}) has {toolkit} {found[toolkit] or 'not installed'}. Install "
                    f"{toolkit}=={pinned(toolkit)} there, or unset the variable."
                )
    else:
        os.environ[DRIVERS_BUILD] = _ensure_one_of(_candidates())


@cache
def load_cuda_libraries() -> bool:
    """Load cuBLAS 12 into this process, where CTranslate2 then finds it by name. Says whether there is one.

    It is taken from this package's own environment, a runtime that is already built, or the system.
    """
    environment = python().parent.parent
    roots = [Path(sysconfig.get_path("platlib")), environment / "cuda12", *environment.glob("lib/*/site-packages")]
    for prefix in [*(f"{root}/nvidia/cublas/lib/" for root in roots), ""]:
        with suppress(OSError):
            for library in ("libcublasLt.so.12", "libcublas.so.12"):
                ctypes.CDLL(prefix + library)
            return True
    return False
