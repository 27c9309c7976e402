"""Copies a trained system out of its work folder, with all it needs."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import read_json, write_json, write_lines
from orchestrator.scoring.records import RunRecord, TrainingRecord
from orchestrator.scoring.results import read_results
from orchestrator.scoring.table import METRICS
from orchestrator.specs.routes import Route
from orchestrator.systems.exports.model_card import model_card
from orchestrator.systems.exports.model_folder import MANIFEST, Manifest
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.tokenizing.codec import ALPHABET

_TEXT_SUFFIXES = (".json", ".yaml", ".src", ".tgt", ".txt")  # unlisted: version control may change their line ends


def _best_seed(run: RunRecord, system: str) -> TrainingRecord:
    """The training with the best dev score."""
    rows = [row for row in run.rows if (row.system, row.split) == (system, "dev")]
    metric = run.choose_by if any(row.metric == run.choose_by for row in rows) else rows[0].metric if rows else None
    losses = {row.seed: METRICS[row.metric].loss(row.value) for row in rows if row.metric == metric}
    entry = run.systems[system]
    trainings = [training for training in entry.runs if training.seed in losses or entry.complete]
    if not trainings:
        raise OrchestratorError(f"{system} is not trained and scored yet. Finish it: {run.command}")
    return min(trainings, key=lambda training: losses.get(training.seed, 0))


def _write(out: Path, files: dict[str, Path], manifest: Manifest, card: list[str]) -> None:
    if out.exists() and any(out.iterdir()):
        raise OrchestratorError(f"{out} is not empty. Choose another --out, or remove it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        draft = Path(scratch, "model")
        for name, source in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, draft / name)
        write_json(draft / MANIFEST, manifest.model_dump())
        write_lines(draft / "README.md", card)
        draft.replace(out)


def _exportable(run: RunRecord) -> list[str]:
    specs = {name: stored_spec(entry.spec) for name, entry in run.systems.items() if entry.spec}
    return [name for name, spec in specs.items() if kind_of(spec).has_weights(spec)]


def export(workdir: Path, name: str, system: str, out: Path, int8: bool = False) -> None:
    """Write a system of the run `name` to `out`, a new or empty folder."""
    store = Store(workdir)
    run = read_results(store.results / store.run(name).path.name / "results.json").record
    if system in run.undecided:
        raise OrchestratorError(f"{system} is not trained and scored yet. Finish it: {run.command}")
    if system not in (exportable := _exportable(run)):
        raise OrchestratorError(f"{name} has no trained model '{system}' to export. {suggest(system, exportable)}")
    entry, training = run.systems[system], _best_seed(run, system)
    values: dict[str, Any] = dict(entry.spec or {})
    if training.length_penalty is not None:
        values["decoding"] = values["decoding"] | {"length_penalty": training.length_penalty}
    spec = stored_spec(values)
    kind = kind_of(spec)
    if obstacle := kind.export_obstacle(spec):
        raise OrchestratorError(f"{system} cannot be exported: {obstacle}")
    spec = kind.for_export(spec)
    if int8 and kind.engine(spec) != "ctranslate2":
        raise OrchestratorError(f"--int8 is for single Transformers, which run in CTranslate2. {system} does not.")
    roles = {role: store.step(key).path for role, key in training.steps.items() if role != "penalty"}
    if not all(store.step(key).is_done() for role, key in training.steps.items() if role in roles):
        raise OrchestratorError(f"The model of {system} is no longer in {store.root}. Train it again: {run.command}")
    files, is_names = kind.exported_files(spec, roles), run.task == "translit"
    manifest = Manifest(
        task=Route(*entry.routes[0], "names" if is_names else entry.takes).purpose.name,
        engine=kind.engine(spec),
        spec=spec.model_dump(mode="json"),
        files={name: path.stat().st_size for name, path in files.items() if path.suffix not in _TEXT_SUFFIXES},
        routes=entry.routes,
        languages=[tag or entry.language or "" for *_, tag in entry.routes] if is_names else [],
        alphabet=read_json(roles["model"] / "data" / ALPHABET) or "",
        compute_type="int8" if int8 else kind.compute_type,
    )
    _write(out.absolute(), files, manifest, list(model_card(run, system, training, manifest)))
