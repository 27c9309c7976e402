"""Cuts a speech corpus into the 16 kHz mono files that ESPnet assumes and never checks."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

import numpy as np

from orchestrator.corpora.corpus import Clip, CorpusResult, Entry, write_clips, write_entries
from orchestrator.corpora.speech.audio import RATE, Recording, as_int16, write_clip
from orchestrator.corpora.speech.segments import Segment, SpeechSet
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.messages import some

MIN_SECONDS = 0.1  # 10 frames; a shorter clip ends ESPnet's whole decode
MAX_OVERSHOOT_SECONDS = 0.5
_MOST_WARNINGS = 20


def _span(segment: Segment, recording: Recording) -> tuple[float, float]:
    start, end = segment.start or 0.0, recording.seconds if segment.end is None else segment.end
    if recording.truncated and end >= recording.seconds:
        raise OrchestratorError(f"{recording.path} is truncated, at {recording.seconds:.2f} s.")
    if end > recording.seconds + MAX_OVERSHOOT_SECONDS:
        raise OrchestratorError(f"ends at {end:g} s, past the end of {recording.path} ({recording.seconds:.2f} s).")
    end = min(end, recording.seconds)
    if end - start < MIN_SECONDS:
        raise OrchestratorError(f"{end - start:.2f} s of {recording.path} is too short to recognize.")
    if any(spot.start <= start + MIN_SECONDS and end - MIN_SECONDS <= spot.end for spot in recording.damaged):
        raise OrchestratorError(f"{recording.path} is damaged from {start:g} to {end:g} s, which is all of the clip.")
    return start, end


def _first_warnings(warnings: list[str], what: str, job: Job) -> list[str]:
    """All of them go to the step's log."""
    for warning in warnings:
        print(warning)
    if len(warnings) <= _MOST_WARNINGS:
        return warnings
    return [*warnings[:_MOST_WARNINGS], f"{len(warnings) - _MOST_WARNINGS:,} more {what}; see {job.folder.log}."]


def store_speech(speech: SpeechSet, job: Job, language: str | None = None) -> CorpusResult:
    """Write the set's clips and text as a corpus in the current folder, and return the step's result.

    A clip that cannot be used keeps its place, without audio. Of several sound tracks, one tagged with the
    spoken language is preferred to the default one.
    """
    clips = [Clip("", 0.0, segment.talk) for segment in speech.segments]
    problems: dict[int, str] = {}
    remarks: set[str] = set()
    by_recording: dict[tuple[Path, int | None], list[int]] = defaultdict(list)
    for index, segment in enumerate(speech.segments):
        by_recording[segment.recording, segment.channel].append(index)

    def cut(source: tuple[Path, int | None]) -> None:
        path, channel = source
        recording, indices = Recording(path, language=language, channel=channel), by_recording[source]
        try:
            samples = np.concatenate([np.empty(0, np.int16), *map(as_int16, recording.blocks())])
        except OrchestratorError as error:
            problems.update(dict.fromkeys(indices, str(error)))
            return
        if recording.track_choice:
            remarks.add(recording.track_choice)
        if recording.damaged:
            remarks.add(recording.damage_warning())
        for index in indices:
            try:
                start, end = _span(speech.segments[index], recording)
            except OrchestratorError as error:
                problems[index] = str(error)
                continue
            file = Path("audio", f"{index // 1000:04}", f"{index:07}.flac")
            file.parent.mkdir(parents=True, exist_ok=True)
            write_clip(file, samples[round(start * RATE) : round(end * RATE)])
            clips[index] = Clip(f"../{job.folder.path.name}/{file}", end - start, clips[index].talk)

    with ThreadPoolExecutor(job.threads) as pool:
        for done, _ in enumerate(pool.map(cut, by_recording), 1):
            if done % max(1, len(by_recording) // 100) == 0:
                job.report(done, len(by_recording))
    named = [f"{speech.segments[index].where}: {problem}" for index, problem in sorted(problems.items())]
    warnings = _first_warnings(named, "clips are unusable", job)
    warnings += _first_warnings(sorted(remarks), "recordings are damaged or have several tracks", job)
    if len(problems) == len(clips):
        raise OrchestratorError(f"There is no usable clip. {some(named, 2)}")
    write_clips(clips)
    return {
        "lines": write_entries(map(Entry, speech.sentences, speech.references or repeat(()))),
        "clips": len(clips),
        "hours": round(sum(clip.seconds for clip in clips) / 3600, 3),
        "aligned": speech.aligned,
        "dropped": {"unusable audio": len(problems)},
        "warnings": warnings,
        "deviations": speech.deviations,
    }
