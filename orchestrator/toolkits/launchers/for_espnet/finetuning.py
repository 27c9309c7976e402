"""Starts a training from a trained model, its parent."""

import argparse
import shutil
from pathlib import Path
from typing import Any

import torch
import yaml
from for_all import support


def check_parent(parent: Path, args: argparse.Namespace) -> None:
    """Fail unless the folder holds a model whose token ids mean what they will mean in this training."""
    for name in ("model.pth", "config.yaml"):
        if not (parent / name).is_file():
            raise support.Failure(f"The model to start from has no {name} in {parent}.")
    tokens = Path(args.token_list).read_text(encoding="utf-8").split("\n")[:-1]
    if yaml.safe_load((parent / "config.yaml").read_text(encoding="utf-8"))["token_list"] != tokens:
        raise support.Failure(f"{args.token_list} is not the token list of the model to start from.")


def take_statistics(statistics: Path, args: argparse.Namespace) -> None:
    """Put the parent's feature statistics where the config names them: its weights expect no others."""
    if args.normalize == "global_mvn":
        if not statistics.is_file():
            raise support.Failure(f"The feature statistics of the model to start from are missing: {statistics}.")
        shutil.copyfile(statistics, args.normalize_conf["stats_file"])


def _keep_running_statistics(model: Any) -> None:
    """Batch normalization would move to the new data at any learning rate, and so unsettle the parent."""
    for module in model.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.eval()
            module.train = lambda mode=True, module=module: module


def load_weights(parent: Path, model: Any) -> None:
    """Give model every one of the parent's weights. ESPnet's init_param would leave missing ones random."""
    weights = torch.load(parent / "model.pth", map_location="cpu")
    shapes, wanted = ({name: each.shape for name, each in state.items()} for state in (weights, model.state_dict()))
    if differing := sorted(name for name in shapes | wanted if shapes.get(name) != wanted.get(name)):
        raise support.Failure(
            f"The model to start from has another design than this system: '{differing[0]}' does not fit. "
            "Fine-tuning cannot change a model's layers or sizes."
        )
    model.load_state_dict(weights)
    _keep_running_statistics(model)


def load_encoder(recognizer: Path, model: Any) -> None:
    """Give a direct translator the recognizer's encoder and, if both have one, the layer that spells transcripts."""
    weights = torch.load(recognizer / "model.pth", map_location="cpu")
    for part in ("encoder", "ctc"):
        own = {name.partition(".")[2]: each for name, each in weights.items() if name.startswith(f"{part}.")}
        if own and hasattr(model, part):
            getattr(model, part).load_state_dict(own)
