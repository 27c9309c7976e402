"""The step that turns any supported layout into ours."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from orchestrator.corpora import names, parallel, speech
from orchestrator.corpora.corpus import CorpusResult, Entry, Pair, pairs_in, write_entries, write_references
from orchestrator.corpora.fingerprints import check_unchanged
from orchestrator.corpora.request import Request, direction_in
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import read_lines


def locate(path: Path, request: Request) -> tuple[str, list[Path]]:
    """The layout's name and its text files, without reading them."""
    kind, part, language, direction = request
    if kind == "parallel":
        return kind, parallel.find_files(path, direction, part)
    if not path.exists():
        raise OrchestratorError(f"{path}: no such file or folder.")
    if kind == "names":
        assert language
        return kind, names.find_files(path, language, part, request.fixed_language())
    if kind == "speech":
        return speech.find_files(path, part, direction)
    files = [path] if path.is_file() else speech.lm_files(path)
    if not files:
        raise OrchestratorError(f"{path}: expected a text file, or TED-LIUM's top folder with LM/ in it.")
    return kind, files


def _unpacked_path(pattern: str) -> Path:
    folder = Path("corpus/files").resolve()
    return min(folder.glob(pattern), default=folder / pattern) if "*" in pattern else folder / pattern


def _text_entries(files: list[Path], request: Request, backward: bool, warnings: list[str]) -> Iterator[Entry]:
    if request.kind == "parallel":
        return parallel.read_entries(files, request.direction, backward, warnings)
    if request.language:
        pairs = names.read_pairs(files[0], request.language, request.fixed_language(), warnings)
        return (Entry(pair if request.direction.source == request.language else pair.reversed()) for pair in pairs)
    lines = chain.from_iterable(map(read_lines, files))
    return (Entry(Pair(line.removesuffix("</s>").removeprefix("<s>").strip())) for line in lines)


def note_count_difference(job: Job, result: CorpusResult, rounded: bool = False) -> None:
    """Add a warning and a deviation to the result if its corpus is not of the published size."""
    published, lines = job.context.get("published_count"), result["lines"]
    if published and published != (float(f"{lines:.2g}") if rounded else lines):
        difference = f"{job.label} has {lines:,} entries; the published count is {published:,}."
        result["warnings"] = [*result.get("warnings", []), difference]
        result["deviations"] = [*result.get("deviations", []), difference]


def read(job: Job) -> CorpusResult:
    """Leave the corpus in the step's folder, oriented in the step's direction."""
    request = Request(job.settings["kind"], job.context["part"], job.settings["language"], direction_in(job.settings))
    kind, _, language, direction = request
    path = _unpacked_path(job.settings["path"]) if "corpus" in job.inputs else Path(job.context["path"])
    layout, files = locate(path, request)
    result: CorpusResult
    if kind == "speech":
        from orchestrator.corpora.clips import store_speech

        found = speech.read_set(layout, files, direction)
        result, files = CorpusResult(**store_speech(found, job)), files + found.recordings()
        write_references(map(Entry, found.sentences, found.references))
        result["warnings"] = found.warnings + result["warnings"]
    else:
        warnings: list[str] = []
        lines = write_entries(_text_entries(files, request, job.settings.get("backward", False), warnings))
        result = {"lines": lines, "warnings": warnings, "deviations": []}
    check_unchanged(files, job.context.get("stamp"))
    if not any(pair.source for pair in pairs_in(".")):
        raise OrchestratorError(f"{files[0]}: holds no text" + (f" for '{language}'." if language else "."))
    if kind in ("parallel", "speech") and parallel.looks_swapped(list(islice(pairs_in("."), 1000)), direction):
        result["warnings"].append(
            f"{files[0]}: source and target look swapped. The source must be '{direction.source}', "
            f"and the target '{direction.target}'."
        )
    note_count_difference(job, result)
    return result


def read_step(
    label: str, settings: dict[str, Any], inputs: dict[str, Step], context: dict[str, Any], size: float
) -> Step:
    return Step("read", label, "prepare", read, settings, inputs, context, disk_bytes=size, cost=size)
