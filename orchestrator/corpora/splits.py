"""The step that joins corpora, and takes a seeded train, dev or test part of them."""

import hashlib
import math
import os
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from orchestrator.corpora.corpus import (
    CorpusResult,
    Entry,
    Pair,
    entries_in,
    further_references,
    pairs_in,
    write_entries,
)
from orchestrator.corpora.decisions import DECISIONS, Decision, DecisionLog
from orchestrator.corpora.facts import facts_of
from orchestrator.corpora.reading import count_difference
from orchestrator.corpora.speech.speakers import parts_by_speaker
from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import create_text
from orchestrator.text.matching import line_key
from orchestrator.text.names import clean_pair

MIN_TO_SPLIT = 10
MAX_HELD_OUT = 2000  # sentences or clips; names keep the thesis' full tenth


def _complete(job: Job, dropped: Counter[str]) -> Iterator[Entry]:
    for entry in chain.from_iterable(map(entries_in, job.inputs)):
        if not (all if job.settings["kind"] in ("names", "parallel") else any)(entry.pair[:2]):
            dropped["empty side"] += 1
        elif entry.clip is None or entry.clip.path:
            yield entry


def _without_repeats(job: Job, parts: dict[int, str]) -> dict[int, str]:
    """Of the drawn pairs, distinct ones, and fewer where each has several copies, since training loses those too."""

    def key(entry: Entry) -> frozenset[str]:
        return frozenset(map(line_key, entry.pair[:2]))

    keys = {index: key(entry) for index, entry in enumerate(_complete(job, Counter())) if index in parts}
    copies = Counter(filter(set(keys.values()).__contains__, map(key, _complete(job, Counter()))))
    taken: dict[frozenset[str], int] = {}
    for part in job.settings["held_out"]:
        drawn = [index for index in parts if parts[index] == part]
        wanted = len(taken) + math.ceil(math.fsum(1 / copies[keys[index]] for index in drawn))
        for index in drawn:
            if len(taken) < wanted:
                taken.setdefault(keys[index], index)
    return {index: parts[index] for index in taken.values()}


def _drawn(job: Job, candidates: Sequence[int]) -> dict[int, str]:
    """Each held-out part is a tenth, rounded down, as in the thesis."""
    count, held_out = len(candidates), job.settings["held_out"]
    if count < MIN_TO_SPLIT:
        raise OrchestratorError(
            f"{job.context['name']} has {count} usable entries, too few to split into train, dev and test. "
            f"At least {MIN_TO_SPLIT} are needed."
        )
    size = min(count // 10, job.settings["at_most"] or count)
    drawn = random.Random(job.settings["seed"]).sample(candidates, size * len(held_out))
    return {index: held_out[place // size] for place, index in enumerate(drawn)}


def _held_out_clips(job: Job, notes: list[str]) -> dict[int, str]:
    """By speaker where it can be, and from the clips that have the texts to be scored against."""
    pairs, held_out = [entry.pair for entry in _complete(job, Counter())], job.settings["held_out"]
    transcribed = [index for index, pair in enumerate(pairs) if pair.source] or list(range(len(pairs)))
    translated = [index for index in transcribed if pairs[index].target]
    candidates = translated if 2 * len(translated) >= len(transcribed) else transcribed
    parts, speakers = _drawn(job, candidates), [pairs[index].speaker for index in candidates]
    unheard, note = parts_by_speaker(speakers, held_out, len(parts) // len(held_out), job.settings["seed"])
    notes += [note] if job.settings["part"] == "train" else []
    in_no_part = {index: "" for index, pair in enumerate(pairs) if pair.speaker in unheard}
    by_speaker = {index: unheard[pairs[index].speaker] for index in candidates if index in in_no_part}
    return (in_no_part | by_speaker) or parts


def _at_random(job: Job, dropped: Counter[str], notes: list[str]) -> Iterator[Entry]:
    kind, part, parts = job.settings["kind"], job.settings["part"], dict[int, str]()
    if job.settings["held_out"] and kind == "speech":
        parts = _held_out_clips(job, notes)
    elif job.settings["held_out"]:
        parts = _drawn(job, range(sum(1 for _ in _complete(job, Counter()))))
        parts = _without_repeats(job, parts) if kind == "parallel" else parts
    return (each for index, each in enumerate(_complete(job, dropped)) if parts.get(index, "train") == part)


def _person_part(name: str, seed: int) -> str:
    """Decided by the name in one language alone, so that a person is in the same part in every other."""
    tenth = int.from_bytes(hashlib.sha256(f"{seed} {name.casefold()}".encode()).digest()[:8]) % 10
    return ("dev", "test")[tenth] if tenth < 2 else "train"


def _by_person(job: Job, decided: DecisionLog) -> Iterator[Entry]:
    """Nothing is held out for a part that the corpus has of its own."""
    seen, in_source = set(), job.settings.get("person_in_source", False)
    for source, target, *_ in chain.from_iterable(map(pairs_in, job.inputs)):
        if not (cleaned := clean_pair(source, target, reverse=in_source)):
            decided.add(Decision("not a transliteration" if source and target else "empty", 0, source, target))
        elif decided.add(Decision("duplicate" if cleaned in seen else "", 1, *cleaned)):
            seen.add(cleaned)
            part = _person_part(cleaned[0 if in_source else 1], job.settings["seed"])
            if job.settings["part"] == ("train" if part in job.settings.get("own_parts", []) else part):
                yield Entry(Pair(*cleaned))


def _store(job: Job, entries: Iterable[Entry], reference_count: int = 0) -> int:
    if not (lines := write_entries(entries, reference_count)):
        raise OrchestratorError(
            f"{job.context['name']} has too few usable entries to split: its {job.settings['part']} part is empty."
        )
    return lines


def select(job: Job) -> CorpusResult:
    if not all(facts_of(job, name).aligned for name in job.inputs):
        raise OrchestratorError(
            f"{job.context['name']} has no transcript for each segment, so it can only be a test set."
        )
    dropped, notes = Counter[str](), list[str]()
    lines = _store(job, _at_random(job, dropped, notes), max(len(further_references(name)) for name in job.inputs))
    result: CorpusResult = {"lines": lines, "dropped": dropped if job.settings["part"] == "train" else {}}
    if notes:
        result["notes"] = notes
    if difference := count_difference(job, lines, rounded=True):
        result["warnings"] = result["deviations"] = difference
    return result


@revised("clean_names keeps more names in Greek and other scripts, and those with a hyphen on one side only.")
def select_names(job: Job) -> dict[str, Any]:
    """All three parts clean the whole corpus alike, so only the training set lists the decisions."""
    is_train = job.settings["part"] == "train"
    with create_text(DECISIONS if is_train else os.devnull) as table:
        decided = DecisionLog(table)
        lines = _store(job, _by_person(job, decided))
    return {"lines": lines} | (decided.summary.drops() if is_train else {})


@revised("Clips that are held out are of other speakers, where there are enough of them.")
def select_speech(job: Job) -> CorpusResult:
    """An action of its own, so that a change for speech does not split text again."""
    return select(job)


@revised("A pair that occurs several times is held out once at most.")
def split_sentences(job: Job) -> CorpusResult:
    return select(job)


def select_step(sources: list[Step], kind: str, part: str, **how: Any) -> Step:
    """The step that takes a part of the joined sources. With nothing held out, the train part is all of them."""
    name = " + ".join(dict.fromkeys(source.label for source in sources))
    action = select_speech if kind == "speech" else split_sentences if kind == "parallel" and how else select
    return Step(
        "select",
        f"{name} ({part})" if how else name,
        "prepare",
        select_names if how.get("by_person") else action,
        {"kind": kind, "part": part, "held_out": []} | how,
        {f"corpus{index}": source for index, source in enumerate(sources)},
        {"name": name},
        libraries=("anyascii",) if how.get("by_person") else (),
        disk_bytes=sum(source.disk_bytes for source in sources) if part == "train" and kind != "speech" else 0,
        points_to_inputs=kind == "speech",
    )


def split_steps(sources: list[Step], kind: str, held_out: list[str], seed: int) -> dict[str, Step]:
    """The step for the train part, and for each part that is held out at random."""
    how = {"held_out": held_out, "seed": seed, "at_most": None if kind == "names" else MAX_HELD_OUT}
    return {part: select_step(sources, kind, part, **how) for part in ["train", *held_out]}
