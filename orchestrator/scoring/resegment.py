"""Re-cuts output into the reference's sentences, talk by talk, at the lowest word error rate."""

import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.files import write_lines

# mweralign is GPL-3.0, so it runs as a program of its own.
_PROGRAM = [sys.executable, "-c", "from mweralign.mweralign import main; main()", "--tokenizer", "none"]


def _cuts(words: list[str], references: list[str]) -> list[int]:
    """How many of the words go to each reference."""
    if not words or len(references) == 1:
        return [len(words)] + [0] * (len(references) - 1)
    # Words go in as numbers: the aligner reads '###', '</s>' and tabs as commands.
    numbers: dict[str, int] = {}

    def coded(line: list[str]) -> str:
        return " ".join(f"w{numbers.setdefault(word.lower(), len(numbers))}" for word in line)

    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(folder, "hyp"), [coded(words)])
        write_lines(Path(folder, "ref"), [coded(line.split()) for line in references])
        done = subprocess.run([*_PROGRAM, "-t", "hyp", "-r", "ref"], cwd=folder, capture_output=True, text=True)
    cuts = [len(line.split()) for line in done.stdout.splitlines()]
    if done.returncode or len(cuts) != len(references) or sum(cuts) != len(words):
        raise OrchestratorError(f"mweralign could not resegment the output: {done.stderr.strip()[-300:]}")
    return cuts


def resegment_talks(
    hypotheses: list[str], hypothesis_talks: list[str], references: list[str], reference_talks: list[str]
) -> list[str]:
    words: dict[str, list[str]] = defaultdict(list)
    for line, talk in zip(hypotheses, hypothesis_talks, strict=True):
        words[talk] += line.split()
    places: dict[str, list[int]] = defaultdict(list)
    for index, talk in enumerate(reference_talks):
        if references[index]:
            places[talk].append(index)
    result = [""] * len(references)
    for talk, indices in places.items():
        remaining = iter(words[talk])
        for index, count in zip(indices, _cuts(words[talk], [references[i] for i in indices]), strict=True):
            result[index] = " ".join(islice(remaining, count))
    return result
