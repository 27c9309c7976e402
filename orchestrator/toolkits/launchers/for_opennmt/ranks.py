"""One OpenNMT-py training in processes of its own (ranks), one for each GPU."""

import errno
import multiprocessing.connection
import signal
import socket
from collections.abc import Callable
from typing import Any, NamedTuple

import onmt.utils.distributed
import torch
from for_all import support
from for_opennmt.packed.choice import in_one_line

_LARGEST_MESSAGE_BYTES = 100 * 2**20
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)


class Ending(NamedTuple):
    """How a rank failed."""

    status: int
    text: str  # for the end of the log
    error: str | None  # in one line; None if the cause lies outside the computation, as with a full disk
    shortage: str | None = None  # in one line, if the machine's memory or disk ran out


def placement(config: dict[str, Any], gpus: int) -> list[str]:
    """Options for the GPUs at hand. They share the config's batches per update between them."""
    if not gpus:
        return []
    counts = config.get("accum_count", [1])
    counts = counts if isinstance(counts, list) else [counts]
    if any(count % gpus for count in counts):
        raise support.Failure(f"{gpus} GPUs cannot share {counts[0]} batches per update evenly.")
    with socket.socket() as probe:  # the default port collides between jobs on one node
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return [
        *("-world_size", str(gpus), "-gpu_ranks", *map(str, range(gpus))),
        *("-accum_count", *(str(count // gpus) for count in counts)),
        *("-master_ip", "127.0.0.1", "-master_port", str(port)),
        *("-timeout", "3600"),  # the other ranks wait while the first validates
    ]


def join(opt: Any, rank: int) -> None:
    """Meet the other ranks. The loss is already divided by the tokens of all; OpenNMT-py divides by the ranks again."""
    torch.set_num_threads(max(1, torch.get_num_threads() // opt.world_size))  # the step's threads are for all ranks
    onmt.utils.distributed.multi_init(opt, rank)
    stock = onmt.utils.distributed.all_reduce_and_rescale_tensors

    def add_up(gradients: list[Any], _ranks: float) -> None:
        stock(gradients, 1.0, min(_LARGEST_MESSAGE_BYTES, sum(each.nbytes for each in gradients)))

    onmt.utils.distributed.all_reduce_and_rescale_tensors = add_up


def _run_rank(target: Callable[[int], None], rank: int, failures: Any, out_of_memory: str) -> None:
    try:
        target(rank)
    except (Exception, support.Failure) as error:
        status, text = support.explain(error, out_of_memory)
        is_unforeseen = status == 1 and isinstance(error, Exception)
        shortage = in_one_line(error) if status == errno.ENOSPC else None
        # Short enough for the pipe to hold every rank's.
        failures.put(Ending(status, text[-4000:], in_one_line(error) if is_unforeseen else None, shortage))
        support.exit_with(status, "")


def run(target: Callable[[int], None], count: int, out_of_memory: str) -> Ending | None:
    """Run target(rank) in `count` new processes. If one fails, end the others at once, and say how it failed.

    OpenNMT-py's own parent exits 0 when a rank dies. The other ranks then wait, or fail with errors of their own.
    """
    spawn = multiprocessing.get_context("spawn")
    failures = spawn.SimpleQueue()
    ranks = [spawn.Process(target=_run_rank, args=(target, rank, failures, out_of_memory)) for rank in range(count)]
    for rank in ranks:
        rank.start()
    while None in (statuses := [rank.exitcode for rank in ranks]) and not any(statuses):
        # A rank's data worker holds its sentinel open, hence the timeout.
        multiprocessing.connection.wait([rank.sentinel for rank in ranks if rank.exitcode is None], timeout=0.5)
    if not any(statuses):
        return None
    for rank in ranks:
        rank.kill()
    for rank in ranks:
        rank.join()  # its GPU memory is free for another attempt
    if signals := [-status for status in statuses if status and status < 0]:
        memory = " The system does that when memory runs out." if signals[0] == 9 else ""
        cause = f"A GPU's process was killed by signal {signals[0]}.{memory}"
        return Ending(1, f"CAUSE: {cause}\n", cause if signals[0] in _CRASHES else None, cause if memory else None)
    if failures.empty():  # a library has ended the process itself
        status = next(filter(None, statuses))
        return Ending(status, "", f"A GPU's process exited with status {status}.")
    return Ending(*failures.get())
