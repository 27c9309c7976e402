"""Runs the OpenNMT-py launcher's real train() and search, in the runtime."""

import errno
import json
import multiprocessing
import os
import shutil
import signal
from pathlib import Path
from unittest import mock

import run_opennmt
import torch
from for_all import support
from run_opennmt import checkpoints, onmt, opennmt_search

from testbed import stand_in_gpus
from testbed.tiny_opennmt import write_decode_config

RENDERED = Path(os.environ["PREPARED"], "rendered")
FORK = multiprocessing.get_context("fork")
KILLED = -signal.SIGKILL
_BUILD = onmt.train_single.build_trainer


def in_child(action):
    """The exit status of action, in a process whose patches end with it."""
    process = FORK.Process(target=support.guarded, args=(action,))
    process.start()
    process.join()
    return process.exitcode


def train(*arguments, folder=".", before=(), status=0, update="plain"):
    """Run the launcher's train(), after the patches in `before`. Gives training.json, or the log's last line.

    `update` is ORCHESTRATOR_UPDATE. The hooks here see the plain one only.
    """

    def action():
        os.environ["ORCHESTRATOR_UPDATE"] = update
        os.chdir(folder)
        options = run_opennmt.command_line().parse_args(["train", "train.yaml", *arguments])
        if options.gpus:
            stand_in_gpus.install()
        multiprocessing.get_context = lambda _method: FORK  # test_crashes.py spawns ranks; it takes seconds
        for patch in before:
            patch()
        run_opennmt.train(options)

    assert in_child(action) == status
    return log().splitlines()[-1] if status else json.loads(Path(folder, "training.json").read_text())


def log():
    return Path("log").read_text()


def weights(path):
    checkpoint = torch.load(path)
    return checkpoint["model"] | {f"generator.{name}": tensor for name, tensor in checkpoint["generator"].items()}


def assert_same_weights(folder, other, tolerance=0):
    torch.testing.assert_close(weights(f"{folder}/model.pt"), weights(f"{other}/model.pt"), rtol=0, atol=tolerance)


def losses(record):
    return [point["loss"] for point in record["curve"]]


def on_batch(action):
    """A patch that calls action(source, target) before each training batch."""

    def patch():
        forward = onmt.models.NMTModel.forward

        def watched(model, source, target, *args, **keywords):
            if model.training:
                action(source, target)
            return forward(model, source, target, *args, **keywords)

        onmt.models.NMTModel.forward = watched

    return patch


def at_batch(number, action, rank=0):
    """A patch that calls action() before one rank's batch of that number, counted from this start."""
    numbers = iter(range(1, 10**6))

    def count(*_):
        if next(numbers) == number and rank == (torch.distributed.is_initialized() and torch.distributed.get_rank()):
            action()

    return on_batch(count)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def keep_checkpoints():
    checkpoints.prune = shutil.rmtree = lambda *_, **__: None


def full_disk_at(step):
    def patch():
        save = torch.save

        def failing(value, file):
            if len(value["history"]) == step:
                file.write(b"half")
                raise OSError(errno.ENOSPC, "full")
            save(value, file)

        torch.save = failing

    return patch


def with_worker():
    support.usable_cores = lambda: 64


def without_speed_patches():
    os.environ["ORCHESTRATOR_SPEED_PATCHES"] = "off"


def batches_seen(*arguments, before=(), **keywords):
    """The source lines of each batch of a training."""

    def note(source, _target):
        with open("batches", "a") as file:
            print(json.dumps(source[:, :, 0].tolist()), file=file)

    train(*arguments, before=[*before, on_batch(note)], **keywords)
    folder = Path(keywords.get("folder", "."))
    tokens = torch.load(folder / "model.pt")["vocab"]["src"]
    batches = map(json.loads, (folder / "batches").read_text().splitlines())
    return [[" ".join(tokens[n] for n in line if tokens[n] != "<blank>") for line in batch] for batch in batches]


def searcher(*models, **changes):
    write_decode_config("decode.yaml", models, **changes)
    return opennmt_search.load_searcher(run_opennmt.parse(onmt.bin.translate._get_parser(), "decode.yaml"))


def translations(model, lines):
    return [found[0][0] for found in searcher(model).answer({"lines": lines, "beam_size": 1, "max_length": 12})]


def once(steps):
    return {"train_steps": steps, "valid_steps": steps, "save_checkpoint_steps": steps}


def exhaust_memory():
    raise torch.OutOfMemoryError("CUDA out of memory")


def built(*arguments, update="packed"):
    """The Supervisor of this folder's training, in this process, with OpenNMT-py's own update and the batches."""
    os.environ["ORCHESTRATOR_UPDATE"] = update
    options = run_opennmt.command_line().parse_args(["train", "train.yaml", *arguments])
    opt, found = run_opennmt.training_options(options), []
    chosen = run_opennmt.choice.first(opt, options.gpus)
    assert chosen.update == update, chosen

    def stop(supervisor, _train, stock_batches, *_, **__):
        trainer = supervisor._trainer
        plain = trainer._gradient_accumulation.args[0]
        found.extend([supervisor, plain, trainer._accum_batches(supervisor._feed(stock_batches))])

    with (
        mock.patch.object(run_opennmt.Supervisor, "_train", stop),
        mock.patch.object(onmt.train_single, "build_trainer", _BUILD),
    ):
        run_opennmt.train_rank(opt, options, chosen, 0)
    return found
