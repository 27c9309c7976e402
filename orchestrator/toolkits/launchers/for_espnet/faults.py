"""Patches that mend ESPnet's faults. They are always in force, and each says which fault it mends."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from for_all import support

OUTPUT = Path("checkpoints")
NEWEST, PREVIOUS = OUTPUT / "checkpoint.pth", OUTPUT / "previous.pth"
_BATCHES_AHEAD = 8
Batch = Sequence[str]  # the keys of its examples


def save_atomically() -> None:
    """ESPnet overwrites its only checkpoint in place."""
    torch_save = torch.save

    def save(value: Any, target: Any, *more: Any, **options: Any) -> None:
        if not isinstance(target, str | Path):  # pickling a tensor saves it to a buffer
            torch_save(value, target, *more, **options)
            return
        if Path(target) == NEWEST and NEWEST.exists():
            NEWEST.replace(PREVIOUS)
        support.write_atomically(Path(target), lambda file: torch_save(value, file, *more, **options))

    torch.save = save


def recover() -> int:
    """Leave a whole checkpoint where ESPnet looks for one, and return its epoch (0 if there is none)."""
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


def average_best_epochs(ranked: list[int], count: int) -> tuple[list[int], dict[str, Any]]:
    """The first count of the ranked epochs that are whole, and the mean of their weights.

    ESPnet's own choice goes through a 'best' link, which a crash can leave dangling.
    """
    chosen = [epoch for epoch in ranked if support.is_whole(OUTPUT / f"{epoch}epoch.pth")][:count]
    weights = [torch.load(OUTPUT / f"{epoch}epoch.pth", map_location="cpu") for epoch in chosen]
    return chosen, {
        name: sum(each[name] for each in weights) / len(weights) if best.is_floating_point() else best
        for name, best in weights[0].items()
    }


def watch_epochs(epochs: int, finished: int) -> None:
    """Report progress, and fail on a loss that is not a number: ESPnet would skip every batch.

    A batch's figures are read when its update has ended. Reading them before the backward pass would stall a GPU.
    """
    from espnet2.train.trainer import Trainer

    stock, progress = Trainer.train_one_epoch, None

    def train_one_epoch(iterator: Any, reporter: Any, **options: Any) -> bool:
        nonlocal progress
        batches = len(iterator)
        progress = progress or support.Progress(epochs * batches, finished * batches)
        start = (reporter.epoch - 1) * batches
        progress.update(start, saved=True)
        register, close, count = reporter.register, reporter.next, 0
        held: list[tuple[dict[str, Any], Any]] = []

        def hold(stats: dict[str, Any], weight: Any = None) -> None:
            if "loss" in stats:
                held.append((stats, weight))
            else:
                register(stats, weight)

        def check_and_close() -> None:
            nonlocal count
            count += 1
            stats, weight = held.pop()
            if not math.isfinite(float(stats["loss"])):
                raise support.Failure(support.DIVERGED.format(step=start + count))
            assert progress
            progress.update(start + count, 100 * float(stats["acc"]) if "acc" in stats else None)
            register(stats, weight)
            close()

        reporter.register, reporter.next = hold, check_and_close
        if stock(iterator=iterator, reporter=reporter, **options):
            raise support.Failure(support.DIVERGED.format(step=start + count))
        return False

    Trainer.train_one_epoch = train_one_epoch


def _pieces(batch: Batch, long_lines: dict[str, int], most_tokens: int) -> Iterator[Batch]:
    """The batch itself if, padded to its longest line, it has at most most_tokens; else parts that have."""
    if len(batch) * max(long_lines.get(key, 0) for key in batch) <= most_tokens:
        yield batch
        return
    rest = sorted(batch, key=lambda key: -long_lines.get(key, 0))
    while rest:
        size = max(1, most_tokens // long_lines[rest[0]]) if rest[0] in long_lines else len(rest)
        yield tuple(rest[:size])
        rest = rest[size:]


def split_huge_batches() -> None:
    """The folded sampler sizes a batch by its shortest line, and the batch is then padded to its longest.

    A batch is split only if that makes it more than twice the size that the settings ask for.
    """
    from espnet2.tasks import abs_task

    stock = abs_task.build_batch_sampler

    def build_batch_sampler(**options: Any) -> Any:
        sampler = stock(**options)
        if options["type"] == "folded":
            longest = 2 * options["fold_lengths"][0]
            with open(options["shape_files"][0], encoding="utf-8") as shapes:
                lengths = ((key, int(shape)) for key, shape in map(str.split, shapes))
                long_lines = {key: length for key, length in lengths if length > longest}
            split = partial(_pieces, long_lines=long_lines, most_tokens=longest * options["batch_size"])
            sampler.batch_list = [piece for batch in sampler.batch_list for piece in split(batch)]
        return sampler

    abs_task.build_batch_sampler = build_batch_sampler


@contextmanager
def _drawing_from(seed: int) -> Iterator[None]:
    """Seed every generator of the CPU, and put each back as it was afterwards."""
    python_state, numpy_state, torch_state = random.getstate(), np.random.get_state(), torch.get_rng_state()
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        torch.set_rng_state(torch_state)


@dataclass(frozen=True)
class _SeededBatches:
    """One epoch, as a dataset of whole batches. A worker gets it whole, so it needs no patch of its own."""

    examples: Any
    collate: Any
    batches: Sequence[Batch]
    seed: int
    epoch: int

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> Any:
        with _drawing_from(random.Random(f"{self.seed} {self.epoch} {index}").getrandbits(32)):
            return self.collate([self.examples[key] for key in self.batches[index]])


def _as_it_is(batch: Any) -> Any:
    return batch


def seed_each_batch() -> None:
    """ESPnet seeds each worker, so the augmentation of a clip would depend on how many workers there are.

    It already derives the order of the batches and the model's random draws from the seed and the epoch.
    """
    from espnet2.iterators.sequence_iter_factory import SequenceIterFactory

    stock = SequenceIterFactory.build_iter

    def build_iter(factory: Any, epoch: int, shuffle: bool | None = None) -> Any:
        order = stock(factory, epoch, shuffle).batch_sampler
        return torch.utils.data.DataLoader(
            _SeededBatches(factory.dataset, factory.collate_fn, order, factory.seed, epoch),
            batch_size=None,
            collate_fn=_as_it_is,
            num_workers=factory.num_workers,
            # Batches of long clips take far longer to make than others, so some are kept in hand.
            prefetch_factor=max(2, _BATCHES_AHEAD // factory.num_workers) if factory.num_workers else None,
            pin_memory=factory.pin_memory,
        )

    SequenceIterFactory.build_iter = build_iter


def skip_missing_transcripts(model: Any) -> None:
    """A direct translator would learn from an empty transcript that nothing is said in the clip."""
    stock = model._calc_asr_ctc_loss

    def transcript_loss(encoded: Any, frames: Any, transcripts: Any, lengths: Any) -> tuple[Any, Any]:
        if not len(known := lengths.nonzero()[:, 0]):
            return encoded.new_zeros(()), None
        loss, error_rate = stock(encoded[known], frames[known], transcripts[known], lengths[known])
        return loss * len(known) / len(lengths), error_rate

    model._calc_asr_ctc_loss = transcript_loss


def stop_encoder_dropout(model: Any) -> None:
    """The projected RNN encoder applies its dropout in inference too."""
    for module in model.encoder.modules():
        if type(module).__name__ == "RNNP":
            module.dropout = 0.0


def workable_beam(beam_size: int, tokens: int) -> int:
    """A beam as large as the vocabulary gives empty output, and a larger one crashes."""
    return max(1, min(beam_size, tokens - 3))
