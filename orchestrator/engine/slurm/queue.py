"""What Slurm's queue holds of a work folder, and how often we may ask."""

import hashlib
import os
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass

from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError
from orchestrator.files import read_json, write_json

_ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
# Why a job waits, when no other job's end will change it.
_MISFITS = {
    "AccountNotAllowed",
    "AssocMaxWallDurationPerJobLimit",
    "BadConstraints",
    "MaxMemPerLimit",
    "PartitionConfig",
    "PartitionTimeLimit",
    "QOSMaxWallDurationPerJobLimit",
    "QOSNotAllowed",
}
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0


@dataclass(frozen=True)
class QueuedJob:
    id: int
    state: str
    reason: str = ""

    @property
    def active(self) -> bool:
        return self.state not in _ENDED

    @property
    def will_never_start(self) -> bool:
        return self.state == "PENDING" and self.reason in _MISFITS


def job_prefix(store: Store) -> str:
    return f"mt-{hashlib.sha256(bytes(store.root)).hexdigest()[:8]}-"


def read_queue(store: Store) -> dict[str, QueuedJob]:
    """This work folder's newest job for each step key. squeue, since not every cluster has sacct."""
    query = ["squeue", f"--user={os.getuid()}", "--all", "--states=all", "--noheader", "--format=%A %T %j %r"]
    # A user's own filters, such as SQUEUE_PARTITION, would hide jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True, env=environment).stdout
    except FileNotFoundError:
        raise OrchestratorError("squeue was not found. Run this on the cluster's login node.") from None
    except subprocess.CalledProcessError as error:
        raise OrchestratorError(f"squeue failed: {error.stderr.strip()}") from None
    prefix = job_prefix(store)
    rows = [line.split(" ", 3) for line in listing.splitlines()]
    rows = sorted((row for row in rows if len(row) == 4 and row[2].startswith(prefix)), key=lambda row: int(row[0]))
    return {name.removeprefix(prefix): QueuedJob(int(number), state, reason) for number, state, name, reason in rows}


def cancel(store: Store, keys: Iterable[str]) -> int:
    """Cancel the jobs of these steps, and return how many there were."""
    queue = read_queue(store)
    ids = [str(queue[key].id) for key in keys if key in queue and queue[key].active]
    if ids:
        subprocess.run(["scancel", *ids], check=False)
    return len(ids)


class QueueView:
    """The queue as it was last read. Sites ask that squeue is run seldom, so it may be a minute old."""

    def __init__(self, store: Store) -> None:
        self._store, self._last_submission = store, store.slurm / "last-submission.json"
        self._known_submission = read_json(self._last_submission)
        self.jobs = read_queue(store)
        self._opened = self._asked = time.monotonic()
        self._answered = True

    def refresh(self, expecting_since: float | None = None) -> None:
        """Read the queue again if it is time to.

        The pause grows with the wait, from two seconds to a minute. The wait counts from the start of the run,
        or from expecting_since: when the work folder gave a sign that a job is ending.
        """
        now = time.monotonic()
        waited = now - (self._opened if expecting_since is None else expecting_since)
        if now - self._asked >= min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, waited / 2)):
            self._read()

    def _read(self) -> None:
        submission = read_json(self._last_submission)
        try:
            self.jobs, self._known_submission, self._answered = read_queue(self._store), submission, True
        except OrchestratorError:  # a busy controller does not end a run
            self._answered = False
        self._asked = time.monotonic()

    def knows_every_job(self) -> bool:
        """Catch up with other drivers' submissions, if there were any. Call it holding the store's lock."""
        submission = read_json(self._last_submission)
        if submission != self._known_submission:
            if self._answered:
                self._read()
            else:
                self.refresh()
        return bool(submission == self._known_submission)

    def announce_submission(self) -> None:
        """Tell other drivers to read the queue before they submit. Before sbatch, since we may die after it."""
        self._store.slurm.mkdir(exist_ok=True)
        self._known_submission = os.urandom(8).hex()
        write_json(self._last_submission, self._known_submission)

    def withdraw(self, key: str) -> None:
        subprocess.run(["scancel", str(self.jobs.pop(key).id)], check=False)
