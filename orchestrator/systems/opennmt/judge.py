"""Scores a checkpoint for the trainer: METRIC UNITS STYLE, run in a training's folder.

It reads the tokens of dev's translations, and prints one number, where higher is better.
"""

import sys
from pathlib import Path

from orchestrator.files import stored_lines
from orchestrator.scoring.metrics import score
from orchestrator.scoring.table import METRICS
from orchestrator.text.direction import Direction
from orchestrator.text.languages import mostly_unspaced
from orchestrator.text.tokenizing.codec import make_codec


def main(metric: str, units: str, style: str) -> None:
    codec = make_codec(units, style, style, Path("data"), Direction("und", "und"))  # it only joins tokens
    hypotheses, references = (
        [codec.output("", [line.split()]) for line in lines] for lines in (sys.stdin, stored_lines("data/dev.tgt"))
    )
    tokenize = "char" if metric == "bleu" and mostly_unspaced(references) else None
    value = score(metric, hypotheses, references, lang="und", tokenize=tokenize).value
    print(-METRICS[metric].loss(value))


if __name__ == "__main__":
    main(*sys.argv[1:])
