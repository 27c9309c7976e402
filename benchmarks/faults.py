"""Kills real trainings at seeded random moments, fills their disk, and compares them with clean runs."""

import random
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import soundfile

import orchestrator
from benchmarks.bench import PROGRAM, Bench, sets, timed
from orchestrator.files import read_json, write_lines
from testbed.processes import processes_in
from testbed.tone_language import tones

KILLS = {"lstm": 20, "asr": 10}
_VICTIMS = [
    ("driver", signal.SIGINT),
    ("driver", signal.SIGTERM),
    ("driver", signal.SIGKILL),
    ("trainer", signal.SIGKILL),
    ("all", signal.SIGKILL),
]


def _commands(folder: Path) -> dict[str, list[str]]:
    draw = random.Random(1)
    texts = [" ".join("".join(draw.choices("abcde", k=2)) for _ in range(2)) for _ in range(120)]
    for text in texts:
        soundfile.write(folder / f"{text}.wav", tones(text), 16000)
    write_lines(folder / "tones.tsv", ["audio\ten", *(f"{text}.wav\t{text}" for text in texts)])
    asr = {
        "mels": 8,
        "eunits": 32,
        "eprojs": 32,
        "dunits": 32,
        "adim": 32,
        "learning_rate": 0.004,
        "epochs": 24,
        "patience": None,
        "decoding": {"lm_weight": 0},
    }
    lstm = {
        "units": 64,
        "embeddings": 32,
        "batch_size": 32,
        "learning_rate": 0.01,
        "steps": 2000,
        "start_decay_steps": 1200,
        "decay_steps": 200,
        "checkpoint_steps": 20,
        "decoding": {"max_length": 30},
    }
    return {
        "lstm": ["translation", "--only", "lstm", *sets({"systems.lstm": lstm})],
        "asr": ["speech-cascade", "--only", "asr", *sets({"data.asr_train": folder / "tones.tsv", "systems.asr": asr})],
    }


def _wait(driver: psutil.Popen, condition: Callable[[], object], pause: float = 0.01) -> bool:
    while driver.poll() is None and not condition():
        time.sleep(pause)
    return driver.poll() is None


def _check_aftermath(workdir: Path, step: Path) -> None:
    deadline = time.monotonic() + 10
    while strays := processes_in(workdir):
        assert time.monotonic() < deadline, f"stray processes: {strays}"
        time.sleep(0.05)
    assert not (step / "done.json").exists(), "a killed training is marked done"
    assert not read_json(workdir / "results/run/results.json")["rows"], "a killed run has scores"


def _kill_repeatedly(command: list[object], workdir: Path, system: str, draw: random.Random) -> Counter[str]:
    step, tally = workdir / "runs/run" / system, Counter()
    for attempt in range(KILLS[system]):
        progress = step / "progress.json"
        before = progress.stat().st_mtime_ns if progress.exists() else 0
        driver = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if attempt % 5 == 4:  # while it starts up and recovers
            time.sleep(draw.uniform(1, 4))
        else:
            _wait(driver, lambda: progress.exists() and progress.stat().st_mtime_ns > before)  # noqa: B023
            time.sleep(draw.uniform(0, 0.6))
        family = driver.children(recursive=True)
        mid_write = attempt % 3 == 0 and attempt % 5 != 4
        if mid_write:
            _wait(driver, lambda: any(step.glob("checkpoints/*.tmp")), 0.0002)
        assert read_json(progress)["saved"] < read_json(progress)["total"], "it ended before all kills were spent"
        victim, how = ("all", signal.SIGKILL) if mid_write else draw.choice(_VICTIMS)
        for process in {"driver": [driver], "trainer": family[-1:] or [driver], "all": [*family[::-1], driver]}[victim]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)
        driver.wait()
        _check_aftermath(workdir, step)
        tally[f"{how.name} to {victim}"] += 1
        tally["left half a checkpoint"] += mid_write and any(step.glob("checkpoints/*.tmp"))
    return tally


def _fill_disk(command: list[object], workdir: Path, system: str) -> None:
    step = workdir / "runs/run" / system
    driver = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    _wait(driver, lambda: (read_json(step / "progress.json") or {}).get("saved"))
    with suppress(OSError), (workdir / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 16))
    message = driver.communicate()[1]
    assert driver.returncode and "Traceback" not in message, message
    print(f"  with the disk full: {message.splitlines()[-1]}")
    (workdir / "filler").unlink()
    _check_aftermath(workdir, step)


def faults(bench: Bench) -> None:
    """Needs root, to mount a small disk."""
    for system, arguments in _commands(bench.scratch).items():
        metric, workdir = "wer" if system == "asr" else "bleu", bench.scratch / system
        run = [*PROGRAM, "run", *arguments, "--name", "run", "--workdir"]
        workdir.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", workdir], check=True)
        try:
            _fill_disk([*run, workdir], workdir, system)
            tally = _kill_repeatedly([*run, workdir], workdir, system, random.Random(system))
            timed(*run, workdir)
            survivor = orchestrator.read_results(workdir / "results/run")
        finally:
            subprocess.run(["umount", "--lazy", workdir], check=True)
        timed(*run, bench.scratch / "clean", "--set", "seeds=[1,2,3]", "--jobs", "1")  # with the same threads
        undisturbed = orchestrator.read_results(bench.scratch / "clean/results/run")
        killed, whole = (each.details["systems"][system]["runs"][0]["curve"] for each in (survivor, undisturbed))
        assert [point["step"] for point in killed] == [point["step"] for point in whole], "the dev record has gaps"
        same = sum(point == other for point, other in zip(killed, whole, strict=True))
        clean = sorted(round(row.value, 2) for row in undisturbed.rows if (row.split, row.metric) == ("test", metric))
        print(
            f"{system}: {dict(tally)}\n  {metric} {survivor.value(system, metric):.2f}; "
            f"clean runs with 3 seeds: {clean}; {same} of {len(whole)} dev results equal those of seed 1",
            flush=True,
        )


ROWS = {"faults": faults}
