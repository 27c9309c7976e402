"""Running the program as a user does, and small data to run it on."""

import io
import json
import os
import random
import signal
import subprocess
import sys
import tarfile
import time
import zipfile
from pathlib import Path

import pytest

from orchestrator.corpora.registered import phrasebook

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "orchestrator"]
SENTENCES = ["The weather is very nice today.", "My sister bought a new car.", "We will meet at the station."]

# A shell's background job ignores Ctrl-C, and so would the drivers that we start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def cli(*arguments, stdin="", env=None, cwd=None, fails=False):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    command = [*PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True, env=os.environ | (env or {}), cwd=cwd)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert bool(done.returncode) == fails, done.stderr
    return done


def start(*arguments, env=None):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {})
    )


def sets(*mappings):
    settings = [(key, value) for mapping in mappings for key, value in mapping.items()]
    return [word for key, value in settings for word in ("--set", f"{key}={json.dumps(value, default=str)}")]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def read(path):
    return json.loads(Path(path).read_text()) if Path(path).exists() else {}


def lines(path):
    return Path(path).read_text(encoding="utf-8").split("\n")[:-1]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else "".join(f"{line}\n" for line in content)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def real_data(relative):
    folder = os.environ.get("ORCHESTRATOR_TEST_DATA")
    if not (folder and Path(folder, relative).exists()):
        pytest.skip(f"set ORCHESTRATOR_TEST_DATA to a folder with {relative} (docs/benchmarks.md)")
    return Path(folder, relative).absolute()


def parallel_text(prefix, part, count):
    pairs = phrasebook.sentences(part, count)
    write(Path(f"{prefix}.en"), [pair.source for pair in pairs])
    write(Path(f"{prefix}.de"), [pair.target for pair in pairs])
    return prefix


def invented_names(count, alphabet="бдклмнпрстаеиоу"):
    """Names that map letter for letter into English."""
    draw, table = random.Random(alphabet), str.maketrans(alphabet, "bdklmnprstaeiou")
    words = (
        "".join(draw.choice(alphabet[:10]) + draw.choice(alphabet[10:]) for _ in range(draw.randint(2, 3)))
        for _ in range(count)
    )
    return [(word.capitalize(), word.translate(table).title()) for word in dict.fromkeys(words)]


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return saved.getvalue()


def archive(members):
    """members maps names to content, or to a TarInfo."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in members.items():
            if isinstance(content, tarfile.TarInfo):
                tar.addfile(content)
                continue
            data = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


# Any system at a size that takes a second to train.
TINY_NMT = {
    "all.layers": 1,
    "all.steps": 4,
    "all.checkpoint_steps": 2,
    "all.d_model": 16,
    "all.d_ff": 16,
    "all.decoding.max_length": 8,
}
TINY_LSTM = {"all.units": 16, "all.embeddings": 16}
