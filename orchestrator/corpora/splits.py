"""The step that joins corpora, and takes a seeded train, dev or test part of them."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from orchestrator.corpora.corpus import Clip, Pair, utterances_in, write_clips, write_pairs
from orchestrator.corpora.reading import count_difference
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.text.names import clean_pair

MIN_TO_SPLIT = 10
Utterance = tuple[Pair, Clip | None]


def _complete(job: Job, dropped: Counter[str]) -> Iterator[Utterance]:
    for pair, clip in chain.from_iterable(map(utterances_in, job.inputs)):
        if not pair.source or (job.settings["kind"] in ("names", "parallel") and not pair.target):
            dropped["empty side"] += 1
        elif clip is None or clip.path:
            yield pair, clip


def _at_random(job: Job, dropped: Counter[str]) -> Iterator[Utterance]:
    """Each held-out part is a tenth, rounded down, as in the thesis."""
    part, held_out = job.settings["part"], job.settings["held_out"]
    parts: dict[int, str] = {}
    if held_out:
        count = sum(1 for _ in _complete(job, Counter()))
        if count < MIN_TO_SPLIT:
            raise OrchestratorError(
                f"{job.context['name']} has {count} usable entries, too few to split into train, dev and test. "
                f"At least {MIN_TO_SPLIT} are needed."
            )
        size = min(count // 10, job.settings["at_most"] or count)
        drawn = random.Random(job.settings["seed"]).sample(range(count), size * len(held_out))
        parts = {index: held_out[place // size] for place, index in enumerate(drawn)}
    return (each for index, each in enumerate(_complete(job, dropped)) if parts.get(index, "train") == part)


def person_part(english: str, seed: int) -> str:
    """Decided by the English name alone, so that a person is in the same part in every language."""
    tenth = int.from_bytes(hashlib.sha256(f"{seed} {english.casefold()}".encode()).digest()[:8]) % 10
    return ("dev", "test")[tenth] if tenth < 2 else "train"


def _cleaned_by_person(job: Job, dropped: Counter[str]) -> Iterator[Utterance]:
    seen = set()
    for pair, _ in _complete(job, dropped):
        cleaned = clean_pair(pair.source, pair.target)
        if cleaned is None or cleaned in seen:
            dropped["repeated" if cleaned else "not a transliteration"] += 1
        elif person_part(cleaned[1], job.settings["seed"]) == job.settings["part"]:
            yield Pair(*cleaned), None
        seen.add(cleaned)


def _store(utterances: Iterable[Utterance]) -> int:
    clips = []

    def pairs() -> Iterator[Pair]:
        for pair, clip in utterances:
            if clip:
                clips.append(clip)
            yield pair

    lines = write_pairs(pairs())
    if clips:
        write_clips(clips)
    return lines


def select(job: Job) -> dict[str, Any]:
    if not all(job.result_of(name).get("aligned", True) for name in job.inputs):
        raise OrchestratorError(
            f"{job.context['name']} has no transcript for each segment, so it can only be a test set."
        )
    dropped: Counter[str] = Counter()
    lines = _store((_cleaned_by_person if job.settings.get("by_person") else _at_random)(job, dropped))
    if not lines:
        raise OrchestratorError(
            f"{job.context['name']} has too few usable entries to split: its {job.settings['part']} part is empty."
        )
    result = {"lines": lines, "dropped": dropped if job.settings["part"] == "train" else {}}
    return result | count_difference(job, lines, rounded=True)
