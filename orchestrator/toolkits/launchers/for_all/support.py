"""What every launcher needs: to die with its parent, to write atomically, and to say why it failed."""

import difflib
import errno
import importlib.metadata
import json
import os
import platform
import signal
import sys
import threading
import time
import traceback
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from for_all import spinning

# Whatever a toolkit asks of torch.load, a checkpoint never runs code.
os.environ.pop("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", None)
os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"

TRAINING_RECORD = Path("training.json")
DIVERGED = "Training diverged: the loss is not a finite number at step {step}. Lower learning_rate."


class Failure(BaseException):
    """A cause to show the user. Not an Exception, so that no toolkit's handler swallows it."""


def write_atomically(path: Path, write: Callable[[BinaryIO], Any]) -> None:
    draft = path.with_name(f"{path.name}.tmp")
    try:
        with draft.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, lambda file: file.write(json.dumps(value).encode()))


def is_whole(checkpoint: Path) -> bool:
    """torch.load does not look at the checksums in its own zip files."""
    with suppress(Exception), zipfile.ZipFile(checkpoint) as archive:  # it fails in many ways on damaged bytes
        if archive.testzip() is None:
            return True
    if checkpoint.exists():
        print(f"{checkpoint} is damaged and is passed over.", file=sys.stderr)
    return False


def check_keys(keys: Iterable[str], known: Iterable[str], toolkit: str) -> None:
    names = sorted(known)
    for key in keys:
        if key not in names:
            nearest = difflib.get_close_matches(key, names, n=1, cutoff=0)[0]
            raise Failure(f"{toolkit} has no option '{key}'. Did you mean '{nearest}'?")


def speed_patches_wanted() -> bool:
    """False under ORCHESTRATOR_SPEED_PATCHES=off, which leaves only the patches that mend faults."""
    return os.environ.get("ORCHESTRATOR_SPEED_PATCHES", "").strip().lower() != "off"


def usable_cores() -> int:
    """The cores that this process may run on, which under Slurm are those of its job."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_gpu(gpus: int) -> None:
    """Fail unless a kernel runs on the first GPU. torch calls a card available that it has no kernels for."""
    import torch

    if not gpus:
        return
    remedy = "`orchestrator doctor` names the build of torch that fits. Or pass --gpus none."
    if not torch.cuda.is_available():
        raise Failure(
            f"torch {torch.__version__} cannot use this machine's GPU; the driver may be too old for it. {remedy}"
        )
    try:
        ones = torch.ones(8, 8).cuda()
        (ones @ ones).sum().item()
    except RuntimeError as error:
        if "out of memory" in str(error):
            raise Failure("The GPU has no free memory: another program is using it. Choose one with --gpus.") from None
        reason = str(error).strip().partition("\n")[0]
        raise Failure(f"torch {torch.__version__} cannot run on this machine's GPU ({reason}). {remedy}") from None


def provenance(toolkit: str, gpus: int) -> dict[str, Any]:
    import torch

    cpu = f"{platform.machine()} CPU, {torch.get_num_threads()} thread(s)"
    return {
        "device": f"{gpus} x {torch.cuda.get_device_name(0)}" if gpus else cpu,
        "versions": {name: importlib.metadata.version(name) for name in (toolkit, "torch")},
    }


class Progress:
    """Keeps progress.json current, and counts training time over all attempts."""

    def __init__(self, total: int, done: int = 0, seconds: float = 0.0) -> None:
        self._total, self._first, self._earlier = total, done, seconds
        self._after_first_update: tuple[int, float] | None = None
        self._started = self._written = time.monotonic()
        self._state: dict[str, Any] = {"done": done, "total": total, "saved": done}

    def seconds(self) -> float:
        return round(self._earlier + time.monotonic() - self._started, 1)

    def _seconds_left(self, done: int, now: float) -> float | None:
        """The first update also loads the data, so the pace is measured from its end."""
        if not self._after_first_update or done <= self._after_first_update[0]:
            return None
        first, since = self._after_first_update
        return (now - since) / (done - first) * (self._total - done)

    def update(self, done: int, accuracy: float | None = None, saved: bool = False) -> None:
        now = time.monotonic()
        if done > self._first and not self._after_first_update:
            self._after_first_update = done, now
        if saved:
            self._state["saved"] = done
        if accuracy is not None:
            self._state["accuracy"] = accuracy
        if saved or now - self._written > 1:
            left = self._seconds_left(done, now)
            self._written, self._state = now, self._state | {"done": done, "seconds_left": left}
            Path("progress.tmp").write_text(json.dumps(self._state))
            Path("progress.tmp").replace("progress.json")


_answers: Any = None


def serve(answer: Callable[[Any], Any]) -> None:
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), file=_answers, flush=True)


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _is_disk_full(error: BaseException | None) -> bool:
    if error is None:
        return False
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return full or os.strerror(errno.ENOSPC) in str(error) or _is_disk_full(error.__context__)


def _is_out_of_memory(error: BaseException) -> bool:
    signs = ("out of memory", "can't allocate memory", "_ALLOC_FAILED")  # the last is cuDNN's and cuBLAS's
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)


def explain(error: BaseException, out_of_memory: str) -> tuple[int, str]:
    """The exit status for an error that is being handled, and the lines that should end the log."""
    if _is_disk_full(error):
        return errno.ENOSPC, ""
    if isinstance(error, Failure):
        return 1, f"CAUSE: {error}\n"
    text = traceback.format_exc()
    if _is_out_of_memory(error):
        text += f"CAUSE: Out of memory. {out_of_memory}\n"
    elif "Weights only load failed" in str(error):
        text += "CAUSE: The weights file holds code or objects, so it was not loaded.\n"
    return 1, text


def exit_with(status: int, text: str) -> NoReturn:
    with suppress(OSError):  # the log may be on the disk that is full
        print(text, end="", file=sys.stderr, flush=True)
    os._exit(status)


def guarded(action: Callable[[], Any], out_of_memory: str = "Try fewer --jobs.") -> None:
    """Run action, and exit with its cause as the last line of the log if it fails."""
    try:
        action()
    except (Exception, Failure) as error:
        exit_with(*explain(error, out_of_memory))


def main(action: Callable[[], Any], out_of_memory: str = "Try fewer --jobs.") -> None:
    global _answers
    if lifeline := os.environ.pop("ORCHESTRATOR_LIFELINE", None):
        threading.Thread(target=_die_with_parent, args=[int(lifeline)], daemon=True).start()
    # Standard output carries answers alone; what the toolkits print goes to the log.
    _answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    spinning.stop_while_busy()
    guarded(action, out_of_memory)
    sys.stderr.flush()
    os._exit(0)  # unloading torch takes a second and does nothing for us
