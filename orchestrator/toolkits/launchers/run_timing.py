"""Times updates of OpenNMT-py's and ESPnet's networks on random batches, for `doctor --train`.

Each request is a checkup.workloads.Network with its largest batch, and each answer a checkup.estimates.Timings.
"""

import argparse
import math
import multiprocessing
import os
import resource
import statistics
import sys
import time
import traceback
import types
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any

import torch
import yaml
from for_all import arithmetic, cpu_speedups, spinning, support

# The toolkits import these for nothing that we use.
sys.modules["spacy"] = types.ModuleType("spacy")
sys.modules.update(dict.fromkeys(["transformers", "wandb"]))  # type: ignore[arg-type]

import onmt.bin.train  # noqa: E402
import onmt.train_single  # noqa: E402
from for_opennmt import loss as opennmt_loss  # noqa: E402
from for_opennmt.packed import choice, proof  # noqa: E402
from for_opennmt.packed.update import PackedUpdate  # noqa: E402
from onmt.inputters.inputter import dict_to_vocabs  # noqa: E402

GROWTH, SIZES = 4, 4  # each batch is four times the one before, up to the full one
SLOWEST_BATCH_SECONDS = 6.0  # a size that would take longer is left to extrapolation
SECONDS_PER_SIZE, MOST_REPEATS = 0.5, 10
CONFIG = Path("timed.yaml")
# A function that computes the gradients of a batch of so many examples, and the optimizer's step.
Learner = tuple[Callable[[int], Any], Callable[[], Any]]


def opennmt_options(request: dict[str, Any], gpus: int) -> Any:
    opt = onmt.bin.train._get_parser().parse_args(["-config", str(CONFIG), *(["-gpu_ranks", "0"] if gpus else [])])
    onmt.utils.parse.ArgumentParser.update_model_opts(opt)
    opt.data, opt.data_task = {}, "seq2seq"  # what its checks of the corpora would have set
    opt.batch_size = request["examples"] * (request["length"] if opt.batch_type == "tokens" else 1)
    return opt


def opennmt_learner(request: dict[str, Any], device: str, update: str) -> Learner:
    gpus = int(device == "cuda")
    opt, device_id = opennmt_options(request, gpus), gpus - 1
    specials = ["<unk>", "<blank>", "<s>", "</s>"]
    words = {side: specials + [f"{side}{index}" for index in range(request["vocabulary"])] for side in ("src", "tgt")}
    vocabs = dict_to_vocabs(words | {"data_task": opt.data_task})
    model = onmt.train_single.build_model(opt, opt, vocabs, None, device_id)
    optimizer = onmt.train_single.Optimizer.from_opt(model, opt)
    trainer = onmt.train_single.build_trainer(opt, device_id, model, vocabs, optimizer)
    precision = arithmetic.resolve(request["precision"], gpus, opt.dec_hid_size)
    arithmetic.apply(model, precision, gpus)

    def batches(examples: int, place: str) -> list[dict[str, Any]]:
        source, target = torch.randint(4, len(words["src"]), (2, examples, request["length"], 1), device=place)
        lengths = torch.full([examples], request["length"], device=place)
        return [{"src": source, "tgt": target, "srclen": lengths, "tgtlen": lengths, "seed": 1}] * request["batches"]

    if update != "plain":
        options = argparse.Namespace(gpus=gpus, precision=precision, r_drop=0.0)
        packed = PackedUpdate(trainer, opt, options, compiled=update == "compiled")
        proof.prove(packed, trainer._gradient_accumulation, batches(2, "cpu"))
        # The host steps the optimizer while the GPU still replays, so the two are timed together.
        return lambda examples: packed(batches(examples, "cpu"), examples * request["length"]), lambda: None
    step, optimizer.step = optimizer.step, lambda: None  # timed apart: it does not grow with the batch

    def learn(examples: int) -> None:
        counts = onmt.utils.Statistics()
        trainer._gradient_accumulation(
            batches(examples, device), examples * request["length"], counts, onmt.utils.Statistics()
        )
        if counts.n_batchs < request["batches"]:  # OpenNMT-py drops a batch that does not fit
            raise torch.OutOfMemoryError

    return learn, step


def espnet_learner(request: dict[str, Any], device: str) -> Learner:
    from espnet2.tasks.asr import ASRTask  # it takes long to import, and each network has a process of its own
    from espnet2.tasks.lm import LMTask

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


def time_network(request: dict[str, Any], device: str, update: str) -> dict[str, Any]:
    sizes = sorted({math.ceil(request["examples"] / GROWTH**power) for power in range(SIZES)})
    timed: list[dict[str, float]] = []
    try:
        learn, step = (
            opennmt_learner(request, device, update)
            if request["kind"] == "opennmt"
            else espnet_learner(request, device)
        )
        learn(1)
        step()  # the first update also makes the optimizer's state
        for examples in sizes:
            if len(timed) >= 2 and next_batch_seconds(timed) > SLOWEST_BATCH_SECONDS:
                break
            timed.append(time_size((learn, step), examples, request["batches"], device))
    except torch.OutOfMemoryError:
        if update != "plain":  # a training would go on with the plain update
            raise
        return {"timed": timed, "too_large": sizes[len(timed)]}
    return {"timed": timed}


def on_gpu(request: dict[str, Any], update: str) -> dict[str, Any]:
    support.check_gpu(1)
    machine = {"device_bytes": torch.cuda.get_device_properties(0).total_memory}
    return time_network(request, "cuda", update) | machine | {"device": support.provenance("torch", 1)["device"]}


def on_cpu(request: dict[str, Any], update: str) -> dict[str, Any]:
    spinning.stop_while_busy.cache_clear()  # a fork has none of its parent's threads
    spinning.stop_while_busy()
    return time_network(request | {"batches": 1}, "cpu", update)


def timed_apart(request: dict[str, Any], gpus: int, update: str) -> dict[str, Any]:
    """In a process of its own: a peak of memory cannot be reset, and a failed capture can leave CUDA unusable."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn" if gpus else "fork")) as child:
        if gpus:
            return child.submit(on_gpu, request, update).result()
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        machine = {"device_bytes": memory, "device": support.provenance("torch", 0)["device"]}
        try:
            return child.submit(on_cpu, request, update).result() | machine
        except BrokenProcessPool:  # the system kills a process that outgrows the memory
            return {"timed": []} | machine


def answer(gpus: int, request: dict[str, Any]) -> dict[str, Any]:
    """With the update that a training would take, after the same proof and with the same way back."""
    CONFIG.write_text(yaml.safe_dump(request["config"]))
    if request["kind"] != "opennmt":
        return timed_apart(request, gpus, "plain")
    chosen = choice.first(opennmt_options(request, gpus), gpus)
    while True:
        try:
            return timed_apart(request, gpus, chosen.update) | chosen._asdict()
        except Exception as error:
            if chosen.update == "plain":
                raise
            traceback.print_exc()
            chosen = choice.after(chosen, choice.in_one_line(error))


def serve(gpus: int) -> None:
    if not gpus and support.speed_patches_wanted():
        cpu_speedups.apply()
        opennmt_loss.apply()
    support.serve(partial(answer, gpus))


if __name__ == "__main__":
    cli = argparse.ArgumentParser()
    cli.add_argument("--gpus", type=int, default=0)
    support.main(partial(serve, cli.parse_args().gpus))
