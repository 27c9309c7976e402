"""Back-translation and distillation: a system translates text, and the pairs become another's training data."""

import math
import os
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NotRequired, TypedDict

from orchestrator.corpora.corpus import SOURCE, TALKS, TARGET, Pair, further_references
from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.files import read_json, stored_lines, write_json
from orchestrator.scoring.output_checks import loops
from orchestrator.specs.own_data import TrainingItem
from orchestrator.specs.routes import Route
from orchestrator.systems.decoding import (
    SOUND_SEARCH,
    WHOLE_BEAM,
    RouteTranslators,
    decoding_step,
    with_search,
)
from orchestrator.systems.kind import Model
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.lines import batched
from orchestrator.text.normalize import normalizer
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Oddities

SHARD_BYTES = 20e6  # about 200,000 sentences
MAX_SHARDS = 200
# Progress is saved after each chunk. Samples follow from a chunk's lines, so its size is the same on any device.
CHUNK_LINES = 5000
_SAVED = Path("saved.json")
_FILES = (SOURCE, TARGET, TALKS)


class Generated(TypedDict):
    lines: int
    dropped: dict[str, int]
    warnings: NotRequired[list[str]]


class _Saved(Generated):
    read: int  # lines of the shard
    sizes: list[int]  # of the files at that point


def synthetic_steps(
    name: str, item: TrainingItem, model: Model, route: Route, text: Step, is_backward: bool, held: list[Step]
) -> list[Step]:
    """One step for each shard of the text. No line of the `held` sets gets into their pairs."""
    search: dict[str, float] = {"beam_size": item.beam_size} if item.beam_size else {}
    if item.sampling:
        search = {"sampling_top_k": item.top_k, "temperature": item.temperature}
    count = item.shards or max(1, min(MAX_SHARDS, math.ceil(text.disk_bytes / SHARD_BYTES)))
    inputs = {"text": text} | {f"held{number}": corpus for number, corpus in enumerate(held, 1)}
    return [
        decoding_step(
            "synthesize",
            f"{name} {text.label}" + (f" {shard + 1}/{count}" if count > 1 else ""),
            synthesize,
            model,
            inputs,
            {"route": route.stored, "backward": is_backward, "search": search, "shard": shard, "shards": count},
            libraries=("nltk",),
            resumes=True,
            disk_bytes=2 * text.disk_bytes / count,
            cost=text.disk_bytes / count,
        )
        for shard in range(count)
    ]


def _held_out_test(job: Job, route: Route) -> Callable[[str], bool]:
    """Whether a line, in either language, is in a dev or test set, whatever its case and punctuation."""
    plain = normalizer(route.source, "thesis")
    folders = [Path(name) for name in job.inputs if name.startswith("held")]
    files = [file for folder in folders for file in (folder / SOURCE, folder / TARGET, *further_references(folder))]
    held = {plain(line) for file in files for line in stored_lines(file)} - {""}
    return lambda line: plain(line) in held


def _pairs(
    translator: LineTranslator, lines: list[str], is_held: Callable[[str], bool], dropped: Counter[str]
) -> list[Pair]:
    usable = []
    for line in lines:
        if reason := "empty line" if not line else "in dev or test" if is_held(line) else None:
            dropped[reason] += 1
        else:
            usable.append(line)
    oddities, pairs = Oddities(), []
    translations = translator.translate(list(enumerate(usable)), oddities)
    at_limit, (source, target) = set(oddities.cut_outputs), translator.codec.direction
    for number, (line, (best, *_)) in enumerate(zip(usable, translations, strict=True)):
        if number in oddities.faults:
            dropped[oddities.faults[number]] += 1
        elif not best.text:
            dropped["empty output"] += 1
        elif loops(best.text, target) and not loops(line, source):
            dropped["looping output"] += 1
        elif number in at_limit:
            dropped["output at the length limit"] += 1
        elif is_held(best.text):
            dropped["in dev or test"] += 1
        else:
            pairs.append(Pair(line, best.text))
    return pairs


def _resumable() -> _Saved:
    saved: _Saved | None = read_json(_SAVED)
    if saved and all(
        Path(name).exists() and Path(name).stat().st_size >= size
        for name, size in zip(_FILES, saved["sizes"], strict=True)
    ):
        return saved
    return _Saved(lines=0, dropped={}, read=0, sizes=[0] * len(_FILES))


@revised(WHOLE_BEAM, SOUND_SEARCH)
def synthesize(job: Job) -> Generated:
    route, shard, shards = Route(*job.settings["route"]), job.settings["shard"], job.settings["shards"]
    translator = with_search(RouteTranslators(job).along(route), **job.settings["search"])
    saved, is_held = _resumable(), _held_out_test(job, route)
    total, dropped = len(range(shard, job.result_of("text")["lines"], shards)), Counter(saved["dropped"])
    lines = islice(stored_lines(Path("text", SOURCE)), shard + saved["read"] * shards, None, shards)
    with ExitStack() as stack:
        files = [stack.enter_context(open(name, "ab")) for name in _FILES]
        for file, size in zip(files, saved["sizes"], strict=True):
            file.truncate(size)  # what a kill left of an unfinished chunk
        for chunk in batched(lines, CHUNK_LINES):
            pairs = _pairs(translator, chunk, is_held, dropped)
            if job.settings["backward"]:
                pairs = [Pair(pair.target, pair.source) for pair in pairs]
            for side, file in enumerate(files):
                file.write("".join(f"{pair[side]}\n" for pair in pairs).encode())
                file.flush()
                os.fsync(file.fileno())
            sizes = [os.fstat(file.fileno()).st_size for file in files]
            saved = _Saved(
                lines=saved["lines"] + len(pairs), dropped=dropped, read=saved["read"] + len(chunk), sizes=sizes
            )
            write_json(_SAVED, saved)
            write_json(job.folder.progress_file, {"done": saved["read"], "total": total, "saved": saved["read"]})
    result, spec = Generated(lines=saved["lines"], dropped=dropped), stored_spec(job.settings["spec"])
    if dropped and kind_of(spec).recipient(spec):
        counts = ", ".join(f"{count:,} ({reason})" for reason, count in dropped.items())
        result["warnings"] = [f"of {total:,} lines, these are kept out of the training data: {counts}"]
    return result
