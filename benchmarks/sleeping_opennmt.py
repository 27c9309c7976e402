"""Run in the runtime by gpu_path.py: the launcher's train() on a stand-in GPU, whose work on a batch is a sleep."""

import json
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

BATCHES, SECONDS_A_BATCH = 800, 0.030


def main(ranks: int) -> None:
    """Write wait.json. With several `ranks`, this process gets the batches of the first, and the others do not run."""
    sys.path.insert(0, str(Path(__file__).parents[1]))
    import yaml

    from testbed import stand_in_gpus

    # isort: split
    from for_opennmt.batches import BatchOrder

    launcher, in_order = stand_in_gpus.run_opennmt, BatchOrder.batches
    stand_in_gpus.install()
    BatchOrder.batches = lambda order, first, *_: in_order(order, first, 0, ranks)
    # The model does no work, so it is small. The bucket is that of a corpus of WMT's size.
    small = {"hidden_size": 8, "word_vec_size": 8, "transformer_ff": 8, "enc_layers": 1, "dec_layers": 1}
    config = yaml.safe_load(Path("train.yaml").read_text()) | small | {"bucket_size": 65_536, "report_every": 10**6}
    Path("small.yaml").write_text(yaml.dump(config))
    starts: list[float] = []
    sleeps: list[float] = []
    tokens: list[int] = []

    def sleep(trainer: Any, batches: Iterable[Any], _normalization: int, total: Any, recent: Any) -> None:
        starts.append(time.monotonic())
        for batch in batches:
            before = time.monotonic()
            time.sleep(SECONDS_A_BATCH)
            sleeps.append(time.monotonic() - before)
            tokens.append(int(batch["tgtlen"].sum()))
            total.n_batchs, recent.n_words = total.n_batchs + 1, 1
        trainer.optim._training_step += 1
        if len(sleeps) >= BATCHES:
            share = 1 - sum(sleeps) / (time.monotonic() - starts[1])
            wait = {"share": share, "batches": len(sleeps), "tokens": sum(tokens) / len(tokens)}
            Path("wait.json").write_text(json.dumps(wait | {"first_seconds": starts[1] - starts[0]}))
            os._exit(0)

    trainer = launcher.onmt.trainer.Trainer
    start = trainer._start_report_manager
    trainer._start_report_manager = lambda *args, **more: starts.append(time.monotonic()) or start(*args, **more)
    trainer._gradient_accumulation = sleep
    launcher.train(launcher.command_line().parse_args(["train", "small.yaml", "--gpus=1"]))


if __name__ == "__main__":
    main(int(sys.argv[1]))
