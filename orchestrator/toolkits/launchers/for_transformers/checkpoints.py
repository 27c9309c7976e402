"""Keeps a Seq2SeqTrainer's dev curve and progress, and tells its whole checkpoints from those cut short."""

import json
import math
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from for_all import support
from transformers import TrainerCallback

FOLDER = Path("checkpoints")
_SEAL = "whole.json"  # written last: the sizes of the files, and the training so far


def _sizes(checkpoint: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in checkpoint.iterdir() if path.name != _SEAL}


def _seal_of(checkpoint: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        seal = json.loads((checkpoint / _SEAL).read_bytes())
        if seal["sizes"] == _sizes(checkpoint):
            return dict(seal)
    return None


def folder_of(step: int) -> Path:
    return FOLDER / f"checkpoint-{step}"


class Checkpoints(TrainerCallback):
    """Goes on from the newest whole checkpoint. Only that one and the best on dev are kept."""

    def __init__(self, steps: int) -> None:
        seals = {path: _seal_of(path) for path in FOLDER.glob("checkpoint-*")}
        for path in (path for path, seal in seals.items() if seal is None):
            shutil.rmtree(path)
        fresh = {"step": 0, "curve": [], "seconds": 0.0}
        newest: dict[str, Any] = max(filter(None, seals.values()), key=lambda seal: seal["step"], default=fresh)
        self.saved: int = newest["step"]
        self.curve: list[dict[str, Any]] = newest["curve"]
        self.progress = support.Progress(steps, self.saved, newest["seconds"])

    def best(self) -> int:
        """By the share of dev tokens that are right, and then by the loss."""
        kept = (point for point in self.curve if folder_of(point["step"]).exists())
        return int(max(kept, key=lambda point: (point["accuracy"], -point["loss"]))["step"])

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.progress.update(state.global_step)
        if state.global_step >= state.max_steps:
            control.should_evaluate = control.should_save = True

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if not all(math.isfinite(logs.get(name, 0)) for name in ("loss", "eval_loss")):
            cause = support.DIVERGED.format(step=state.global_step)
            raise support.Failure(cause.replace("learning_rate", "finetune.learning_rate"))

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        accuracy, loss = round(metrics["eval_accuracy"], 3), round(metrics["eval_loss"], 5)
        self.curve.append({"step": state.global_step, "accuracy": accuracy, "loss": loss})

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.saved, checkpoint = state.global_step, folder_of(state.global_step)
        for path in checkpoint.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
        seal = {"step": self.saved, "curve": self.curve, "seconds": self.progress.seconds()}
        support.write_json(checkpoint / _SEAL, seal | {"sizes": _sizes(checkpoint)})
        for path in set(FOLDER.glob("checkpoint-*")) - {checkpoint, folder_of(self.best())}:
            shutil.rmtree(path)
        self.progress.update(self.saved, self.curve[-1]["accuracy"], saved=True)
