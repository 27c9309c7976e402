"""From a folder or a hub id to a model. Nothing in a folder is ever run."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from orchestrator.engine.devices import find_gpus, usable_cores
from orchestrator.errors import OrchestratorError
from orchestrator.inference.model_folder import MANIFEST, Manifest, read_manifest
from orchestrator.inference.text_models import Translator, Transliterator
from orchestrator.specs.systems import AsrSpec, NmtSpec
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.text.codec import make_codec
from orchestrator.toolkits import espnet, hub, opennmt, runtime
from orchestrator.toolkits.decoders import CTranslate2Decoder, Decoder, OpenNmtDecoder
from orchestrator.toolkits.launch import Launched
from orchestrator.toolkits.line_translator import LineTranslator
from orchestrator.toolkits.portability import export_obstacle, foreign_part

if TYPE_CHECKING:
    from orchestrator.inference.speech import Recognizer


def _decoding_server(toolkit: str, config: dict[str, Any], folder: Path, warm_up: Any, *options: str) -> Launched:
    runtime.ensure()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "decode.yaml").write_text(dump_yaml(config), encoding="utf-8")
        arguments = ["decode", str(Path(scratch, "decode.yaml")), f"--gpus={min(1, len(find_gpus()))}", *options]
        server = Launched(toolkit, arguments, folder=folder)
        server.ask(warm_up)  # so that a bad model fails now
    return server


def _text_model(folder: Path, manifest: Manifest, spec: NmtSpec, split_sentences: bool) -> Translator | Transliterator:
    decoder: Decoder
    if manifest.engine == "ctranslate2":
        decoder = CTranslate2Decoder(
            folder / "model/ctranslate2",
            spec.decoding.beam_size,
            spec.decoding.max_length,
            usable_cores(),
            manifest.compute_type,
        )
    else:
        request = {"lines": ["a"], "n_best": 1, "length_penalty": 0}
        decoder = OpenNmtDecoder(_decoding_server("opennmt", opennmt.decode_config(spec), folder, request))
    translator = LineTranslator(
        make_codec(spec.text.units, spec.text.source_style, spec.text.target_style, folder),
        decoder,
        opennmt.longest_input(spec),
        spec.decoding.max_length,
        opennmt.length_penalties(spec)[0],
        split_sentences and manifest.task == "translation",
        frozenset(manifest.alphabet),
    )
    if manifest.task == "transliteration":
        return Transliterator(translator, manifest.languages, spec.multilingual)
    return Translator(translator, spec.text.source_style == "raw")


def _recognizer(folder: Path, spec: AsrSpec) -> "Recognizer":
    from orchestrator.inference.speech import EspnetRecognizer

    for config in folder.glob("*/config.yaml"):
        try:
            part = foreign_part(yaml.safe_load(config.read_bytes()))
        except (yaml.YAMLError, AttributeError):
            raise OrchestratorError(f"{config} is not a plain ESPnet config. Export the model again.") from None
        if part:
            raise OrchestratorError(f"{config}: '{part}' can load code from elsewhere, so the model was not loaded.")
    search = espnet.decode_config(spec, (folder / "lm").is_dir())
    return EspnetRecognizer(_decoding_server("espnet", search, folder, [], *espnet.decode_options(spec)))


def _hub_model(name: str, split_sentences: bool, source: str | None) -> "Translator | Recognizer":
    folder, family = hub.ensure_converted(name)
    if family == "whisper":
        from orchestrator.inference.speech import WhisperRecognizer

        return WhisperRecognizer(folder, usable_cores(), source)
    from orchestrator.inference.hub_translation import hub_translator

    return Translator(hub_translator(folder, family, usable_cores(), split_sentences), reads_written_text=True)


def load_model(
    model: str | Path, *, split_sentences: bool = True, source: str | None = None, target: str | None = None
) -> "Translator | Transliterator | Recognizer":
    """Load an exported folder, or a Whisper, Marian or T5 model by its hub id or folder."""
    folder = Path(model).expanduser()
    if not (folder / MANIFEST).exists():
        return _hub_model(str(folder), split_sentences, source)
    manifest = read_manifest(folder)
    spec = manifest.system(folder)
    if obstacle := export_obstacle(spec):
        raise OrchestratorError(f"{folder / MANIFEST}: {obstacle}")
    if not isinstance(spec, AsrSpec if manifest.task == "recognition" else NmtSpec):
        raise OrchestratorError(f"{folder / MANIFEST}: its spec is not that of a {manifest.task} model.")
    return (
        _recognizer(folder, spec) if isinstance(spec, AsrSpec) else _text_model(folder, manifest, spec, split_sentences)
    )
