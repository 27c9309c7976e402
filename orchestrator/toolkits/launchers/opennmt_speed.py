"""Patches that only make OpenNMT-py faster. ORCHESTRATOR_SPEED_PATCHES=off leaves them out."""

import gc
import multiprocessing
import os
import queue
import sys
import threading
import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import launcher_support as support
import numpy as np
import torch

BATCHES_AHEAD = 256  # enough to train on while the worker reads and sorts its next bucket


def skip_spacy() -> None:
    """spaCy is a third of OpenNMT-py's import time, for a transform that we never use."""
    sys.modules["spacy"] = types.ModuleType("spacy")


def worker_pays(gpus: int) -> bool:
    """Whether to make batches in another process. On a CPU, the cores are better spent on the update."""
    return gpus > 0 and support.usable_cores() > gpus


def _converted(batch: Any, kind: type, convert: Any) -> Any:
    """Batches travel as arrays: torch would send each tensor through shared memory, which containers lack."""
    tensors = {key: convert(value) if isinstance(value, kind) else value for key, value in batch.tensors.items()}
    return batch._replace(tensors=tensors)


def _make(batches: Iterator[Any], sender: Any, receiver: Any) -> None:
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


def made_ahead(batches: Iterator[Any]) -> Iterator[Any]:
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
