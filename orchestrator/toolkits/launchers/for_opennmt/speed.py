"""Patches that only make OpenNMT-py faster. ORCHESTRATOR_SPEED_PATCHES=off leaves them out."""

import gc
import multiprocessing
import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from for_all import support
from for_opennmt.batches import Batch, BatchOrder, Place
from onmt.constants import DefaultTokens
from onmt.transforms.misc import FilterTooLongTransform

BATCHES_AHEAD = 256  # enough to train on while the worker reads and sorts its next bucket


class QuickBatchOrder(BatchOrder):
    """The same batches for a fraction of the work, where the text is only filtered by length."""

    def transformed(self, reader: Any, pairs: Iterator[tuple[str, str]]) -> list[Any]:
        """OpenNMT-py splits each line four times and joins it again. The filter only needs the count of spaces."""
        filters = reader.transform.transforms
        if not all(type(each) is FilterTooLongTransform for each in filters) or self.stock.copy:
            return super().transformed(reader, pairs)
        source_limit = min((each.src_seq_length for each in filters), default=sys.maxsize)
        target_limit = min((each.tgt_seq_length - 2 for each in filters), default=sys.maxsize)
        return [
            {"src": {"src": source}, "tgt": {"tgt": target}}
            for source, target in ((source.strip(), target.strip()) for source, target in pairs)
            if source and source.count(" ") < source_limit and target.count(" ") < target_limit
        ]

    def tensors(self, batch: list[Any]) -> dict[str, Any]:
        """OpenNMT-py makes a tensor of each line. Here one look-up and one array serve each side."""
        if self.stock.copy:
            return super().tensors(batch)
        vocabs = self.stock.vocabs
        tensors: dict[str, Any] = {}
        for side, form in (("src", "{}"), ("tgt", f"{vocabs['decoder_start_token']} {{}} {DefaultTokens.EOS}")):
            lines = [form.format(example[side][side]) for example, _ in batch]
            lengths = np.array([line.count(" ") + 1 for line in lines], np.int64)
            ids = np.full((len(lines), lengths.max()), vocabs[side][DefaultTokens.PAD], np.int64)
            ids[np.arange(ids.shape[1]) < lengths[:, None]] = vocabs[side](" ".join(lines).split(" "))
            tensors |= {side: torch.from_numpy(ids[:, :, None]), f"{side}len": torch.from_numpy(lengths)}
        return tensors


def worker_pays(gpus: int) -> bool:
    """Whether to make batches in another process. On a CPU, the cores are better spent on the update."""
    return gpus > 0 and support.usable_cores() > gpus


def _converted(batch: Batch, kind: type, convert: Any) -> Batch:
    """Batches travel as arrays: torch would send each tensor through shared memory, which containers lack."""
    tensors = {key: convert(value) if isinstance(value, kind) else value for key, value in batch.tensors.items()}
    return batch._replace(tensors=tensors)


def _make(batches: Iterator[Batch], sender: Any, receiver: Any) -> None:
    receiver.close()  # so that sending fails once the trainer is gone
    torch.set_num_threads(1)
    gc.freeze()  # what the trainer left may be on a GPU, which a forked process must not touch
    gc.set_threshold(5_000_000)  # or most of the time goes into searching a bucket for cycles
    with suppress(BrokenPipeError):
        try:
            for batch in batches:
                sender.send(_converted(batch, torch.Tensor, torch.Tensor.numpy))
        except BrokenPipeError:
            raise
        except (Exception, support.Failure) as error:
            sender.send(support.explain(error, "Lower toolkit.bucket_size.")[1])
    os._exit(0)


def _receive(receiver: Any, ready: "queue.Queue[Any]") -> None:
    with suppress(EOFError, OSError):
        while True:
            ready.put(receiver.recv())
    ready.put("The process that makes batches was killed. The system does that when memory runs out.")


def made_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The same batches, made by a worker. It is forked, so it has every patch of this process."""
    fork = multiprocessing.get_context("fork")
    receiver, sender = fork.Pipe(duplex=False)
    worker = fork.Process(target=_make, args=(batches, sender, receiver), daemon=True)
    worker.start()
    sender.close()
    ready: queue.Queue[Any] = queue.Queue(BATCHES_AHEAD)
    threading.Thread(target=_receive, args=(receiver, ready), daemon=True).start()
    try:
        while not isinstance(message := ready.get(), str):
            yield _converted(message, np.ndarray, torch.from_numpy)
        print(message, file=sys.stderr)
        raise support.Failure(message.strip().rpartition("\n")[2].removeprefix("CAUSE: "))
    finally:
        worker.kill()


def batches(stock: Any, seed: int, first: Place, rank: int, ranks: int, ahead: bool) -> Iterator[Batch]:
    """What batches.batches gives, made quickly and, if asked, ahead."""
    made = QuickBatchOrder(stock, seed).batches(first, rank, ranks)
    return made_ahead(made) if ahead else made
