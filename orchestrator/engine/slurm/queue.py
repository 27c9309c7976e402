"""What Slurm's queue holds of a work folder, and how often we may ask."""

import hashlib
import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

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
_MISFITS = re.compile(
    r"(QOS|Assoc)(Min.*|Max.*Per(Job|Node).*)|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|BadConstraints|DependencyNeverSatisfied|MaxMemPerLimit|Partition(Config|TimeLimit)"
)
_HELD = re.compile(r"held|hold", re.I)  # as in JobHeldAdmin, JobHoldMaxRequeue and "launch failed requeued held"
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0


@dataclass(frozen=True)
class QueuedJob:
    id: int
    state: str
    reason: str = ""
    cluster: str | None = None  # unless it is the one that we are on

    @property
    def active(self) -> bool:
        return self.state not in _ENDED

    @property
    def does_not_fit(self) -> bool:
        return self.state == "PENDING" and bool(_MISFITS.fullmatch(self.reason))

    @property
    def remedy(self) -> str | None:
        """What the user must do if the job is ever to start."""
        if self.active and _HELD.search(self.reason):
            return f"It is held. Release it with `scontrol release {self.id}`, or ask the site's administrators."
        return "Use `stop`, change the cluster file, and run the command again." if self.does_not_fit else None


def job_prefix(store: Store) -> str:
    return f"mt-{hashlib.sha256(bytes(store.root)).hexdigest()[:8]}-"


def _clusters_file(store: Store) -> Path:
    """Lists each value of sbatch's --clusters that a job was sent with."""
    return store.slurm / "clusters.json"


def _listed(store: Store, *options: str) -> Iterator[tuple[str, QueuedJob]]:
    query = ["squeue", f"--user={os.getuid()}", "--all", "--states=all", "--format=%A %T %j %r", *options]
    # A user's own filters, such as SQUEUE_PARTITION, would hide jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True, env=environment).stdout
    except FileNotFoundError:
        raise OrchestratorError("squeue was not found. Run this on the cluster's login node.") from None
    except subprocess.CalledProcessError as error:
        raise OrchestratorError(f"squeue failed: {error.stderr.strip()}") from None
    prefix, cluster = job_prefix(store), None
    for line in listing.splitlines():
        match line.split(" ", 3):
            case ["CLUSTER:", name]:
                cluster = name
            case [number, state, name, reason] if name.startswith(prefix):
                yield name.removeprefix(prefix), QueuedJob(int(number), state, reason, cluster)


def read_queue(store: Store) -> dict[str, QueuedJob]:
    """This work folder's newest job for each step key. squeue, since not every cluster has sacct."""
    found = list(_listed(store))
    for clusters in read_json(_clusters_file(store)) or []:
        found += _listed(store, f"--clusters={clusters}")
    return dict(sorted(found, key=lambda each: (each[1].active, each[1].id)))


def cancel(store: Store, keys: Iterable[str]) -> int:
    """Cancel the jobs of these steps, and return how many there were."""
    queue = read_queue(store)
    jobs = [queue[key] for key in keys if key in queue and queue[key].active]
    for cluster in {job.cluster for job in jobs}:
        ids = [str(job.id) for job in jobs if job.cluster == cluster]
        subprocess.run(["scancel", *([f"--clusters={cluster}"] if cluster else []), *ids], check=False)
    return len(jobs)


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

    def include(self, clusters: str) -> None:
        """Look at these clusters from now on, in every command. Call it holding the store's lock."""
        if clusters not in (known := read_json(_clusters_file(self._store)) or []):
            list(_listed(self._store, f"--clusters={clusters}"))  # a misspelt name fails here, and is not stored
            write_json(_clusters_file(self._store), [*known, clusters])

    def withdraw(self, key: str) -> None:
        cancel(self._store, [key])
        del self.jobs[key]
