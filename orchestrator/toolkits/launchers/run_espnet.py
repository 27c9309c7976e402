"""Trains and decodes with ESPnet 202611. Each patch says which of its faults it mends."""

import argparse
import math
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cpu_speedups
import launcher_support as support
import torch
import yaml

# ESPnet imports these whenever they are installed, which doubles its start-up time.
sys.modules.update(dict.fromkeys(["transformers", "wandb"]))  # type: ignore[arg-type]

import espnet2.train.trainer  # noqa: E402
from espnet2.train.trainer import Trainer  # noqa: E402

OUT_OF_MEMORY = "Halve this system's batch size and set toolkit.accum_grad=2, which keeps the batch per update."
OUTPUT = Path("checkpoints")
NEWEST, PREVIOUS = OUTPUT / "checkpoint.pth", OUTPUT / "previous.pth"


def task_for(kind: str) -> Any:
    if kind == "lm":
        from espnet2.tasks.lm import LMTask

        return LMTask
    from espnet2.tasks.asr import ASRTask

    return ASRTask


def save_atomically() -> None:
    """ESPnet overwrites its only checkpoint in place."""
    torch_save = torch.save

    def save(value: Any, path: Path) -> None:
        if Path(path) == NEWEST and NEWEST.exists():
            NEWEST.replace(PREVIOUS)
        support.write_atomically(Path(path), partial(torch_save, value))

    torch.save = save


def recover() -> int:
    """Leave a whole checkpoint where ESPnet looks for one, and return its epoch."""
    if not support.is_whole(NEWEST):
        NEWEST.unlink(missing_ok=True)
        if not support.is_whole(PREVIOUS):
            return 0
        PREVIOUS.replace(NEWEST)
    checkpoint = torch.load(NEWEST, map_location="cpu")
    epoch = int(checkpoint["reporter"]["epoch"])
    # The epoch's own weights are written after the checkpoint, so a crash can come between them.
    torch.save(checkpoint["model"], OUTPUT / f"{epoch}epoch.pth")
    return epoch


def watch_epochs(epochs: int, finished: int) -> None:
    """Report progress, and fail on a loss that is not a number: ESPnet would skip every batch."""
    stock, progress = Trainer.train_one_epoch, None

    def train_one_epoch(iterator: Any, reporter: Any, **options: Any) -> bool:
        nonlocal progress
        batches = len(iterator)
        progress = progress or support.Progress(epochs * batches, finished * batches)
        start = (reporter.epoch - 1) * batches
        progress.update(start, saved=True)
        register, count = reporter.register, 0

        def checked(stats: dict[str, Any], weight: Any = None) -> None:
            nonlocal count
            if "loss" in stats:
                count += 1
                if not math.isfinite(float(stats["loss"])):
                    raise support.Failure(support.DIVERGED.format(step=start + count))
                assert progress
                progress.update(start + count, 100 * float(stats["acc"]) if "acc" in stats else None)
            register(stats, weight)

        reporter.register = checked
        if stock(iterator=iterator, reporter=reporter, **options):
            raise support.Failure(support.DIVERGED.format(step=start + count))
        return False

    Trainer.train_one_epoch = train_one_epoch


def write_model(options: argparse.Namespace, reporter: Any, best_model_criterion: Any, **_: Any) -> None:
    """Stands in for ESPnet's last act, whose 'best' link a crash can leave dangling."""
    ranked = reporter.sort_epochs(*best_model_criterion[0])
    chosen = [epoch for epoch in ranked if support.is_whole(OUTPUT / f"{epoch}epoch.pth")][: options.average]
    weights = [torch.load(OUTPUT / f"{epoch}epoch.pth", map_location="cpu") for epoch in chosen]
    model = {
        name: sum(each[name] for each in weights) / len(weights) if first.is_floating_point() else first
        for name, first in weights[0].items()
    }
    torch.save(model, Path("model.pth"))
    shutil.copyfile(OUTPUT / "config.yaml", "config.yaml")
    epochs = sorted(reporter.stats.items())
    record = {
        "chosen": [reporter.stats[epoch]["train"]["total_count"] for epoch in chosen],
        "curve": [
            {
                "step": stats["train"]["total_count"],
                "epoch": epoch,
                "accuracy": 100 * stats["valid"]["acc"] if "acc" in stats["valid"] else None,
                "loss": stats["valid"]["loss"],
            }
            for epoch, stats in epochs
        ],
        "training_seconds": sum(phase["time"].total_seconds() for _, stats in epochs for phase in stats.values()),
        "precision": "fp32",
    }
    support.write_json(support.TRAINING_RECORD, record | support.provenance("espnet", options.gpus))


def train(options: argparse.Namespace) -> None:
    if not support.TRAINING_RECORD.exists():
        support.check_gpu(options.gpus)
        task, config = task_for(options.action), yaml.safe_load(Path(options.config).read_text())
        parser = task.get_parser()
        support.check_keys(config, (action.dest for action in parser._actions), "ESPnet")

        def run(**changes: Any) -> None:
            args = parser.parse_args(["--config", options.config, "--output_dir", str(OUTPUT)])
            task.main(argparse.Namespace(**vars(args) | changes))

        if not Path("stats/complete").exists():
            unnormalized: dict[str, Any] = {"normalize": None, "normalize_conf": {}} if options.action == "asr" else {}
            run(
                collect_stats=True,
                output_dir="stats",
                train_shape_file=[],
                valid_shape_file=[],
                **unnormalized,
            )
            Path("stats/complete").touch()
        if not options.gpus:
            cpu_speedups.apply()
        save_atomically()
        watch_epochs(config["max_epoch"], recover())
        espnet2.train.trainer.average_nbest_models = partial(write_model, options)
        run(ngpu=options.gpus)
    shutil.rmtree(OUTPUT, ignore_errors=True)  # the chosen weights are in model.pth now


def batch_the_rnn_decoder() -> None:
    """ESPnet's RNN decoder scores one hypothesis at a time, which also keeps the LM and CTC from batching."""
    from espnet2.asr.decoder.rnn_decoder import RNNDecoder
    from espnet2.legacy.nets.scorer_interface import BatchScorerInterface

    def batch_score(self: Any, prefixes: Any, states: list[Any], encoded: Any) -> tuple[Any, list[Any]]:
        attention = self.att_list[0]
        if states[0] is None:
            # One hypothesis is enough to cache the encoder's projection: it broadcasts over the beam.
            attention.reset()
            attention(encoded[:1], [encoded.size(1)], None, None)
            hidden = cells = encoded.new_zeros(self.dlayers, len(states), self.dunits)
            weights = None
        else:
            hidden, cells = (torch.stack([state[part] for state in states], dim=1) for part in (0, 1))
            weights = torch.stack([state[2] for state in states])
        context, weights = attention(encoded, [encoded.size(1)], hidden[0], weights)
        inputs = torch.cat((self.embed(prefixes[:, -1]), context), dim=1)
        hidden, cells = self.rnn_forward(inputs, list(hidden), list(cells), hidden, cells)
        top = torch.cat((hidden[-1], context), dim=1) if self.context_residual else hidden[-1]
        new_states = zip(torch.stack(hidden, dim=1), torch.stack(cells, dim=1), weights, strict=True)
        return self.output(top).log_softmax(dim=1), list(new_states)

    RNNDecoder.batch_score = batch_score
    RNNDecoder.batch_init_state = lambda self, encoded: None
    RNNDecoder.__bases__ += (BatchScorerInterface,)


def decode(options: argparse.Namespace) -> None:
    import soundfile

    if not options.unbatched:
        batch_the_rnn_decoder()
    from espnet2.bin.asr_inference import Speech2Text, get_parser

    config = yaml.safe_load(Path(options.config).read_text())
    support.check_keys(config, (action.dest for action in get_parser()._actions), "ESPnet")
    # A beam as large as the vocabulary gives empty output, and a larger one crashes.
    tokens = len(yaml.safe_load(Path(config["asr_train_config"]).read_text())["token_list"])
    config["beam_size"] = max(1, min(config["beam_size"], tokens - 3))
    recognizer = Speech2Text(**config, device="cuda" if options.gpus and torch.cuda.is_available() else "cpu")
    for module in recognizer.asr_model.encoder.modules():
        if type(module).__name__ == "RNNP":  # it applies its dropout in inference too
            module.dropout = 0.0

    def answer(paths: list[str]) -> Iterator[str]:
        for path in paths:
            candidates = recognizer(soundfile.read(path, dtype="float32")[0])
            yield candidates[0][0].replace("<unk>", "") if candidates else ""

    support.serve(lambda paths: list(answer(paths)))


if __name__ == "__main__":
    cli = argparse.ArgumentParser()
    cli.add_argument("action", choices=["asr", "lm", "decode"])
    cli.add_argument("config")
    cli.add_argument("--gpus", type=int, default=0)
    cli.add_argument("--average", type=int, default=1)
    cli.add_argument("--unbatched", action="store_true", help="ESPnet's own search, for every attention type")
    arguments = cli.parse_args()
    support.main(partial(decode if arguments.action == "decode" else train, arguments), OUT_OF_MEMORY)
