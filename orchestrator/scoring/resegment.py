"""Re-cuts output into the reference's sentences, talk by talk, at the lowest word error rate."""

import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from orchestrator.errors import OrchestratorError
from orchestrator.files import write_lines
from orchestrator.scoring.blocks import blocks
from orchestrator.text.languages import UNSPACED

# mweralign is GPL-3.0, so it runs as a program of its own.
_PROGRAM = [sys.executable, "-c", "from mweralign.mweralign import main; main()", "--tokenizer", "none"]
# A word, with the space after it. In scripts without spaces, a character with its marks counts as a word.
_WORD = re.compile(rf"(?:{UNSPACED}[\u0e31\u0e33-\u0e3a\u0e47-\u0e4e]*|(?:(?!{UNSPACED})\S)+)\s*")


class _Passage(NamedTuple):
    """Some of a talk's output, and the reference sentences that share it. The first and the last may be partial."""

    output: list[str]
    sentences: dict[int, list[str]]  # by line


def check_aligner() -> None:
    """Raise if mweralign is not installed."""
    if find_spec("mweralign") is None:
        raise OrchestratorError(
            "Resegmenting needs mweralign, which is not installed: it has no wheel for some machines, such as ARM. "
            "`pip install mweralign` builds it with a C++ compiler."
        )


def _coded(words: list[str], numbers: dict[str, str]) -> list[str]:
    # Words go in as numbers: the aligner reads '###', '</s>' and tabs as commands.
    return [numbers.setdefault(word.rstrip().lower(), f"w{len(numbers)}") for word in words]


def _blocks_of_talk(words: list[str], sentences: dict[int, str]) -> Iterator[_Passage]:
    numbers: dict[str, str] = {}
    output, reference, line_of_word = _coded(words, numbers), [], []
    for line, sentence in sentences.items():
        coded = _coded(_WORD.findall(sentence), numbers)
        reference += coded
        line_of_word += [line] * len(coded)
    for said, wanted in blocks(output, reference):
        parts = {line: [reference[at] for at in places] for line, places in groupby(wanted, line_of_word.__getitem__)}
        yield _Passage(output[said.start : said.stop], parts or {line_of_word[max(0, wanted.start - 1)]: []})


def _aligned(todo: list[_Passage]) -> list[int]:
    """How many words go to each sentence of each block."""
    check_aligner()
    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(folder, "hyp"), (" ".join(block.output) for block in todo))
        write_lines(Path(folder, "ref"), (" ".join(words) for block in todo for words in block.sentences.values()))
        write_lines(Path(folder, "ids"), (str(number) for number, block in enumerate(todo) for _ in block.sentences))
        command = [*_PROGRAM, "-t", "hyp", "-r", "ref", "-d", "ids"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    counts = [len(line.split()) for line in done.stdout.splitlines()]
    expected = sum(len(block.sentences) for block in todo), sum(len(block.output) for block in todo)
    if done.returncode or (len(counts), sum(counts)) != expected:
        raise OrchestratorError(f"mweralign could not resegment the output: {done.stderr.strip()[-300:]}")
    return counts


def _words_by_line(all_blocks: list[_Passage]) -> Counter[int]:
    counts: Counter[int] = Counter()
    todo = []
    for block in all_blocks:
        if block.output and len(block.sentences) > 1:
            todo.append(block)
        else:
            counts[next(iter(block.sentences))] += len(block.output)
    if todo:
        for line, count in zip((line for block in todo for line in block.sentences), _aligned(todo), strict=True):
            counts[line] += count
    return counts


def resegment_talks(
    hypotheses: list[str], hypothesis_talks: list[str], references: list[str], reference_talks: list[str]
) -> list[str]:
    """One line of output for each reference. Each line has its talk's name, and words stay in their talk and in order.

    Time and memory grow in step with a talk's length, since a long one is aligned in blocks.
    """
    words: dict[str, list[str]] = defaultdict(list)
    for line, talk in zip(hypotheses, hypothesis_talks, strict=True):
        ends_unspaced = re.search(f"{UNSPACED}[。、！？」]*$", line[-8:]) and " " not in line
        words[talk] += _WORD.findall(line if ends_unspaced else f"{line} ")
    sentences: dict[str, dict[int, str]] = defaultdict(dict)
    for index, talk in enumerate(reference_talks):
        if references[index].strip():
            sentences[talk][index] = references[index]
    counts = _words_by_line([block for talk in sentences for block in _blocks_of_talk(words[talk], sentences[talk])])
    result = [""] * len(references)
    for talk, lines in sentences.items():
        remaining = iter(words[talk])
        for index in lines:
            result[index] = " ".join("".join(islice(remaining, counts[index])).split())
    return result
