"""Pretrained models from the Hugging Face hub, downloaded and converted once."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.files import cache_folder, locked, read_json, remove, write_json
from orchestrator.messages import log
from orchestrator.toolkits import runtime
from orchestrator.toolkits.launch import Launched

FAMILIES = ("whisper", "marian", "t5")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SMALL_FILES = ["*.json", "*.spm", "spiece.model", "merges.txt"]


@contextmanager
def _explained(hub_id: str) -> Iterator[None]:
    try:
        yield
    except OrchestratorError:
        raise
    except Exception as error:  # the hub client raises its HTTP library's errors too
        reason = (str(error).splitlines() or [type(error).__name__])[0]
        raise OrchestratorError(
            f"'{hub_id}' is not a folder, and could not be downloaded from the hub: {reason} "
            "Check the name and the network."
        ) from None


def hub_file(hub_id: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(hub_id, name)
    with _explained(hub_id):
        return Path(cached if isinstance(cached, str) else hf_hub_download(hub_id, name))


def converted_folder(model: str) -> Path:
    """Where the conversion of a hub id, or of a folder in the hub's layout, is kept."""
    source = Path(model)
    if source.is_dir():
        files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(source.iterdir())]
        name = hashlib.sha256(repr([source.resolve(), files]).encode()).hexdigest()[:16]
    elif _HUB_ID.fullmatch(model) and ".." not in model:
        name = model.replace("/", "--")
    else:
        raise OrchestratorError(f"{model}: no such folder. Give a model folder, or a hub id such as org/name.")
    return cache_folder() / "hub" / name


def _family(model: str, config: Path) -> str:
    family = (read_json(config) or {}).get("model_type")
    if family not in FAMILIES:
        raise OrchestratorError(
            f"{model} is neither an exported model nor a Whisper, Marian or T5 model (its type: {family})."
        )
    return str(family)


def _download(hub_id: str) -> Path:
    from huggingface_hub import snapshot_download

    _family(hub_id, hub_file(hub_id, "config.json"))
    with _explained(hub_id):
        folder = Path(snapshot_download(hub_id, allow_patterns=[*_SMALL_FILES, "model*.safetensors"]))
        if not any(folder.glob("*.safetensors")):  # as for older Marian models; loaded as weights only
            snapshot_download(hub_id, allow_patterns=["pytorch_model*.bin"])
    return folder


def ensure_converted(model: str) -> tuple[Path, str]:
    """The converted model's folder, and its family."""
    target = converted_folder(model)
    marker = target / "family.json"
    if not marker.exists():
        with locked(target.parent / f"{target.name}.lock"):
            if not marker.exists():
                source = Path(model).absolute() if Path(model).is_dir() else _download(model)
                family = _family(model, source / "config.json")
                runtime.ensure()
                log.info(f"Converting {model} to CTranslate2, once.")
                remove(target)
                Launched("converter", [str(source), str(target)]).wait()
                write_json(marker, family)
    return target, read_json(marker)
