"""Brings an exported model into a work folder, laid out as its trainings were, so that it serves like them."""

import shutil
from pathlib import Path
from typing import Any

from orchestrator.corpora.fingerprints import Fingerprints, check_unchanged, stamp
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.files import write_json
from orchestrator.systems.exports.model_folder import CARD, MANIFEST, read_model_folder
from orchestrator.systems.kind import Model
from orchestrator.systems.opennmt.vocabulary import VOCABULARY_FILES
from orchestrator.text.tokenizing.codec import ALPHABET

_BESIDE_THE_WEIGHTS = "stats"  # a recognizer's training holds this folder, which an export has at its top


def copy_files(job: Job) -> dict[str, Any]:
    for name, source in job.context["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, name)
    check_unchanged(list(map(Path, job.context["files"].values())), job.context["stamp"])
    if job.settings["alphabet"]:
        write_json(Path(ALPHABET), job.settings["alphabet"])
    return {"files": len(job.context["files"])}


def imported_model(folder: Path, fingerprints: Fingerprints) -> Model:
    manifest, spec = read_model_folder(folder)

    def step(files: dict[str, Path], inputs: dict[str, Step], alphabet: str = "") -> Step:
        paths = list(files.values())
        checksum, size = fingerprints.checksum(paths) if paths else None, sum(path.stat().st_size for path in paths)
        settings = {"files": list(files), "checksum": checksum, "alphabet": alphabet}
        context = {"files": {name: str(path) for name, path in files.items()}, "stamp": stamp(paths)}
        return Step("import", folder.name, "prepare", copy_files, settings, inputs, context, disk_bytes=size)

    def below(top: Path, start: Path) -> dict[str, Path]:
        return {str(path.relative_to(start)): path for path in sorted(top.rglob("*")) if path.is_file()}

    visible = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    text_files = {path.name: path for path in visible if path.is_file() and path.name not in (MANIFEST, CARD)}
    text = step(text_files, {}, manifest.alphabet)
    roles = {path.name: below(path, path) for path in visible if path.is_dir() and path.name != _BESIDE_THE_WEIGHTS}
    roles["model"] = roles.get("model", {}) | below(folder / _BESIDE_THE_WEIGHTS, folder)
    steps = {role: step(files, {"data": text} if role == "model" else {}) for role, files in roles.items()}
    return Model(spec, steps, manifest.known_routes(), text if set(VOCABULARY_FILES) <= set(text_files) else None)
