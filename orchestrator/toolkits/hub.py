"""Pretrained models from the Hugging Face hub, downloaded and converted once for each commit."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.files import cache_folder, checksum, locked, read_json, remove, write_json
from orchestrator.messages import log
from orchestrator.toolkits import runtime
from orchestrator.toolkits.launch import Launched

FAMILIES = ("whisper", "marian", "t5")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SMALL_FILES = ["*.json", "*.spm", "spiece.model", "merges.txt"]
_VERSION_PREFIX = "hub model "
_UNKNOWN = "unknown"
_held_commits: ContextVar[dict[str, str] | None] = ContextVar("held_commits", default=None)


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


@contextmanager
def holding(commits: dict[str, str]) -> Iterator[None]:
    """Meanwhile, a model keeps the commit that it was first seen with. `commits` carries them to the next use."""
    token = _held_commits.set(commits)
    try:
        yield
    finally:
        _held_commits.reset(token)


def _folder_content(folder: Path) -> str:
    """A checksum of a model folder, which is taken again only when one of its files is touched."""
    stats = {path: path.stat() for path in sorted(folder.resolve().glob("[!.]*")) if path.is_file()}
    state = repr([(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats.items()])
    memo = cache_folder() / "hub" / "folders" / hashlib.sha256(state.encode()).hexdigest()[:32]
    if not memo.exists():
        content = repr([(path.name, checksum(path)) for path in stats])
        memo.parent.mkdir(parents=True, exist_ok=True)
        write_json(memo, f"sha256-{hashlib.sha256(content.encode()).hexdigest()[:32]}")
    return str(read_json(memo))


def _flat_name(hub_id: str) -> str:
    if not _HUB_ID.fullmatch(hub_id) or ".." in hub_id:
        raise OrchestratorError(f"{hub_id}: no such folder. Give a model folder, or a hub id such as org/name.")
    return hub_id.replace("/", "--")


def _hub_cache(hub_id: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{_flat_name(hub_id)}")


def _cached_commit(hub_id: str) -> str | None:
    """The commit in the hub client's cache or, if that was emptied, the one that we converted last."""
    with suppress(FileNotFoundError):
        return (_hub_cache(hub_id) / "refs" / "main").read_text().strip()
    markers = (cache_folder() / "hub").glob(f"{_flat_name(hub_id)}@*/family.json")
    newest = max(markers, key=lambda path: path.stat().st_mtime, default=None)
    return newest.parent.name.partition("@")[2] if newest else None


def known_commit(model: str) -> str | None:
    """A hub id's commit, or a checksum of a local folder. None before the first download. Asks no server."""
    held = _held_commits.get()
    if held is not None and model in held:
        return held[model]
    commit = _folder_content(Path(model)) if Path(model).is_dir() else _cached_commit(model)
    if commit and held is not None:
        held[model] = commit
    return commit


def versions(model: str) -> dict[str, str]:
    """For Step.versions of a step that uses the model."""
    return {_VERSION_PREFIX + model: known_commit(model) or _UNKNOWN}


def commits_in(step_versions: Mapping[str, str]) -> dict[str, str | None]:
    """The models that `versions` put among a step's versions, with their commits."""
    return {
        name.removeprefix(_VERSION_PREFIX): None if commit == _UNKNOWN else commit
        for name, commit in step_versions.items()
        if name.startswith(_VERSION_PREFIX)
    }


def hub_file(hub_id: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    commit = known_commit(hub_id)
    cached = try_to_load_from_cache(hub_id, name, revision=commit)
    with _explained(hub_id):
        return Path(cached if isinstance(cached, str) else hf_hub_download(hub_id, name, revision=commit))


def converted_folder(model: str) -> Path:
    """Where the conversion of a hub id, or of a folder in the hub's layout, is kept."""
    commit = known_commit(model)
    if Path(model).is_dir():
        return cache_folder() / "hub" / str(commit)
    # Conversions were once kept by id alone. One still serves if no other commit can have been its source.
    by_id = cache_folder() / "hub" / _flat_name(model)
    with suppress(FileNotFoundError):
        converted, snapshots = (by_id / "family.json").stat().st_mtime, list(_hub_cache(model).glob("snapshots/*"))
        if [path.name for path in snapshots] == [commit] and (
            snapshots[0] / "config.json"
        ).lstat().st_mtime < converted:
            return by_id
    return by_id.with_name(f"{by_id.name}@{commit}") if commit else by_id


def is_converted(model: str) -> bool:
    return (converted_folder(model) / "family.json").exists()


def source_folder(model: str) -> Path:
    """Where the model's own files are, once ensure_downloaded has run."""
    if Path(model).is_dir():
        return Path(model).absolute()
    return _hub_cache(model) / "snapshots" / (known_commit(model) or _UNKNOWN)


def _family(model: str, config: Path) -> str:
    family = (read_json(config) or {}).get("model_type")
    if family not in FAMILIES:
        raise OrchestratorError(
            f"{model} is neither an exported model nor a Whisper, Marian or T5 model (its type: {family})."
        )
    return str(family)


def ensure_downloaded(model: str) -> tuple[Path, str]:
    """The folder of the model's own files, and its family."""
    if Path(model).is_dir():
        return source_folder(model), _family(model, Path(model, "config.json"))
    from huggingface_hub import snapshot_download

    family = _family(model, hub_file(model, "config.json"))  # from here on, the commit is known
    commit = known_commit(model)
    with _explained(model):
        folder = Path(snapshot_download(model, revision=commit, allow_patterns=[*_SMALL_FILES, "model*.safetensors"]))
        if not any(folder.glob("*.safetensors")):  # as for older Marian models; loaded as weights only
            snapshot_download(model, revision=commit, allow_patterns=["pytorch_model*.bin"])
    return folder, family


def ensure_converted(model: str) -> tuple[Path, str]:
    """The converted model's folder, and its family."""
    held = _held_commits.get()
    with holding({} if held is None else held):
        if not is_converted(model):
            source, family = ensure_downloaded(model)
            target = converted_folder(model)
            with locked(target.parent / f"{target.name}.lock"):
                if not is_converted(model):
                    runtime.ensure()
                    log.info(f"Converting {model} to CTranslate2, once.")
                    remove(target)
                    Launched("converter", [str(source), str(target)]).wait()
                    write_json(target / "family.json", family)
        return converted_folder(model), read_json(converted_folder(model) / "family.json")
