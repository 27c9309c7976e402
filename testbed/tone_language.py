"""A language in which each letter is a tone, which a tiny recognizer learns in seconds."""

import numpy as np

TONES = {"a": 300, "b": 700, "c": 1300, "d": 2200, "e": 3400}


def tones(text: str, rate: int = 16000) -> np.ndarray:
    moments = np.arange(int(0.12 * rate)) / rate
    sounds = [
        0.3 * np.sin(2 * np.pi * TONES[letter] * moments) if letter in TONES else 0 * moments for letter in f" {text} "
    ]
    samples = np.concatenate(sounds)
    return (samples + np.random.default_rng(0).normal(0, 0.003, len(samples))).astype(np.float32)
