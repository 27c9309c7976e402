"""Holds out whole speakers, so that a score says how well a new voice is recognized."""

import random
from collections import Counter

from orchestrator.messages import some


def parts_by_speaker(speakers: list[str], held_out: list[str], size: int, seed: int) -> tuple[dict[str, str], str]:
    """The part of each speaker who is held out, and a sentence for the user. speakers has one entry for each clip.

    A part gets from half of `size` to twice as many clips. If that fails, or leaves training fewer than two
    speakers, nobody is held out.
    """
    clips, names = Counter(speakers), " and ".join(held_out)
    at_random = f"The {names} clips are drawn at random, since"
    if "" in clips:
        return {}, f"{at_random} not all speakers are named, so training may hear them."
    waiting, parts = sorted(clips), dict[str, str]()
    random.Random(seed).shuffle(waiting)
    filled = dict.fromkeys(held_out, 0)
    for speaker in waiting:
        part = min(held_out, key=filled.__getitem__)
        if filled[part] < size and filled[part] + clips[speaker] <= 2 * size:
            parts[speaker] = part
            filled[part] += clips[speaker]
    if 2 * min(filled.values()) < size or len(clips) - len(parts) < 2:
        too_few = f"its {len(clips)} speaker(s) are too few to hold any out"
        return {}, f"{at_random} {too_few}. The scores are those of voices that training has heard."
    listed = "; ".join(f"{part}: {some([each for each in sorted(parts) if parts[each] == part])}" for part in held_out)
    return parts, f"The {names} clips are of speakers that training does not hear ({listed})."
