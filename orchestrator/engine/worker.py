"""Does one step, in a process of its own, holding that step's lock."""

import errno
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.engine import records
from orchestrator.engine.store import StepFolder, Store
from orchestrator.errors import DISK_IS_FULL, OrchestratorError, explain
from orchestrator.files import link, locked, remove, write_json

DISK_FULL = errno.ENOSPC  # as an exit status, since no failure record can be written then


@dataclass(frozen=True)
class Job:
    """What an action is given. It runs in its step's folder, where each input is a link."""

    folder: StepFolder
    label: str
    settings: dict[str, Any]
    context: dict[str, Any]
    inputs: list[str]
    threads: int
    gpus: int
    lock: int

    @property
    def store(self) -> Store:
        return Store(self.folder.path.parents[1])

    def report(self, done: int, total: int) -> None:
        write_json(self.folder.progress_file, {"done": done, "total": total})

    def result_of(self, name: str) -> dict[str, Any]:
        return StepFolder(self.folder.path / name).result()


def start(folder: StepFolder, threads: int, gpus: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start a worker. It stops by itself when the calling process dies, however that dies."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    with folder.log.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-m", __name__, str(folder.path)],
            env=os.environ | limits | {"CUDA_VISIBLE_DEVICES": ",".join(gpus), "PYTHONUTF8": "1"},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def stop(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    process.stdin.close()
    process.terminate()
    process.wait()


def explain_exit(folder: StepFolder, status: int) -> str:
    """Why a worker ended without finishing."""
    if status == DISK_FULL:
        return DISK_IS_FULL
    if status < 0:
        return f"Stopped by {signal.Signals(-status).name}. The same command resumes it."
    return folder.failure_message() or f"The worker exited with status {status}."


def _die_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _work(folder: StepFolder, lock: int) -> None:
    description = folder.described()
    folder.failure.unlink(missing_ok=True)  # a requeued job may find one from its last moments
    if description.stage != "train" and not description.resumes:
        for leftover in set(folder.path.iterdir()) - {folder.description, folder.log, folder.record}:
            if leftover.suffix != ".tmp":  # a second driver may be describing the step just now
                remove(leftover)
    for name, key in description.inputs.items():
        if not (folder.path / name).is_symlink():  # the driver links a kept training to its data
            link(folder.path / name, folder.path.parent / key)
    module, function = description.action.split(":")
    action = getattr(importlib.import_module(module), function)
    os.chdir(folder.path)
    job = Job(
        folder=folder,
        label=description.label,
        settings=description.settings,
        context=description.context,
        inputs=list(description.inputs),
        threads=int(os.environ["OMP_NUM_THREADS"]),
        gpus=len(list(filter(None, os.environ["CUDA_VISIBLE_DEVICES"].split(",")))),
        lock=lock,
    )
    started = time.monotonic()
    returned = dict(action(job))
    result = {"seconds": round(time.monotonic() - started, 2)} | returned
    for path in folder.path.iterdir():  # the marker must not reach the disk before the outputs
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file.fileno())
    records.seal(folder, json.loads(json.dumps(result)), description.stage == "train")
    write_json(folder.marker, result)


def _main(folder: StepFolder) -> int:
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)  # Slurm's warning is for the job's wrapper alone
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with locked(folder.lock) as lock:
        try:
            if not folder.is_done():
                _work(folder, lock)
            return 0
        except OrchestratorError as error:
            message = str(error)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                return DISK_FULL
            message = explain(error)
        except Exception as error:
            traceback.print_exc()
            message = f"{type(error).__name__}: {error}"
        folder.record_failure(message)
        return 1


if __name__ == "__main__":
    sys.exit(_main(StepFolder(Path(sys.argv[1]))))
