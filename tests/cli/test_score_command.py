import json
import random
import subprocess
import sys

import pytest
from helpers import cli, real_data, write

from orchestrator import score
from orchestrator.corpora.registered import phrasebook
from orchestrator.text.lines import raw_lines

pytestmark = pytest.mark.whole


def damaged(lines, rate):
    draw = random.Random(rate)
    return ["".join(each for each in line if draw.random() > rate) for line in lines]


def test_candidates_and_several_references_on_the_command_line(tmp_path):
    hyp, first = write(tmp_path / "hyp", ["Ann\tAnna\tAna", "Jon\tJo"]), write(tmp_path / "a", ["Ana", "John"])
    second = write(tmp_path / "b", ["Anna", ""])
    printed = cli("score", "accuracy", hyp, first, second, "--top", "2", "--lang", "aym", "--style", "spoken")
    assert printed.stdout.startswith("ACCURACY 50.00  n=2  accuracy_top2|nrefs:2|")
    assert "cannot write out numbers in Aymara" in printed.stderr


def assert_as_sacrebleus_command(folder, hypotheses, references, lang, flags):
    files = [write(folder / str(number), lines) for number, lines in enumerate([hypotheses, *references])]
    command = [sys.executable, "-m", "sacrebleu", *files[1:], "-i", files[0], "-w", "6", *flags.split()]
    command += ["-m", "bleu", "chrf", "ter", "--chrf-word-order", "2"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for metric, expected in zip(["bleu", "chrf++", "ter"], printed, strict=True):
        result = score(metric, hypotheses, *references, lang=lang)
        assert result.value == pytest.approx(expected["score"], abs=1e-5)
        assert result.signature == f"{metric}|{expected['signature']}"


def test_several_references_as_sacrebleus_command(tmp_path):
    lines = [pair.target for pair in phrasebook.sentences("test", 30)]
    assert_as_sacrebleus_command(tmp_path, damaged(lines, 0.05), [lines, damaged(lines, 0.02)], "de", "")


def test_ten_real_references_as_sacrebleus_command(tmp_path):
    names = ["test", *(f"test.ref{number}" for number in range(1, 11))]
    output, *references = (list(raw_lines(real_data(f"text/newstest2014-multiref/{name}.de.gz"))) for name in names)
    assert_as_sacrebleus_command(tmp_path, output, references, "de", "")


def test_real_japanese_as_sacrebleus_command(tmp_path):
    references = list(raw_lines(real_data("text/bsd-enja/dev.ja.gz")))
    output = damaged(references, 0.15)
    assert_as_sacrebleus_command(tmp_path, output, [references], "ja", "-tok char --ter-normalized --ter-asian-support")
