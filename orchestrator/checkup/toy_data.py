"""Corpora that a tiny model learns in seconds, so that a poor score means a fault of the machine."""

import random
from pathlib import Path

from orchestrator.files import write_lines

_RATE = 16_000
_HERTZ = {"a": 300, "b": 700, "c": 1300, "d": 2200, "e": 3400, " ": 0}
_SPOKEN_WORDS = ["ab", "cd", "ea", "bd", "ce", "dab"]
_WRITTEN_WORDS = [consonant + vowel for consonant in "klmn" for vowel in "aiu"]


def write_sentences(folder: Path) -> dict[str, Path]:
    """Sentences whose translation spells each word backwards. Returns the recipe's data keys."""
    draw = random.Random(1)
    for part, count in (("train", 2000), ("dev", 30), ("test", 30)):
        sentences = [draw.sample(_WRITTEN_WORDS, draw.randint(4, 6)) for _ in range(count)]
        translations = [[word[::-1] for word in sentence] for sentence in sentences]
        write_lines(folder / f"{part}.en", map(" ".join, sentences))
        write_lines(folder / f"{part}.de", map(" ".join, translations))
    return {part: folder / part for part in ("train", "dev", "test")}


def write_tones(folder: Path) -> dict[str, Path]:
    """Recordings in which each letter is a tone. Returns the recipe's data keys."""
    import numpy as np
    import soundfile

    draw, noise, moments = random.Random(1), np.random.default_rng(1), np.arange(int(0.12 * _RATE)) / _RATE
    tones = {letter: 0.3 * np.sin(2 * np.pi * hertz * moments) for letter, hertz in _HERTZ.items()}
    for part, count in (("train", 100), ("dev", 16), ("test", 4)):
        rows = ["audio\ten"]
        for number in range(count):
            text = " ".join(draw.choices(_SPOKEN_WORDS, k=draw.randint(1, 2)))
            samples = np.concatenate([tones[letter] for letter in f" {text} "])
            soundfile.write(folder / f"{part}-{number}.wav", samples + noise.normal(0, 0.003, len(samples)), _RATE)
            rows.append(f"{part}-{number}.wav\t{text}")
        write_lines(folder / f"speech-{part}.tsv", rows)
    return {f"asr_{part}": folder / f"speech-{part}.tsv" for part in ("train", "dev", "test")}
