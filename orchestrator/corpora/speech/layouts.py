"""Where a speech corpus's words and segments are: a table, ELAN or Praat, Kaldi, TED-LIUM, LibriSpeech or IWSLT."""

import glob
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.formats import markup, parallel
from orchestrator.corpora.formats.tables import TABLE_SUFFIXES
from orchestrator.corpora.speech.annotations import annotated_files, is_annotated
from orchestrator.corpora.speech.clip_tables import read_table
from orchestrator.corpora.speech.segments import Segment, SpeechSet, audio_path, seconds
from orchestrator.corpora.speech.tiers import read_speech
from orchestrator.errors import OrchestratorError
from orchestrator.specs.yaml_files import parse_yaml
from orchestrator.text.direction import DEFAULT_DIRECTION, Direction
from orchestrator.text.lines import clean, raw_lines, read_lines
from orchestrator.text.packed import PACKED_SUFFIXES

ANNOTATIONS, SPEAKER_LIST = "annotations", "utt2spk"
_STM_LINE = "talk channel speaker start end <labels> words"
_STM_NOISE = re.compile(r"<[^> ]*>|\{[^} ]*\}|\(\d+\)")
_CHANNELS = {"": None, "A": 0, "B": 1} | {str(number): number for number in range(64)}


def _span(start: str, end: str, where: str) -> tuple[float | None, float | None, str]:
    return seconds(start, where), seconds(end, where), where


def _fields(path: Path, count: int, layout: str) -> Iterator[tuple[str, list[str]]]:
    """Lines split at spaces into count fields, of which the last may be empty."""
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split(" ", count - 1)
        if line and not line.startswith(";;"):
            if len(fields) < count - 1:
                raise OrchestratorError(f"{path}, line {number}: expected '{layout}'.")
            yield f"{path}, line {number}", [*fields, ""][:count]


def _by_id(path: Path, count: int, layout: str) -> dict[str, tuple[str, list[str]]]:
    entries: dict[str, tuple[str, list[str]]] = {}
    for where, (name, *rest) in _fields(path, count, layout):
        if name in entries:
            raise OrchestratorError(f"{where}: the id '{name}' is used twice.")
        entries[name] = where, rest
    return entries


def _kaldi(files: list[Path], direction: Direction) -> SpeechSet:
    folder, found = files[0].parent, SpeechSet()
    recordings = _by_id(folder / "wav.scp", 2, "id path")
    for where, (name,) in recordings.values():
        if name.endswith("|") or name.startswith("|"):
            raise OrchestratorError(f"{where}: this is a command, and commands are never run. Give the file's path.")
    spans = {name: (where, [name, "", "", ""]) for name, (where, _) in recordings.items()}
    if (folder / "segments").exists():
        spans = _by_id(folder / "segments", 5, "id recording start end [channel]")
    listed = _by_id(folder / SPEAKER_LIST, 2, "id speaker") if (folder / SPEAKER_LIST).exists() else {}
    # Where the speakers are unknown, Kaldi has each utterance for its own.
    speakers = {name: speaker for name, (_, (speaker,)) in listed.items() if speaker != name}
    for name, (where, (words,)) in _by_id(folder / "text", 2, "id words").items():
        if name not in spans or spans[name][1][0] not in recordings:
            raise OrchestratorError(f"{where}: '{name}' has no recording in wav.scp or segments.")
        span_place, (recording, start, end, channel) = spans[name]
        if channel not in _CHANNELS:
            raise OrchestratorError(f"{span_place}: '{channel}' is not a channel. Count channels from 0.")
        # Kaldi's relative paths start at the recipe's folder, somewhere above.
        path = audio_path(recordings[recording][1][0], [folder, *folder.absolute().parents])
        end = "" if re.fullmatch(r"-1(\.0*)?", end) else end
        found.add(Segment(path, *_span(start, end, span_place), "", _CHANNELS[channel], speakers.get(name, "")), words)
    return found


def _tedlium(files: list[Path], direction: Direction) -> SpeechSet:
    found = SpeechSet()
    if direction == DEFAULT_DIRECTION and any(re.search("release.?3", part) for part in files[0].parts):
        found.deviations.append("TED-LIUM release 3 stands in for the thesis' release 2.")
    for path in files:
        recording = path.parent.parent / "sph" / f"{path.stem}.sph"
        for where, (talk, _, speaker, start, end, words) in _fields(path, 6, _STM_LINE):
            if "ignore_time_segment_in_scoring" not in words:
                text = clean(_STM_NOISE.sub("", words)).replace(" '", "'")
                found.add(Segment(recording, *_span(start, end, where), talk, speaker=speaker), text)
    return found


def _librispeech(files: list[Path], direction: Direction) -> SpeechSet:
    found = SpeechSet()
    if direction == DEFAULT_DIRECTION:
        found.deviations.append("LibriSpeech stands in for the thesis' TED-LIUM 2.")
    for path in files:
        for where, (name, words) in _fields(path, 2, "id words"):
            segment = Segment(path.parent / f"{name}.flac", None, None, where, speaker=name.split("-")[0])
            found.add(segment, words.lower())
    return found


def _iwslt(files: list[Path], direction: Direction) -> SpeechSet:
    """The organisers' segments are not the reference's sentences; they meet only in their talks."""
    listing, order, *sides = files
    found = SpeechSet(aligned=False)
    if len(sides) == 1:
        found.sentences = [Pair(text, "", talk) for talk, text in markup.segments(sides[0])]
    else:
        entries = list(parallel.read_entries(sides, direction, False, []))
        found.sentences, found.references = [each.pair for each in entries], [each.references for each in entries]
    talks = list(dict.fromkeys(sentence.talk for sentence in found.sentences))
    recordings = [Path(name).name.removesuffix(".wav") for name in read_lines(order) if name]
    if len(recordings) != len(talks):
        raise OrchestratorError(f"{order} lists {len(recordings)} recordings, but {sides[0]} has {len(talks)} talks.")
    named = [re.split(r"\D", name)[-1] for name in recordings]
    talk_of = dict(zip(recordings, named if sorted(named) == sorted(talks) else talks, strict=True))
    try:
        for number, item in enumerate(parse_yaml("\n".join(raw_lines(listing)), str(listing)), 1):
            name, start = Path(item["wav"]).name.removesuffix(".wav"), float(item["offset"])
            recording, end = listing.parent / "wavs" / f"{name}.wav", start + float(item["duration"])
            found.segments.append(Segment(recording, start, end, f"{listing}, item {number}", talk_of[name]))
    except (KeyError, TypeError, ValueError) as error:
        raise OrchestratorError(
            f"{listing}: each item needs offset, duration and a wav that {order.name} lists ({error})."
        ) from None
    found.segments.sort(key=lambda segment: (talks.index(segment.talk), segment.start))
    return found


READERS = {"table": read_table, "kaldi": _kaldi, "tedlium": _tedlium, "librispeech": _librispeech, "iwslt": _iwslt}


def part_paths(path: Path, part: str, direction: Direction) -> list[Path]:
    """Where a corpus's top folder keeps its train, dev or test part."""
    if not path.is_dir():
        return []
    patterns = [part, f"legacy/{part}", f"{part}.[tc]sv", "train-*" if part == "train" else f"{part}-clean"]
    stems = [part, f"{part}.{glob.escape(direction.source)}"]
    patterns += [
        stem + suffix + packed
        for stem in stems
        for suffix in (*TABLE_SUFFIXES, ".eaf", ".TextGrid")
        for packed in ("", *PACKED_SUFFIXES)
    ]
    return next((found for pattern in patterns if (found := sorted(path.glob(pattern)))), [])


def _iwslt_sides(folder: Path, direction: Direction) -> list[Path]:
    """The transcripts' file and, if there are any in the direction's target, the translations'."""
    by_code = {file.suffixes[-2][1:]: file for file in sorted(folder.glob("[!.]*.*.xml"), reverse=True)}
    if direction.source not in by_code:
        raise OrchestratorError(
            f"{folder} has no transcripts *.{direction.source}.xml. The languages found are: "
            f"{', '.join(sorted(by_code)) or 'none'}."
        )
    source = by_code[direction.source]
    return parallel.find_files(source, direction, "test") if direction.target in by_code else [source]


def find_files(path: Path, part: str, direction: Direction) -> tuple[str, list[Path]]:
    """The layout's name, and the files that hold its text."""
    paths = part_paths(path, part, direction) or [path]
    first = paths[0]
    if first.is_file() and not is_annotated(first):
        return "table", [first]
    if (first / "wav.scp").is_file():
        return "kaldi", [first / "wav.scp", first / "text", *first.glob("segments")]
    if (first / "test-db.yaml").is_file():
        return "iwslt", [first / "test-db.yaml", first / "FILE_ORDER", *_iwslt_sides(first, direction)]
    for layout, pattern in (("tedlium", "stm/[!.]*.stm"), ("librispeech", "*/*/[!.]*.trans.txt")):
        if files := sorted(file for folder in paths for file in folder.glob(pattern)):
            return layout, files
    if files := annotated_files(first):
        return ANNOTATIONS, files
    raise OrchestratorError(
        f"{path}: no speech found. Expected a table (audio, start, end, {', '.join(direction)}), a folder with "
        f"{part}.tsv, ELAN or Praat files, a Kaldi data folder, or TED-LIUM's, LibriSpeech's or IWSLT's own layout."
    )


def read_set(layout: str, files: list[Path], direction: Direction, tiers: Mapping[str, str] | None = None) -> SpeechSet:
    """The segments and their words. The translations are empty where the corpus lacks the direction's target."""
    found = read_speech(files, direction, tiers or {}) if layout == ANNOTATIONS else READERS[layout](files, direction)
    for segment in {segment.recording: segment for segment in reversed(found.segments)}.values():
        if not segment.recording.is_file():
            raise OrchestratorError(f"{segment.where}: there is no audio file {segment.recording}.")
    return found


def lm_files(path: Path) -> list[Path]:
    """TED-LIUM's text for language models."""
    return sorted(path.glob("LM/[!.]*.en*")) if path.is_dir() else []
