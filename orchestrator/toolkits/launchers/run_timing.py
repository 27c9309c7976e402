"""Times updates of OpenNMT-py's and ESPnet's networks on random batches, for `doctor --train`.

Each request is a checkup.workloads.Network with its largest batch, and each answer a checkup.estimates.Timings.
"""

import argparse
import gc
import math
import multiprocessing
import os
import resource
import statistics
import sys
import time
import types
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any

import torch
import yaml
from for_all import cpu_speedups, support

# The toolkits import these for nothing that we use.
sys.modules["spacy"] = types.ModuleType("spacy")
sys.modules.update(dict.fromkeys(["transformers", "wandb"]))  # type: ignore[arg-type]

import onmt.bin.train  # noqa: E402
import onmt.train_single  # noqa: E402
from espnet2.tasks.asr import ASRTask  # noqa: E402
from espnet2.tasks.lm import LMTask  # noqa: E402
from onmt.inputters.inputter import dict_to_vocabs  # noqa: E402

GROWTH, SIZES = 4, 4  # each batch is four times the one before, up to the full one
SLOWEST_BATCH_SECONDS = 6.0  # a size that would take longer is left to extrapolation
SECONDS_PER_SIZE, MOST_REPEATS = 0.5, 10
CONFIG = Path("timed.yaml")
# A function that computes the gradients of a batch of so many examples, and the optimizer's step.
Learner = tuple[Callable[[int], None], Callable[[], Any]]


def opennmt_learner(request: dict[str, Any], device: str) -> Learner:
    ranks, device_id = (["-gpu_ranks", "0"], 0) if device == "cuda" else ([], -1)
    opt = onmt.bin.train._get_parser().parse_args(["-config", str(CONFIG), *ranks])
    onmt.utils.parse.ArgumentParser.update_model_opts(opt)
    opt.data, opt.data_task = {}, "seq2seq"  # what its checks of the corpora would have set
    torch.backends.cudnn.allow_tf32 = False  # as in an fp32 training
    specials = ["<unk>", "<blank>", "<s>", "</s>"]
    words = {side: specials + [f"{side}{index}" for index in range(request["vocabulary"])] for side in ("src", "tgt")}
    vocabs = dict_to_vocabs(words | {"data_task": opt.data_task})
    model = onmt.train_single.build_model(opt, opt, vocabs, None, device_id)
    optimizer = onmt.train_single.Optimizer.from_opt(model, opt)
    trainer = onmt.train_single.build_trainer(opt, device_id, model, vocabs, optimizer)
    step, optimizer.step = optimizer.step, lambda: None  # timed apart: it does not grow with the batch

    def learn(examples: int) -> None:
        source, target = torch.randint(4, len(words["src"]), (2, examples, request["length"], 1), device=device)
        batch = {"src": source, "tgt": target, "srclen": torch.full([examples], request["length"], device=device)}
        counts = onmt.utils.Statistics()
        trainer._gradient_accumulation([batch] * request["batches"], target.numel(), counts, onmt.utils.Statistics())
        if counts.n_batchs < request["batches"]:  # OpenNMT-py drops a batch that does not fit
            raise torch.OutOfMemoryError

    return learn, step


def espnet_learner(request: dict[str, Any], device: str) -> Learner:
    task = ASRTask if request["kind"] == "asr" else LMTask
    args = task.get_parser().parse_args(["--config", str(CONFIG)])
    args.token_list = ["<blank>", "<unk>", *map(str, range(request["vocabulary"] - 3)), "<sos/eos>"]
    args.normalize = None  # it needs a corpus's statistics, and costs nothing
    torch.backends.cudnn.deterministic, torch.backends.cudnn.allow_tf32 = args.cudnn_deterministic, True
    model = task.build_model(args).to(device).train()
    (optimizer,) = task.build_optimizers(args, model)

    def learn(examples: int) -> None:
        batch = {"text": torch.randint(2, request["vocabulary"] - 1, (examples, request["length"]), device=device)}
        if request["samples"]:
            batch["speech"] = 0.1 * torch.randn(examples, request["samples"], device=device)
        lengths = {
            f"{name}_lengths": torch.full([examples], each.size(1), device=device) for name, each in batch.items()
        }
        optimizer.zero_grad()
        model(**batch, **lengths)[0].backward()

    def step() -> None:
        torch.nn.utils.clip_grad_norm_(model.parameters(), args.grad_clip)
        optimizer.step()

    return learn, step


def seconds_of(action: Callable[[], Any], device: str) -> float:
    started = time.perf_counter()
    action()
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - started


def peak_bytes(device: str) -> int:
    if device == "cuda":
        return int(torch.cuda.max_memory_reserved())
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def time_size(learner: Learner, examples: int, batches: int, device: str) -> dict[str, float]:
    learn, step = learner
    updates: list[tuple[float, float]] = []
    # A GPU's first batch of a new shape also chooses kernels and reserves memory.
    fewest = 3 if device == "cuda" else 1
    while len(updates) < fewest or (len(updates) < MOST_REPEATS and sum(map(sum, updates)) < SECONDS_PER_SIZE):
        updates.append((seconds_of(partial(learn, examples), device), seconds_of(step, device)))
    return {
        "examples": examples,
        "batch_seconds": statistics.median_low(seconds for seconds, _ in updates) / batches,
        "optimizer_seconds": statistics.median_low(seconds for _, seconds in updates),
        "peak_bytes": peak_bytes(device),
    }


def next_batch_seconds(timed: list[dict[str, float]]) -> float:
    """Only the part that grows with the batch counts fourfold: an LSTM's small batches all cost about the same."""
    before, last = (each["batch_seconds"] for each in timed[-2:])
    return last + GROWTH * max(0.0, last - before)


def time_network(request: dict[str, Any], device: str) -> dict[str, Any]:
    CONFIG.write_text(yaml.safe_dump(request["config"]))
    sizes = sorted({math.ceil(request["examples"] / GROWTH**power) for power in range(SIZES)})
    timed: list[dict[str, float]] = []
    try:
        learn, step = (opennmt_learner if request["kind"] == "opennmt" else espnet_learner)(request, device)
        learn(1)
        step()  # the first update also makes the optimizer's state
        for examples in sizes:
            if len(timed) >= 2 and next_batch_seconds(timed) > SLOWEST_BATCH_SECONDS:
                break
            timed.append(time_size((learn, step), examples, request["batches"], device))
    except torch.OutOfMemoryError:
        return {"timed": timed, "too_large": sizes[len(timed)]}
    return {"timed": timed}


def on_gpu(request: dict[str, Any]) -> dict[str, Any]:
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    return time_network(request, "cuda") | {"device_bytes": torch.cuda.get_device_properties(0).total_memory}


def on_cpu(request: dict[str, Any]) -> dict[str, Any]:
    """In a process of its own, since a process's peak memory cannot be reset."""
    machine = {"device_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")}
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        try:
            return child.submit(time_network, request | {"batches": 1}, "cpu").result() | machine
        except BrokenProcessPool:  # the system kills a process that outgrows the memory
            return {"timed": []} | machine


def serve(gpus: int) -> None:
    support.check_gpu(gpus)
    if not gpus and support.speed_patches_wanted():
        cpu_speedups.apply()
    device = {"device": support.provenance("torch", gpus)["device"]}
    support.serve(lambda request: (on_gpu if gpus else on_cpu)(request) | device)


if __name__ == "__main__":
    cli = argparse.ArgumentParser()
    cli.add_argument("--gpus", type=int, default=0)
    support.main(partial(serve, cli.parse_args().gpus))
