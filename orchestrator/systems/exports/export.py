"""Copies a trained system out of its work folder, with all it needs."""

import shutil
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import read_json, stored_lines, write_json, write_lines
from orchestrator.inference.spelling import Calibration, Speller
from orchestrator.local_paths import without_local_paths
from orchestrator.scoring.records import GOLD, SEPARATE, RunRecord
from orchestrator.scoring.results import Results, read_results
from orchestrator.specs.routes import Route
from orchestrator.systems.exports.loading import open_export
from orchestrator.systems.exports.model_card import best_seed, cascade_card, directions_of, index_card, model_card
from orchestrator.systems.exports.model_folder import CARD, CASCADE, CASCADE_PARTS, FORMAT, MANIFEST, Index, Manifest
from orchestrator.systems.hub.training import ANCESTOR
from orchestrator.systems.table import kind_of, stored_spec
from orchestrator.text.tokenizing.codec import ALPHABET

_TEXT_SUFFIXES = (".json", ".yaml", ".src", ".tgt", ".txt")  # unlisted: version control may change their line ends
_CALIBRATING_NAMES = 1000  # of each language


def _exportable(run: RunRecord) -> list[str]:
    specs = {name: stored_spec(entry.spec) for name, entry in run.systems.items() if entry.spec}
    models = [name for name, spec in specs.items() if kind_of(spec).has_weights(spec)]
    return models + [name for name, each in run.systems.items() if each.kind == SEPARATE and {*each.parts} <= {*models}]


def _copy(files: dict[str, Path], out: Path) -> None:
    for name, source in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        if source.name == ANCESTOR:  # it may name a folder
            write_json(out / name, without_local_paths(read_json(source)))
        else:
            shutil.copyfile(source, out / name)


def _calibration(results: Results, system: str, manifest: Manifest, folder: Path) -> dict[str, Any]:
    """A transliterator's confidence is fitted on the run's dev names, with the model as it is exported."""
    along, fitted = open_export(folder), {}
    dev = {row.system: (row.sources, row.references) for row in results.rows if row.split == "dev" and row.sources}
    for code, route in zip(manifest.languages, manifest.known_routes(), strict=True):
        if files := dev.get(f"{code}/{system}") or dev.get(system):
            names, spellings = (list(islice(stored_lines(file), _CALIBRATING_NAMES)) for file in files)
            fitted[code] = Speller(along(route), Calibration()).calibrated(names, spellings).model_dump()
    return fitted


def _write_model(store: Store, results: Results, system: str, int8: bool, out: Path) -> None:
    run = results.record
    entry, training = run.systems[system], best_seed(run, system)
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
    routes = sorted(entry.routes, key=lambda route: route[:2] != entry.direction)
    manifest = Manifest(
        task=Route(*routes[0], "names" if is_names else entry.takes).purpose.name,
        engine=kind.engine(spec),
        spec=spec.model_dump(mode="json"),
        files={name: path.stat().st_size for name, path in files.items() if path.suffix not in _TEXT_SUFFIXES},
        routes=routes,
        languages=[tag or entry.language or "" for *_, tag in routes] if is_names else [],
        alphabet=read_json(roles["model"] / "data" / ALPHABET) or "",
        compute_type="int8" if int8 else kind.compute_type,
        directions=[(*run.systems[each].direction, "") for each in directions_of(run, system) if not is_names],
    )
    stored = manifest.model_dump(exclude={"calibration"} if manifest.directions else {"calibration", "directions"})
    _copy(files, out)
    write_json(out / MANIFEST, stored)
    if is_names:
        write_json(out / MANIFEST, stored | {"calibration": _calibration(results, system, manifest, out)})
    write_lines(out / CARD, model_card(run, system, training, manifest))


def _write_each_direction(store: Store, results: Results, system: str, int8: bool, out: Path) -> None:
    """Each in a subfolder. Directions that have chosen the same model share one."""
    run, subfolders, index = results.record, dict[str, str](), Index()
    for part in run.systems[system].parts:
        entry = run.systems[part]
        subfolder = subfolders.setdefault(repr((best_seed(run, part).steps, entry.spec)), entry.language or "")
        if subfolder == entry.language:
            _write_model(store, results, part, int8, out / subfolder)
        index.directions.append((*entry.direction, subfolder))
    write_json(out / MANIFEST, index.model_dump())
    write_lines(out / CARD, index_card(run, system, index))


def _winner(run: RunRecord, system: str) -> str:
    choice = run.systems[system].choice if system in run.systems else None
    return _winner(run, choice.chosen) if choice and choice.chosen else system


def _write_cascade(store: Store, results: Results, system: str, int8: bool, out: Path) -> None:
    """Its recognizer and its translator, each in a subfolder."""
    run, name = results.record, results.name
    parts, exportable = run.systems[system].parts, _exportable(run)
    if outside := [part for part in parts if part not in exportable]:
        models = [part if part in exportable else (run.systems[part].spec or {}).get("hub_id", part) for part in parts]
        commands = [f"orchestrator export {name} {part} --out {part}" for part in parts if part in exportable]
        commands.append(f"orchestrator speech AUDIO --asr {models[0]} --mt {models[1]}")
        raise OrchestratorError(
            f"The cascade {system} cannot be one folder, since {outside[0]} has no weights of its own. "
            f"To use it, run: {' && '.join(commands)}"
        )
    for subfolder, part, is_small in zip(CASCADE_PARTS, parts, (False, int8), strict=True):
        _write_model(store, results, part, is_small, out / subfolder)
    write_json(out / MANIFEST, {"format": FORMAT, CASCADE: CASCADE_PARTS})
    write_lines(out / CARD, cascade_card(run, system))


def export(workdir: Path, name: str, system: str, out: Path, int8: bool = False) -> None:
    """Write a system of the run `name` to `out`, a new or empty folder."""
    store = Store(workdir)
    results = read_results(store.results / store.run(name).path.name / "results.json")
    run = results.record
    if system in run.undecided:
        raise OrchestratorError(f"{system} is not trained and scored yet. Finish it: {run.command}")
    winner, exportable = run.systems.get(_winner(run, system)), _exportable(run)
    if winner and winner.recognizer and run.systems[winner.parts[0]].spec and winner.recognizer != GOLD:
        write, system = _write_cascade, _winner(run, system)
    elif system in exportable:
        write = _write_each_direction if run.systems[system].kind == SEPARATE else _write_model
    else:
        raise OrchestratorError(f"{name} has no trained model '{system}' to export. {suggest(system, exportable)}")
    out = out.absolute()
    if out.exists() and any(out.iterdir()):
        raise OrchestratorError(f"{out} is not empty. Choose another --out, or remove it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        write(store, results, system, int8, Path(scratch, "model"))
        Path(scratch, "model").replace(out)
