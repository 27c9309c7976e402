"""OpenMP is given sleeping threads while the machine is busy, which stops its spinning."""

import os
import sys
import threading
import time

import ctranslate2  # noqa: F401  (for its copy of OpenMP)
import psutil
import pytest
from helpers import wait_for

from orchestrator.toolkits.launchers.for_all import spinning

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs GNU OpenMP")


def test_the_sleeping_threads_outnumber_the_cores_until_the_machine_is_idle(monkeypatch):
    idle_cores = 0
    monkeypatch.setattr(spinning, "_WINDOW_SECONDS", 0.01)
    monkeypatch.setattr(spinning, "_seconds_within_reach", lambda cores: idle_cores * time.monotonic())
    before = {thread.id for thread in psutil.Process().threads()}

    def added():
        return len({thread.id for thread in psutil.Process().threads()} - before)

    spinning._wait_until(True, 4, set(range(4)))
    crowding = threading.Thread(target=spinning._crowd_while_busy, args=[4, set(range(4))], daemon=True)
    crowding.start()
    wait_for(lambda: added() > 4)
    idle_cores = 4
    crowding.join()
    wait_for(lambda: not added())


def test_only_the_idle_time_of_our_own_cores_counts():
    core = min(os.sched_getaffinity(0))
    times = psutil.cpu_times(percpu=True)[core]
    expected = times.idle + times.iowait + time.process_time()
    assert spinning._seconds_within_reach({core}) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("variable", ["OMP_WAIT_POLICY=active", "GOMP_SPINCOUNT=5", "OMP_NUM_THREADS=1"])
def test_nothing_is_watched_if_the_user_has_chosen_or_there_is_one_thread(monkeypatch, variable):
    monkeypatch.setenv(*variable.split("="))
    monkeypatch.setattr(threading, "Thread", None)
    assert spinning.stop_while_busy.__wrapped__() is None
