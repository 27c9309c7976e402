"""Several GPUs, with a CPU process for each."""

import errno
import time
from functools import partial

import torch
from opennmt_training import (
    assert_same_weights,
    at_batch,
    die,
    exhaust_memory,
    full_disk_at,
    losses,
    train,
    with_worker,
)

from testbed.tiny_opennmt import write_task


def test_two_ranks_learn_what_one_does():
    """With plain SGD, where a gradient of the wrong scale shows. The second training goes on with fewer GPUs."""
    for folder in ("one", "two", "moved"):
        write_task(folder, accum_count=[4], optim="sgd", learning_rate=0.1)
    one = train("--gpus=1", "--average=2", folder="one")
    train("--gpus=2", folder="moved", before=[at_batch(7, die, rank=1)], status=1)
    for folder, gpus in (("two", 2), ("moved", 1)):
        record = train(f"--gpus={gpus}", "--average=2", folder=folder, before=[with_worker])
        torch.testing.assert_close(losses(record), losses(one), rtol=0, atol=1e-5)
        assert record["device"] == f"{gpus} x stand-in GPU" and losses(record)[-1] < losses(record)[0] - 0.1
    assert_same_weights("two", "one", 1e-5)


def test_one_failing_rank_ends_all_at_once_with_its_cause():
    def crash():
        raise KeyError("a bug")

    write_task(".", accum_count=[4])
    for batch, fault, cause in (
        (1, exhaust_memory, "CAUSE: Out of GPU memory at step 1. Halve"),  # it has no gradients
        (2, exhaust_memory, "CAUSE: Out of GPU memory at step 1. Halve"),  # it has some
        (1, die, "CAUSE: A GPU's process was killed by signal 9"),
        (1, crash, "KeyError: 'a bug'"),
    ):
        for others in ([], [at_batch(1, partial(time.sleep, 3600))]):  # they lose their connection, or they hang
            patches = [with_worker, at_batch(batch, fault, rank=1), *others]
            assert train("--gpus=2", before=patches, status=1).startswith(cause)
    train("--gpus=2", before=[full_disk_at(1)], status=errno.ENOSPC)
