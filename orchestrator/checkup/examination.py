"""The whole checkup, as lines that can be pasted into a bug report."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from orchestrator.checkup.estimates import table
from orchestrator.checkup.placement import Placement
from orchestrator.checkup.timing import estimate_trainings
from orchestrator.checkup.trials import TRIALS, run_trial
from orchestrator.checkup.workloads import thesis_trainings
from orchestrator.errors import OrchestratorError
from orchestrator.files import remove
from orchestrator.messages import duration

_OUTCOMES = {True: "pass", False: "FAIL", None: "not tried"}


def check_training(placement: Placement) -> Iterator[str]:
    """Yields each line when it is known. Raises if a check failed, and then keeps its scratch folder for the logs."""
    started = time.monotonic()
    placement.workdir.mkdir(parents=True, exist_ok=True)
    # Inside the work folder: its file system and its locks are on trial too, and a cluster's nodes can see it.
    scratch = replace(placement, workdir=Path(tempfile.mkdtemp(prefix="doctor-", dir=placement.workdir.absolute())))
    kept = f"The logs are in {scratch.workdir}; delete that folder afterwards."
    failed = []
    for trial in TRIALS:
        for check, passed, detail in run_trial(trial, scratch):
            yield f"{trial.toolkit:11} {check:7} {_OUTCOMES[passed]}  {detail}".rstrip()
            if passed is False:
                failed.append(f"{trial.toolkit} {check}")
    if failed:
        raise OrchestratorError(f"Failed: {', '.join(failed)}. {kept}")
    try:
        estimates = estimate_trainings(list(thesis_trainings()), scratch)
    except OrchestratorError as error:
        raise OrchestratorError(f"The thesis' networks could not be timed: {error} {kept}") from None
    remove(scratch.workdir)
    yield ""
    yield from table(estimates)
    yield f"Every check passed, in {duration(time.monotonic() - started)}."
