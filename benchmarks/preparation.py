"""Corpora of WMT's size."""

import sys
from itertools import cycle, islice
from pathlib import Path

from benchmarks.bench import PROGRAM, Bench, against, timed
from orchestrator.files import write_lines
from orchestrator.text.lines import read_lines

# A run's data steps alone, through the real scheduler and workers.
_PREPARE = """
import sys
from pathlib import Path
from orchestrator.experiments.runner import Run, RunOptions
settings = [f"data.train={sys.argv[1]}", f"data.dev={sys.argv[2]}", f"data.test={sys.argv[2]}"]
run = Run(RunOptions("translation", "thesis", settings, workdir=Path(sys.argv[3])))
run.pending = [step for step in run.pending if step.stage == "prepare"]
assert run.execute()[1] is None
"""
_WORD_TOKENIZE = """
import sys
from nltk.tokenize import word_tokenize
for line in open(sys.argv[1], encoding="utf-8", newline="\\n"):
    sys.stdout.write(" ".join(word_tokenize(line, preserve_line=True)) + "\\n")
"""


def _repeated(bench: Bench, language: str, count: int) -> Path:
    """News sentences over and over. Every fifth has a new word, so that the vocabulary grows as WMT's does."""
    lines = islice(cycle(read_lines(bench.data(f"text/news/train.{language}.gz"))), count)
    path = bench.scratch / f"{count}.{language}"
    write_lines(path, (f"Word{number} {line}" if number % 5 == 0 else line for number, line in enumerate(lines)))
    return path


def prepare(bench: Bench) -> None:
    for count in (450_000, 4_500_000):
        corpus = [_repeated(bench, language, count) for language in ("en", "de")][-1]
        command = [
            sys.executable,
            "-c",
            _PREPARE,
            corpus,
            bench.data("text/news") / "newstest2013",
            bench.scratch / "work",
        ]
        print(f"{count:,} pairs: {timed(*command)}; again, unchanged: {timed(*command)}", flush=True)


def normalize(bench: Bench) -> None:
    small, out = _repeated(bench, "en", 450_000), bench.scratch / "out"
    ours = timed(*PROGRAM, "normalize", "--lang", "en", small, output=out)
    against("450,000 lines", ours, "word_tokenize", timed(sys.executable, "-c", _WORD_TOKENIZE, small, output=out))
    print(
        "4,500,000 lines: "
        f"{timed(*PROGRAM, 'normalize', '--lang', 'en', _repeated(bench, 'en', 4_500_000), output=out)}"
    )


ROWS = {"prepare": prepare, "normalize": normalize}
