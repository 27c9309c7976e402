"""The step that turns any supported layout into ours."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from orchestrator.corpora.corpus import CorpusResult, Entry, Pair, pairs_in, write_entries
from orchestrator.corpora.fingerprints import check_unchanged
from orchestrator.corpora.formats import columns, names, parallel
from orchestrator.corpora.formats.tables import WORKBOOKS, has_own_structure, open_table
from orchestrator.corpora.request import Request, direction_in
from orchestrator.corpora.speech import layouts
from orchestrator.corpora.speech.annotations import annotated_files, is_annotated
from orchestrator.corpora.speech.tiers import utterances_of
from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import read_lines
from orchestrator.text.packed import plain_suffix

_WORDS_TO_BE_SURE = 500  # that the sides are swapped


def _annotated(path: Path, request: Request) -> list[Path]:
    """ELAN and Praat files also serve as parallel text, unless their folder holds the text in another layout."""
    if path.is_dir():
        with suppress(OrchestratorError):
            parallel.find_files(path, request.direction, request.part)
            return []
    return annotated_files((layouts.part_paths(path, request.part, request.direction) or [path])[0])


def locate(path: Path, request: Request) -> tuple[str, list[Path]]:
    """The layout's name and its text files, without reading them."""
    kind, part, direction, language, _ = request
    if kind == "parallel" and (files := _annotated(path, request)):
        return layouts.ANNOTATIONS, files
    if kind == "parallel":
        return kind, parallel.find_files(path, direction, part)
    if not path.exists():
        raise OrchestratorError(f"{path}: no such file or folder.")
    if kind == "names":
        assert language
        return kind, names.find_files(path, language, part, request.fixed_language())
    if kind == "speech":
        return layouts.find_files(path, part, direction)
    files = [path] if path.is_file() else layouts.lm_files(path)
    if not files:
        raise OrchestratorError(f"{path}: expected a text file, or TED-LIUM's top folder with LM/ in it.")
    return kind, files


def _column(path: Path, code: str, warnings: list[str]) -> Iterator[str]:
    """A table's text in one language."""
    table = open_table(path, lambda header: bool(columns.source_cells(header, code)), [code])
    if (index := table.column(*columns.source_cells(table.header, code))) is None:
        raise OrchestratorError(f"{path} has no column '{code}' or 'text'. Add a header that names one.")
    warnings += table.unused_warnings([index])
    return (row[index] for _, row in table.rows("", [index]))


def _tier_pairs(files: list[Path], request: Request, job: Job, warnings: list[str]) -> Iterator[Pair]:
    backward = request.is_backward
    written = request.direction.reversed() if backward else request.direction
    for _, utterances in utterances_of(files, written, job.settings.get("tiers", {}), warnings):
        yield from (each.pair.reversed() if backward else each.pair for each in utterances)


def _text_entries(files: list[Path], request: Request, job: Job, warnings: list[str]) -> Iterator[Entry]:
    if is_annotated(files[0]):
        return map(Entry, _tier_pairs(files, request, job, warnings))
    if request.kind == "parallel":
        return parallel.read_entries(files, request.direction, request.is_backward, warnings)
    if request.language:
        pairs = names.read_pairs(files[0], request.language, request.fixed_language(), warnings)
        return (Entry(pair if request.direction.source == request.language else pair.reversed()) for pair in pairs)
    if has_own_structure(files[0]):
        return (Entry(Pair(text)) for text in _column(files[0], request.direction.source, warnings))
    lines = chain.from_iterable(map(read_lines, files))
    return (Entry(Pair(line.removesuffix("</s>").removeprefix("<s>").strip())) for line in lines)


def count_difference(job: Job, lines: int, rounded: bool = False) -> list[str]:
    """A sentence if the corpus is not of the published size."""
    published = job.context.get("published_count")
    if not published or published == (float(f"{lines:.2g}") if rounded else lines):
        return []
    return [f"{job.label} has {lines:,} entries; the published count is {published:,}."]


def _located(job: Job) -> tuple[Request, str, list[Path]]:
    kind, language = job.settings["kind"], job.settings["language"]
    request = Request(kind, job.context["part"], direction_in(job.settings), language, job.context["backward"])
    if "corpus" not in job.inputs:
        return request, *locate(Path(job.context["path"]), request)
    folder, pattern = Path("corpus/files").resolve(), job.settings["path"]
    return request, *locate(min(folder.glob(pattern) if "*" in pattern else [], default=folder / pattern), request)


def _checked(job: Job, request: Request, files: list[Path], result: CorpusResult) -> CorpusResult:
    check_unchanged(files, job.context.get("stamp"))
    source, target = request.direction
    if not any(pair.source or (request.kind == "speech" and pair.target) for pair in pairs_in(".")):
        raise OrchestratorError(f"{files[0]}: holds no text" + ("." if request.kind == "text" else f" for '{source}'."))
    if request.kind in ("parallel", "names") and not any(pair.target for pair in pairs_in(".")):
        raise OrchestratorError(f"{files[min(1, len(files) - 1)]}: holds no text for '{target}'.")
    sample = list(islice(pairs_in("."), 1000))
    if request.kind in ("parallel", "speech") and parallel.looks_swapped(sample, request.direction):
        swapped = (
            f"{files[0]}: source and target look swapped. The source must be '{source}', and the target '{target}'."
        )
        if sum(len(pair.source.split()) for pair in sample) >= _WORDS_TO_BE_SURE:
            raise OrchestratorError(f"{swapped} Swap the files or columns, or name the columns in a header.")
        result["warnings"].append(swapped)
    difference = count_difference(job, result["lines"])
    result["warnings"] += difference
    result["deviations"] += difference
    return result


def read(job: Job) -> CorpusResult:
    """Leave a corpus of text in the step's folder, oriented in the step's direction."""
    request, _, files = _located(job)
    warnings: list[str] = []
    lines = write_entries(_text_entries(files, request, job, warnings))
    return _checked(job, request, files, {"lines": lines, "warnings": warnings, "deviations": []})


@revised(
    "A table's header is recognized in more spellings, so it is no longer read as a pair.",
    "Entries in en, en-US and the like are all read, a line break's code parts words, NaN is empty, "
    "and a workbook's numbers are read as they are shown.",
)
def read_table(job: Job) -> CorpusResult:
    """An action of its own, so that a change for tables does not read large plain corpora again."""
    return read(job)


@revised(
    "A speech table's times are recognized under more names, such as start_time and end_time.",
    "Clips are cut by the recording's own clock (late starts, gaps, changes of rate) and from its default sound "
    "track, a damaged spot no longer ends a recording, and a quiet channel stays in the mix.",
    "Clips keep their speakers, and a time that is typed into a workbook as 0:02 is two seconds.",
)
def read_speech(job: Job) -> CorpusResult:
    """Leave a corpus of speech in the step's folder: its clips, their transcripts and their translations."""
    from orchestrator.corpora.speech.clips import store_speech

    request, layout, files = _located(job)
    found = layouts.read_set(layout, files, request.direction, job.settings.get("tiers"))
    result = store_speech(found, job, request.direction.source)
    result["warnings"] = found.warnings + result["warnings"]
    return _checked(job, request, files + found.recordings(), result)


def read_step(
    request: Request,
    file: Path,
    label: str,
    settings: dict[str, Any],
    inputs: dict[str, Step],
    context: dict[str, Any],
    size: float,
    is_table: bool,
) -> Step:
    """The step that reads a corpus of about `size` bytes, whose first file this is."""
    settings = settings | {"kind": request.kind, "language": request.language}
    if request.kind != "text" or has_own_structure(file):  # plain text is read alike in any language
        settings |= request.direction_setting()
    # It is also a setting, except for two files, which are read alike for a recipe of either direction.
    context = context | {"backward": request.is_backward}
    action: Callable[[Job], CorpusResult] = read
    libraries: tuple[str, ...] = ()
    if request.kind == "speech":
        action, libraries = read_speech, ("av", "soundfile")
    elif is_table:
        action, libraries = read_table, ("openpyxl",) if plain_suffix(file) in WORKBOOKS else ()
    return Step(
        "read", label, "prepare", action, settings, inputs, context, libraries=libraries, disk_bytes=size, cost=size
    )
