"""Copies a trained system out of its work folder, with all it needs."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from orchestrator.engine.store import Store
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.files import read_json, write_json, write_lines
from orchestrator.inference.model_card import model_card
from orchestrator.inference.model_folder import MANIFEST, Manifest
from orchestrator.scoring.metrics import LOWER_IS_BETTER
from orchestrator.scoring.results import Results, read_results
from orchestrator.specs.systems import AsrSpec, NmtSpec, restored
from orchestrator.text.codec import ALPHABET, SUBWORD_MODEL
from orchestrator.toolkits import espnet, opennmt
from orchestrator.toolkits.portability import export_obstacle


def _best_seed(results: Results, system: str) -> dict[str, Any]:
    """The training with the best dev score."""
    losses = {
        row.seed: row.value if row.metric in LOWER_IS_BETTER else -row.value
        for row in results.rows
        if (row.system, row.split) == (system, "dev") and row.metric in ("ned", "wer", "bleu")
    }
    trainings = [training for training in results.details["systems"][system]["runs"] if training["seed"] in losses]
    if not trainings:
        raise OrchestratorError(f"{system} is not trained and scored yet. Finish it: {results.details['command']}")
    return dict(min(trainings, key=lambda training: losses[training["seed"]]))


def _nmt_files(spec: NmtSpec, engine: str, model: Path) -> dict[str, Path]:
    weights = sorted((model / "ctranslate2").iterdir()) if engine == "ctranslate2" else [model / "model.pt"]
    files = {f"model/{path.relative_to(model)}": path for path in weights}
    return files | ({SUBWORD_MODEL: model / "data" / SUBWORD_MODEL} if spec.text.units == "subwords" else {})


def _recognizer_files(steps: dict[str, Path]) -> dict[str, Path]:
    files = {f"{role}/{name}": step / name for role, step in steps.items() for name in ("config.yaml", "model.pth")}
    return files | {espnet.FEATURE_STATISTICS: steps["model"] / espnet.FEATURE_STATISTICS}


def _write(out: Path, files: dict[str, Path], manifest: dict[str, Any], card: list[str]) -> None:
    if out.exists() and any(out.iterdir()):
        raise OrchestratorError(f"{out} is not empty. Choose another --out, or remove it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        draft = Path(scratch, "model")
        for name, source in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, draft / name)
        # Text files stay unlisted: version control may change their line ends.
        sizes = {
            name: source.stat().st_size for name, source in files.items() if source.suffix not in (".json", ".yaml")
        }
        write_json(draft / MANIFEST, Manifest(files=sizes, **manifest).model_dump())
        write_lines(draft / "README.md", card)
        draft.replace(out)


def export(workdir: Path, name: str, system: str, out: Path, int8: bool = False) -> None:
    store = Store(workdir)
    results = read_results(store.results / store.run(name).path.name / "results.json")
    systems = results.details["systems"]
    specs = {each: restored(entry["spec"]) for each, entry in systems.items() if entry["spec"]}
    exportable = [each for each, spec in specs.items() if isinstance(spec, NmtSpec | AsrSpec)]
    if system not in exportable:
        raise OrchestratorError(f"{name} has no trained model '{system}' to export. {suggest(system, exportable)}")
    spec, training = specs[system], _best_seed(results, system)
    if obstacle := export_obstacle(spec):
        raise OrchestratorError(f"{system} cannot be exported: {obstacle}")
    steps = {role: store.step(key).path for role, key in training["steps"].items()}
    manifest: dict[str, Any] = {"spec": spec.model_dump(mode="json")}
    if isinstance(spec, AsrSpec):
        files, manifest = _recognizer_files(steps), manifest | {"task": "recognition", "engine": "espnet"}
    else:
        engine = "ctranslate2" if opennmt.is_convertible(spec) and not spec.decoding.toolkit else "opennmt"
        files, is_names = _nmt_files(spec, engine, steps["model"]), results.details["task"] == "translit"
        manifest["spec"]["decoding"]["length_penalty"] = training.get(
            "length_penalty", opennmt.length_penalties(spec)[0]
        )
        languages = list(results.details["names"]) if spec.multilingual else [system.partition("/")[0]]
        manifest |= {
            "task": "transliteration" if is_names else "translation",
            "engine": engine,
            "languages": languages if is_names else [],
            "alphabet": read_json(steps["model"] / "data" / ALPHABET),
        }
    if int8 and manifest["engine"] != "ctranslate2":
        raise OrchestratorError(f"--int8 is for Transformers, which run in CTranslate2. {system} does not.")
    manifest["compute_type"] = "int8" if int8 else "float32"
    _write(out.absolute(), files, manifest, list(model_card(results, system, training, manifest)))
