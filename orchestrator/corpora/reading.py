"""The step that turns any supported layout into ours."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from orchestrator.corpora import names, parallel, speech
from orchestrator.corpora.corpus import Pair, pairs_in, write_pairs
from orchestrator.corpora.fingerprints import check_unchanged
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.text.lines import read_lines


def locate(kind: str, path: Path, part: str, language: str | None) -> tuple[str, list[Path]]:
    """The layout's name and its text files, without reading them."""
    if kind == "parallel":
        return kind, parallel.find_files(path)
    if not path.exists():
        raise OrchestratorError(f"{path}: no such file or folder.")
    if kind == "names":
        assert language
        return kind, names.find_files(path, language, part)
    if kind == "speech":
        return speech.find_files(path, part)
    files = [path] if path.is_file() else speech.lm_files(path)
    if not files:
        raise OrchestratorError(f"{path}: expected a text file, or TED-LIUM's top folder with LM/ in it.")
    return kind, files


def _unpacked_path(pattern: str) -> Path:
    folder = Path("corpus/files").resolve()
    return min(folder.glob(pattern), default=folder / pattern) if "*" in pattern else folder / pattern


def _text_pairs(kind: str, files: list[Path], language: str) -> Iterator[Pair]:
    if kind == "names":
        return iter(names.read_pairs(files[0], language))
    if kind == "parallel":
        return parallel.read_pairs(files)
    lines = chain.from_iterable(map(read_lines, files))
    return (Pair(line.removesuffix("</s>").removeprefix("<s>").strip()) for line in lines)


def count_difference(job: Job, lines: int, rounded: bool = False) -> dict[str, list[str]]:
    """What to add to a step's result if its corpus is not of the published size."""
    published = job.context.get("published_count")
    if not published or published == (float(f"{lines:.2g}") if rounded else lines):
        return {}
    difference = f"{job.label} has {lines:,} entries; the published count is {published:,}."
    return {"deviations": [difference], "warnings": [difference]}


def read(job: Job) -> dict[str, Any]:
    kind, language = job.settings["kind"], job.settings["language"]
    path = _unpacked_path(job.settings["path"]) if "corpus" in job.inputs else Path(job.context["path"])
    layout, files = locate(kind, path, job.context["part"], language)
    result: dict[str, Any]
    if kind == "speech":
        from orchestrator.corpora.clips import store_speech

        found = speech.read_set(layout, files)
        result, files = store_speech(found, job), files + found.recordings()
    else:
        result = {"lines": write_pairs(_text_pairs(kind, files, language)), "warnings": [], "deviations": []}
    check_unchanged(files, job.context.get("stamp"))
    if not any(pair.source for pair in pairs_in(".")):
        raise OrchestratorError(f"{files[0]}: holds no text" + (f" for '{language}'." if language else "."))
    if kind in ("parallel", "speech") and parallel.looks_swapped(list(islice(pairs_in("."), 1000))):
        result["warnings"].append(f"{files[0]}: source and target look swapped. English must come first.")
    for key, messages in count_difference(job, result["lines"]).items():
        result[key] = result[key] + messages
    return result
