"""Made-up pairs with the vocabulary size and the lengths of a real corpus, as OpenNMT-py's launcher reads them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from orchestrator.files import write_lines


class Text(NamedTuple):
    pairs: int
    words: int
    mean_length: float
    evenness: float  # the shape of the lengths' gamma distribution


SENTENCES, NAMES = Text(300_000, 50_000, 27, 3.5), Text(50_000, 100, 14, 12)  # as in WMT, and as in Wikipedia's names


def write_text(folder: Path, text: Text) -> None:
    draw, words = np.random.default_rng(1), np.array([f"w{number:x}" for number in range(text.words)], dtype=object)
    lengths = draw.gamma(text.evenness, text.mean_length / text.evenness, text.pairs)
    folder.mkdir()
    for side in ("src", "tgt"):
        ends = np.cumsum(1 + (lengths * draw.uniform(0.85, 1.1, text.pairs)).astype(int))
        tokens = words[(text.words ** draw.random(ends[-1])).astype(int)]
        lines = [" ".join(line) for line in np.split(tokens, ends[:-1])]
        write_lines(folder / f"train.{side}", lines)
        write_lines(folder / f"dev.{side}", lines[:10])
        write_lines(folder / f"vocab.{side}", (f"{word}\t1" for word in words))
