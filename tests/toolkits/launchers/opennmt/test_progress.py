"""The time that a training says it has left."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from for_all import support


@pytest.mark.parametrize("resumed_at", [0, 40])
def test_a_slow_first_update_does_not_count_towards_the_time_left(monkeypatch, resumed_at):
    now = 0
    monkeypatch.setattr(support, "time", SimpleNamespace(monotonic=lambda: now))
    progress = support.Progress(resumed_at + 103, resumed_at)
    progress.update(resumed_at, saved=True)
    left = []
    for done, seconds in enumerate([60, 2, 2], resumed_at + 1):
        now += seconds
        progress.update(done)
        left.append(json.loads(Path("progress.json").read_text())["seconds_left"])
    assert left == [None, 202, 200]
    assert progress.seconds() == 64
