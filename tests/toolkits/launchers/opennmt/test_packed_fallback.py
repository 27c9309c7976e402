"""No fault in the packed update costs a result, and it stops and resumes as the plain one does."""

import errno
import os
import signal
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
import torch
from for_opennmt.packed import networks, replay
from for_opennmt.packed.update import PackedUpdate
from opennmt_training import assert_same_weights, at_batch, die, exhaust_memory, full_disk_at, log, losses, once, train

from testbed import stand_in_graphs
from testbed.tiny_opennmt import LSTM, TRANSFORMER, write_task


def stretches(record):
    return [(each["from_step"], each["update"]) for each in record["updates"]]


def at_update(step, action, rank=0):
    """A patch that calls action(update) before one rank's packed update of that step."""

    def patch():
        call = PackedUpdate.__call__

        def watched(update, *arguments):
            if (update.trainer.optim.training_step, max(0, update.trainer.gpu_rank)) == (step, rank):
                action(update)
            return call(update, *arguments)

        PackedUpdate.__call__ = watched

    return patch


def leaking_attention():
    networks._HIDDEN = -1.0


def wrong_gradient():
    layer = networks.encoder_layer
    networks.encoder_layer = lambda *given: (lambda out: 1.1 * out - 0.1 * out.detach())(layer(*given))


def stale_input():
    replay.Replayed.run = lambda self, table: self._graphs[table.shape][0].replay()


def frozen_dropout():
    run = stand_in_graphs.Graph.replay
    stand_in_graphs.Graph.replay = lambda graph: (torch.manual_seed(0), run(graph))


def waiting_layer():
    layer = networks.encoder_layer
    networks.encoder_layer = lambda one, states, bias: states.sum().item() and layer(one, states, bias)


def idle_optimizer():
    torch._fused_adam_ = lambda *_, **__: None


def crashing_capture():
    import faulthandler

    faulthandler.disable()
    torch.cuda.graph = lambda *_, **__: os.kill(os.getpid(), signal.SIGSEGV)


def exiting_library():
    torch.cuda.graph = lambda *_, **__: os._exit(3)


def test_a_fault_that_the_proof_finds_gives_the_plain_updates_model():
    write_task("plain", **once(2))
    train("--gpus=1", folder="plain")
    for fault, reason in {
        leaking_attention: "MismatchError: Its loss is",
        wrong_gradient: "MismatchError: Its gradient of encoder.",
        stale_input: "MismatchError: Its ",
        frozen_dropout: "Its dropout is the same for every seed.",
        waiting_layer: "not permitted when stream is capturing",
        idle_optimizer: "The fused optimizer's step is 100.0% off",
        crashing_capture: "killed by signal 11",
        exiting_library: "exited with status 3",
    }.items():
        write_task(fault.__name__, **once(2))
        record = train("--gpus=1", folder=fault.__name__, before=[fault], update="")
        assert stretches(record) == [(1, "plain")] and reason in record["updates"][0]["reason"]
        assert record["updates"][0]["reason"] in log()
        assert_same_weights(fault.__name__, "plain")


def no_compiler(*_):
    raise RuntimeError("Failed to find C compiler.\nPlease specify via CC.")


def faulty_backend(*_):
    raise torch._dynamo.exc.BackendCompilerFailed(faulty_backend, SyntaxError("invalid syntax"), None)


def no_room_for_the_cache(*_):
    raise OSError(errno.EDQUOT, "Disk quota exceeded")


def test_a_machine_that_cannot_compile_still_replays():
    for folder, (compiled, reason) in enumerate(
        [
            (no_compiler, "RuntimeError: Failed to find C compiler."),
            (faulty_backend, "SyntaxError: invalid syntax."),
            (no_room_for_the_cache, f"OSError: [Errno {errno.EDQUOT}] Disk quota exceeded."),
            (lambda *_: die(), "A GPU's process was killed by signal 9. The system does that when memory runs out."),
        ]
    ):
        write_task(str(folder), **once(2))
        patch = mock.patch.object(torch, "compile", return_value=compiled).start
        (stretch,) = train("--gpus=1", folder=str(folder), before=[patch], update="compiled")["updates"]
        assert (stretch["update"], stretch["reason"]) == ("packed", f"The compiled update failed. {reason}")


def refuse_new_shapes(update):
    @contextmanager
    def refused(*_, **__):
        raise RuntimeError("CUDA error: operation failed due to a previous error during capture")
        yield

    update.passes.forget()
    torch.cuda.graph = refused


def spoil_the_loss(update):
    update._unseen.fill_(torch.nan)


def spoil_a_weight(update):
    update.trainer.optim._optimizer.register_step_post_hook(lambda *_: update.weights[-1].data.fill_(torch.nan))


def test_a_later_fault_goes_on_from_the_last_checkpoint_with_the_plain_update():
    settings = {"dropout": [0.0], "attention_dropout": [0.0], "accum_count": [2], **once(2), "train_steps": 6}
    write_task("plain", **settings)
    plain = train("--gpus=1", "--muon", folder="plain")
    for folder, (gpus, fault, reason) in enumerate(
        [
            (1, refuse_new_shapes, "previous error during capture"),
            (1, spoil_the_loss, "The loss is not a finite number by step 4"),
            (1, spoil_a_weight, "The dev loss is not a finite number at step 4"),
            (2, lambda _: exhaust_memory(), "OutOfMemoryError"),
        ]
    ):
        write_task(str(folder), **settings)
        patches = [at_update(4, fault, rank=gpus - 1)]
        record = train(f"--gpus={gpus}", "--muon", folder=str(folder), before=patches, update="")
        assert stretches(record) == [(1, "packed"), (3, "plain")] and reason in record["updates"][1]["reason"]
        assert losses(record) == pytest.approx(losses(plain), abs=1e-3)


def test_divergence_and_a_lack_of_memory_end_as_in_the_plain_update():
    write_task("diverging", optim="sgd", learning_rate=1e30, **once(6))
    plain, packed = (train("--gpus=1", folder="diverging", status=1, update=each) for each in ("plain", ""))
    assert packed == plain and "CAUSE: Training diverged" in plain and not list(Path().glob("*/checkpoints/*"))
    write_task(".")
    ending = train("--gpus=1", before=[at_batch(1, exhaust_memory)], status=1, update="")
    assert ending.startswith("CAUSE: Out of GPU memory at step 1. Halve")


@pytest.mark.parametrize(("design", "arguments"), [(TRANSFORMER, []), (TRANSFORMER, ["--muon"]), (LSTM, [])])
def test_a_killed_training_ends_with_the_weights_of_a_clean_one(design, arguments):
    for folder in ("clean", "killed"):
        write_task(folder, design, accum_count=[3], **once(2) | {"train_steps": 6})
    arguments = ["--gpus=1", *arguments]
    clean = train(*arguments, folder="clean", update="")
    killed = train(*arguments, folder="killed", before=[at_update(4, lambda _: die())], status=1, update="")
    assert "killed by signal 9" in killed
    train(*arguments, folder="killed", before=[full_disk_at(3)], status=errno.ENOSPC, update="")
    record = train(*arguments, folder="killed", update="")
    assert record["curve"] == clean["curve"] and stretches(record) == [(1, "packed")]
    assert_same_weights("killed", "clean")


def test_a_plain_checkpoint_goes_on_with_the_packed_update():
    for folder in ("plain", "both"):
        write_task(folder, dropout=[0.0], attention_dropout=[0.0])
    train("--gpus=1", folder="both", before=[full_disk_at(4)], status=errno.ENOSPC)
    record = train("--gpus=1", folder="both", update="")
    assert stretches(record) == [(1, "plain"), (4, "packed")]
    assert losses(record) == pytest.approx(losses(train("--gpus=1", folder="plain")), abs=1e-3)


def test_an_unknown_option_takes_the_plain_update():
    for design, name, value in (
        (TRANSFORMER, "sliding_window", 3),
        (TRANSFORMER, "optim", "adagrad"),
        (TRANSFORMER, "average_decay", 0.1),
        (LSTM, "rnn_type", "GRU"),
        (LSTM, "input_feed", 0),
    ):
        write_task(name, design, **once(1), **{name: value})
        (stretch,) = train("--gpus=1", folder=name, update="")["updates"]
        assert stretch["update"] == "plain" and f"does not know the option {name}: {value}." in stretch["reason"]
    write_task(".")
    assert "It may be plain, packed or compiled." in train(status=1, update="fast")
