"""Pretrained models from the Hugging Face hub, downloaded and converted once for each commit."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchestratorError
from orchestrator.files import cache_folder, checksum, locked, read_json, read_mapping, remove, write_json
from orchestrator.messages import log
from orchestrator.toolkits import runtime
from orchestrator.toolkits.launch import Launched

# For each model type, the sets of files of which one makes up its tokenizer. NLLB has M2M-100's type.
_TOKENIZERS = {
    "whisper": [["tokenizer.json"], ["vocab.json", "merges.txt"]],
    "marian": [["source.spm", "target.spm", "vocab.json"]],
    "t5": [["tokenizer.json"], ["spiece.model"]],
    "m2m_100": [["tokenizer.json"], ["sentencepiece.bpe.model", "vocab.json"]],
}
# Whole or in shards. Variants such as model.fp32-00001-of-00002.safetensors are the same weights again.
_SAFE_WEIGHTS = ["model.safetensors", "model-*-of-*.safetensors"]
_PICKLED_WEIGHTS = ["pytorch_model.bin", "pytorch_model-*-of-*.bin"]
_CONVERTER_REVISION = 2  # raised when run_converter.py mends what it writes, so that models are converted again
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SMALL_FILES = ["*.json", "*.spm", "spiece.model", "sentencepiece.bpe.model", "merges.txt", "README.md"]
_VERSION_PREFIX = "hub model "
_UNKNOWN = "unknown"
_held_commits: ContextVar[dict[str, str]] = ContextVar("held_commits")


@contextmanager
def _explained(hub_id: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except OrchestratorError:
        raise
    except errors.GatedRepoError:
        raise OrchestratorError(
            f"'{hub_id}' is a gated model. Accept its terms on its page on the hub, "
            "and set HF_TOKEN to a token of that account."
        ) from None
    except errors.RepositoryNotFoundError:
        raise OrchestratorError(
            f"'{hub_id}' is not a folder, and the hub has no such model. "
            "Check the name, and for a private model set HF_TOKEN."
        ) from None
    except Exception as error:  # the hub client raises its HTTP library's errors too
        reason = (str(error).splitlines() or [type(error).__name__])[0]
        raise OrchestratorError(
            f"'{hub_id}' is not a folder, and could not be downloaded from the hub: {reason} "
            "Check the name and the network."
        ) from None


def _has_weights(folder: Path) -> bool:
    """Whether the one file is there, or every shard."""
    for whole, pattern in (_SAFE_WEIGHTS, _PICKLED_WEIGHTS):
        shards = [path.stem for path in folder.glob(pattern)]
        if (folder / whole).is_file() or (shards and shards[0].endswith(f"-of-{len(shards):05}")):
            return True
    return False


@contextmanager
def _unless_cached(hub_id: str) -> Iterator[None]:
    """Without a network, what transformers has cached will do, though it fetches fewer files than we ask for."""
    try:
        with _explained(hub_id):
            yield
    except OrchestratorError:
        if not _has_weights(source_folder(hub_id)):
            raise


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
    held = _held_commits.get({})
    commit = held.get(model) or (_folder_content(Path(model)) if Path(model).is_dir() else _cached_commit(model))
    if commit:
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
    from huggingface_hub import hf_hub_download

    if (path := source_folder(hub_id) / name).is_file():
        return path
    log.info(f"Downloading {name} of {hub_id} from the Hugging Face hub.")
    with _explained(hub_id):
        return Path(hf_hub_download(hub_id, name, revision=known_commit(hub_id)))


def config_at_hand(model: str) -> dict[str, Any]:
    """Empty until the config has been fetched, and for a folder that is not on this machine."""
    try:
        return read_mapping(source_folder(model) / "config.json")
    except OrchestratorError:
        return {}


def small_file(model: str, name: str) -> Path | None:
    """One of the model's own files, fetched alone if need be. None if the model has no such file."""
    from huggingface_hub import errors, hf_hub_download

    path = source_folder(model) / name
    if path.is_file() or Path(model).is_dir() or is_converted(model):
        return path if path.is_file() else None
    with _unless_cached(model), suppress(errors.RemoteEntryNotFoundError):
        return Path(hf_hub_download(model, name, revision=known_commit(model)))
    return None


def licence(model: str, commit: str | None) -> str | None:
    """The licence that the card of a downloaded commit, or of a folder, states. Asks no server."""
    import yaml

    with suppress(OSError, ValueError, yaml.YAMLError, OrchestratorError):
        folder = Path(model) if Path(model).is_dir() else _hub_cache(model) / "snapshots" / str(commit)
        header = re.match(r"\s*---\n(.*?)\n---", (folder / "README.md").read_text(encoding="utf-8"), re.S)
        card = yaml.safe_load(header[1]) if header else None
        if isinstance(card, dict) and (stated := card.get("license_name") or card.get("license")):
            return ", ".join(map(str, stated)) if isinstance(stated, list) else str(stated)
    return None


def converted_folder(model: str) -> Path:
    """Where the conversion of a hub id, or of a folder in the hub's layout, is kept."""
    name = "" if Path(model).is_dir() else f"{_flat_name(model)}@"
    return cache_folder() / "hub" / f"{name}{known_commit(model) or _UNKNOWN}"


def is_converted(model: str) -> bool:
    return bool(read_json(converted_folder(model) / "revision.json") == _CONVERTER_REVISION)


def source_folder(model: str) -> Path:
    """Where the model's own files are, once ensure_downloaded has run."""
    if Path(model).is_dir():
        return Path(model).absolute()
    return _hub_cache(model) / "snapshots" / (known_commit(model) or _UNKNOWN)


def family_of(model: str) -> str:
    """The model's type, if it is one that we run. Only its config is fetched, once."""
    if is_converted(model):
        return str(read_json(converted_folder(model) / "family.json"))
    config = small_file(model, "config.json")
    family = read_mapping(config).get("model_type") if config else None
    if family not in list(_TOKENIZERS):
        found = f"its type: {family}" if config else "it has no config.json"
        raise OrchestratorError(
            f"{model} is neither an exported model nor a Whisper, Marian, T5, M2M-100 or NLLB model ({found})."
        )
    return str(family)


def _check_whole(model: str, folder: Path, family: str) -> None:
    choices = _TOKENIZERS[family]
    if not any(all((folder / name).is_file() for name in names) for names in choices):
        needed = ", or ".join(" and ".join(names) for names in choices)
        raise OrchestratorError(
            f"{model} lacks its tokenizer, which is {needed}. Save the tokenizer into the model's folder, "
            "or copy it from the model that this one was trained from."
        )
    if not _has_weights(folder):
        raise OrchestratorError(f"{model} lacks its weights, which are model.safetensors or pytorch_model.bin.")


def ensure_downloaded(model: str) -> tuple[Path, str]:
    """The folder of the model's own files, and its family."""
    family = family_of(model)  # from here on, the commit is known
    folder = source_folder(model)
    if not Path(model).is_dir():
        from huggingface_hub import snapshot_download

        commit = known_commit(model)
        if not _has_weights(folder):
            log.info(f"Downloading {model} from the Hugging Face hub.")
        with _unless_cached(model):
            folder = Path(snapshot_download(model, revision=commit, allow_patterns=[*_SMALL_FILES, *_SAFE_WEIGHTS]))
            if not _has_weights(folder):  # as for older Marian models; loaded as weights only
                snapshot_download(model, revision=commit, allow_patterns=_PICKLED_WEIGHTS)
    _check_whole(model, folder, family)
    return folder, family


def ensure_converted(model: str) -> tuple[Path, str]:
    """The converted model's folder, and its family."""
    with holding(_held_commits.get({})):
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
                    write_json(target / "revision.json", _CONVERTER_REVISION)
        return converted_folder(model), family_of(model)
