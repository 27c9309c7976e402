"""Starts a launcher inside the runtime, and turns its failure into a cause."""

import errno
import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import write_lines
from orchestrator.toolkits import runtime
from orchestrator.toolkits.machine.gpu_check import check_gpus

_ERROR_LINE = re.compile(r"^[\w.]*(Error|Exception|Exit)\b.*|.*: error: .*", re.M)
_CPU_TUNING = {
    # glibc would hand each large tensor back to the kernel, and fault it in again a step later.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
}


def environment() -> dict[str, str]:
    """The variables that a launcher starts with."""
    variables = dict(os.environ) | {"PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1", "WANDB_MODE": "disabled"}
    if not variables.get(runtime.OWN_PYTHON):
        variables.pop("PYTHONPATH", None)
    is_tuned = variables.get("ORCHESTRATOR_SPEED_PATCHES", "").strip().lower() != "off"
    return _CPU_TUNING | variables if is_tuned else variables


def _command(launcher: str, arguments: list[str]) -> list[str]:
    return [
        str(runtime.python()),
        str(Path(__file__).parent / "launchers" / f"run_{launcher}.py"),
        *arguments,
    ]


def _cause(log: IO[bytes], status: int) -> Exception:
    if status == errno.ENOSPC:
        return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if status < 0:
        memory = " The system does that when memory runs out: try fewer --jobs." if status == -9 else ""
        return OrchestratorError(f"The toolkit was killed by {signal.Signals(-status).name}.{memory}")
    log.seek(max(0, log.seek(0, os.SEEK_END) - 20_000))
    tail = log.read().decode(errors="replace").strip()
    last = tail.rpartition("\n")[2]
    if last.startswith("CAUSE: "):
        return OrchestratorError(last.removeprefix("CAUSE: "))
    errors = [match[0] for match in _ERROR_LINE.finditer(tail)]
    return OrchestratorError((errors[-1] if errors else last)[:500] or f"The toolkit exited with {status}.")


def _stop(process: "subprocess.Popen[bytes]", lifeline: int) -> None:
    os.close(lifeline)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # data loaders and other ranks too
    process.wait()


class Launched:
    """A running launcher. It dies with this object, and with this process however that dies."""

    def __init__(self, launcher: str, arguments: list[str], job: Job | None = None, folder: Path | None = None) -> None:
        command = _command(launcher, arguments)
        if job and job.gpus and "SLURM_JOB_ID" in os.environ:  # the driver's node had no GPU to check
            check_gpus()
        if job:
            write_lines(job.folder.command, [shlex.join(command)])
        self._log = job.folder.log.open("a+b") if job else tempfile.TemporaryFile()  # noqa: SIM115
        watched, lifeline = os.pipe()
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment() | {"ORCHESTRATOR_LIFELINE": str(watched)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            pass_fds=[watched, *([job.lock] if job else [])],
            start_new_session=True,
        )
        os.close(watched)
        self.close = weakref.finalize(self, _stop, self._process, lifeline)

    def ask(self, request: Any) -> Any:
        """One line of JSON in, one out."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        raise _cause(self._log, self._process.wait())

    def wait(self) -> None:
        status = self._process.wait()
        self.close()
        if status:
            raise _cause(self._log, status)
