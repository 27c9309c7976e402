"""OpenNMT-py's checkpoints: saving, choosing and averaging them, and starting from a finished model."""

import argparse
import copy
import shutil
from functools import partial
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import onmt.model_builder
import onmt.opts
import torch
from for_all import support
from for_opennmt import transfer
from onmt.inputters.inputter import dict_to_vocabs, vocabs_to_dict
from onmt.utils.parse import ArgumentParser

FOLDER, MODEL, CONVERTED = Path("checkpoints"), Path("model.pt"), Path("ctranslate2")
_START = FOLDER / "start.pt"

# Checkpoints hold their options as a Namespace, and nothing else that torch distrusts.
torch.serialization.add_safe_globals([argparse.Namespace])


class DevPoint(TypedDict):
    """One validation. A checkpoint holds all of them up to its step, as "history"."""

    step: int
    accuracy: float
    loss: float
    seconds: float
    counts: dict[str, float]
    score: NotRequired[float]  # the judge's


def load(path: Path) -> dict[str, Any]:
    return dict(torch.load(path, map_location="cpu", mmap=True))


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.stem.rpartition("_")[2])


def saved() -> list[Path]:
    """Oldest first."""
    return sorted(FOLDER.glob("*_step_*.pt"), key=step_of)


def newest_whole() -> Path | None:
    """Damaged checkpoints that are newer are deleted."""
    for checkpoint in reversed(saved()):
        if support.is_whole(checkpoint):
            return checkpoint
        checkpoint.unlink()
    return None


def best_steps(history: list[DevPoint], count: int) -> list[int]:
    """By the judge's score if there is one, or else by accuracy. The later step wins a tie."""
    ranked = sorted(history, key=lambda point: (point.get("score", point["accuracy"]), point["step"]), reverse=True)
    return [point["step"] for point in ranked[:count]]


def save(saver: Any, step: int, notes: dict[str, Any]) -> None:
    """Write what OpenNMT-py's `saver` would, and `notes`. It writes in place, after copying every rank's weights."""
    weights = saver.model.state_dict()
    checkpoint = {
        "model": {name: tensor for name, tensor in weights.items() if "generator" not in name},
        "generator": saver.model.generator.state_dict(),
        "vocab": vocabs_to_dict(saver.vocabs),
        "opt": saver.model_opt,
        "optim": saver.optim.state_dict(),
    }
    support.write_atomically(FOLDER / f"model_step_{step}.pt", partial(torch.save, checkpoint | notes))


def prune(history: list[DevPoint], average: int) -> None:
    """Keep the newest two, and the best as of either, in case the newest turns out damaged."""
    kept = best_steps(history, average) + best_steps(history[:-1], average)
    for old in saved()[:-2]:
        if step_of(old) not in kept:
            old.unlink()


def averaged(paths: list[Path]) -> dict[str, Any]:
    """The mean model. OpenNMT-py's average_models works in place, so it adds to a tied tensor once for each name."""
    checkpoints = [load(path) for path in paths]
    means: dict[Any, Any] = {}

    def mean(part: str, name: str) -> Any:
        first = checkpoints[0][part][name]
        identity = first.data_ptr(), first.shape, first.stride()  # what is tied stays tied, and is stored once
        if identity not in means:
            total: Any = sum(checkpoint[part][name].double() for checkpoint in checkpoints)
            means[identity] = (total / len(checkpoints)).to(first.dtype)
        return means[identity]

    weights = {part: {name: mean(part, name) for name in checkpoints[0][part]} for part in ("model", "generator")}
    return weights | {"vocab": checkpoints[0]["vocab"], "opt": checkpoints[0]["opt"], "optim": None}


def count_parameters(checkpoint: dict[str, Any]) -> int:
    """Tied ones count once. Position encodings are in a checkpoint too, but are no parameters."""
    opt = ArgumentParser.ckpt_model_opts(checkpoint["opt"])
    model = onmt.model_builder.build_base_model(opt, dict_to_vocabs(checkpoint["vocab"]))
    return sum(parameter.numel() for parameter in model.parameters())


def convert_if_missing() -> None:
    if all(any(CONVERTED.glob(name)) for name in ("model.bin", "config.json", "[st][ha]*_vocabulary.json")):
        return
    from ctranslate2.converters import OpenNMTPyConverter

    draft = CONVERTED.with_suffix(".tmp")
    OpenNMTPyConverter(str(MODEL)).convert(str(draft), force=True)
    shutil.rmtree(CONVERTED, ignore_errors=True)
    draft.rename(CONVERTED)


def _load_parent(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise support.Failure(f"There is no model to start from at {path}.")
    parent = load(path) if support.is_whole(path) else {}
    if not {"model", "generator", "vocab", "opt"} <= set(parent):
        raise support.Failure(f"{path} is damaged, or is not an OpenNMT-py model.")
    return parent


def start_from(path: Path, opt: Any) -> None:
    """Give `opt` the design of the model at `path`, and unless it resumes, that model's weights and vocabulary.

    With train_from alone, OpenNMT-py would keep the parent's dropout, and after a resume its schedule too.
    """
    parent, design = transfer.with_new_tokens(_load_parent(path), Path(opt.src_vocab).parent), ArgumentParser()
    onmt.opts.model_opts(design)
    names = {action.dest for action in design._actions} - {"model_dtype"} | {"share_vocab"}
    vars(opt).update({name: value for name, value in vars(parent["opt"]).items() if name in names})
    opt.src_vocab = opt.tgt_vocab = str(path)  # never read, but they must exist
    if not opt.train_from:
        start = {part: parent[part] for part in ("model", "generator", "vocab")} | {"opt": copy.deepcopy(opt)}
        FOLDER.mkdir(exist_ok=True)
        support.write_atomically(_START, partial(torch.save, start))
        opt.train_from = str(_START)
