"""A clean corpus with the kinds of noise that a crawl has."""

import random
from collections.abc import Sequence

NOISES = ("misaligned", "third language", "swapped", "copied", "cut short")


def with_noise(
    pairs: Sequence[tuple[str, str]], third_language: Sequence[str], share: float = 0.25
) -> list[tuple[str, str, str]]:
    """Each pair as (its noise or "", source, target), in random order. No spoiled pair is also there unspoiled."""
    draw = random.Random(1)
    pairs = draw.sample(pairs, len(pairs))
    each = int(len(pairs) * share / len(NOISES))
    misaligned, foreign, swapped, copied, cut = (pairs[start * each :][:each] for start in range(len(NOISES)))
    rows = [("", *pair) for pair in pairs[len(NOISES) * each :]]
    misaligned.sort(key=lambda pair: len(pair[1]))
    rows += [("misaligned", source, misaligned[index - 1][1]) for index, (source, _) in enumerate(misaligned)]
    for source, target in foreign:  # at about the same length too
        line = min(draw.sample(third_language, 30), key=lambda line: abs(len(line) - len(target)))
        rows.append(("third language", source, line))
    rows += [("swapped", target, source) for source, target in swapped]
    rows += [("copied", source, source) for source, _ in copied]
    for source, target in cut:
        start = target[: max(1, int(len(target) * draw.uniform(0.3, 0.6)))]
        rows.append(("cut short", source, start.rpartition(" ")[0] or start))
    return draw.sample(rows, len(rows))
