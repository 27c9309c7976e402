"""Keeps OpenMP's threads from spinning while other programs need the cores. The package uses this module too.

The threads of torch and CTranslate2 spin for milliseconds while they wait for each other. On an idle machine that is
fastest, but beside another program each one spins on the core that its partner needs. No fixed setting suits both,
and fewer threads would change the rounding. GNU OpenMP stops spinning by itself while it has more threads than there
are cores, so it is given a team of sleeping threads for as long as the machine is busy.
"""

import ctypes
import os
import re
import sys
import threading
import time
from functools import cache
from pathlib import Path

_WINDOW_SECONDS = 0.25
_TOLERATED_CORES = 0.25  # what other programs may take from us before the spinning stops


def _seconds_within_reach(cores: set[int]) -> float:
    """The CPU time that this process has had, and that which its cores have spent idle."""
    names = {f"cpu{core}" for core in cores}
    rows = map(str.split, Path("/proc/stat").read_text().splitlines())
    idle = sum(int(row[4]) + int(row[5]) for row in rows if row and row[0] in names)  # the second waits for a disk
    return time.process_time() + idle / os.sysconf("SC_CLK_TCK")


def _wait_until(busy: bool, threads: int, cores: set[int]) -> None:
    while True:
        started, before = time.monotonic(), _seconds_within_reach(cores)
        time.sleep(_WINDOW_SECONDS)
        within_reach = (_seconds_within_reach(cores) - before) / (time.monotonic() - started)
        if (within_reach < threads - _TOLERATED_CORES) == busy:
            return


def _crowd_while_busy(threads: int, cores: set[int]) -> None:
    """Each wheel brings its own copy of the library. A team's threads sleep until the thread that made it ends."""
    for path in set(re.findall(rb"/.*/libgomp[^/\s]*$", Path("/proc/self/maps").read_bytes(), re.M)):
        library = ctypes.CDLL(os.fsdecode(path))
        library.GOMP_parallel(library.omp_get_thread_num, None, len(cores) + 1, 0)
    _wait_until(False, threads, cores)


def _watch(threads: int, cores: set[int]) -> None:
    while True:
        _wait_until(True, threads, cores)
        crowding = threading.Thread(target=_crowd_while_busy, args=[threads, cores], daemon=True)
        crowding.start()
        crowding.join()


@cache
def stop_while_busy() -> None:
    """Call it once the toolkit is imported. It changes no environment variable, and yields to OpenMP's own."""
    if sys.platform != "linux" or {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"} & os.environ.keys():
        return
    cores, limit = os.sched_getaffinity(0), os.environ.get("OMP_NUM_THREADS", "")
    threads = min(int(limit), len(cores)) if limit.isdecimal() else len(cores)
    if threads > 1:
        threading.Thread(target=_watch, args=[threads, cores], daemon=True).start()
