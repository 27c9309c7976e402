"""Stopping and resuming."""

import errno
import sys
from pathlib import Path

import run_opennmt
import torch
from for_all import support
from for_opennmt.batches import BatchOrder
from opennmt_training import (
    KILLED,
    assert_same_weights,
    at_batch,
    die,
    exhaust_memory,
    full_disk_at,
    log,
    once,
    train,
)
from run_opennmt import checkpoints, onmt

from testbed.tiny_opennmt import LSTM, TRANSFORMER, write_task


def test_a_killed_training_ends_with_the_weights_of_a_clean_one():
    schedules = {"dropout": [0.1, 0.4], "attention_dropout": [0.1, 0.2], "dropout_steps": [0, 2], "accum_count": [2]}
    schedules |= {"train_steps": 14, "valid_steps": 3, "save_checkpoint_steps": 3}
    lstm = LSTM | {"enc_layers": 2, "dec_layers": 2, "optim": "sgd", "learning_rate": 1.0, "max_grad_norm": 5}
    lstm |= {"start_decay_steps": 5, "decay_steps": 2}
    for name, design in (("transformer", TRANSFORMER), ("lstm", lstm)):
        for folder in (f"{name}-clean", name):
            write_task(folder, design, **schedules)
        clean = train("--average=2", folder=f"{name}-clean")
        for batch in (9, 16):
            train("--average=2", folder=name, before=[at_batch(batch, die)], status=KILLED)
        assert train("--average=2", folder=name)["curve"] == clean["curve"]
        assert_same_weights(name, f"{name}-clean")


def test_a_late_resume_reads_one_bucket_and_a_checkpoint_without_a_place_resumes():
    """Release 0.1 wrote OpenNMT-py's own five parts, and the history."""
    write_task(".")
    train(before=[at_batch(3, die)], status=KILLED)
    old = torch.load(checkpoints.saved()[-1])
    old = {part: old[part] for part in ("model", "generator", "vocab", "opt", "optim", "history")}
    old["optim"]["training_step"], old["history"][-1]["step"] = 150_001, 150_000
    torch.save(old, "checkpoints/model_step_150000.pt")
    write_task(".", train_steps=150_002)

    def note_buckets():
        read = BatchOrder._examples
        BatchOrder._examples = lambda *args: print("A bucket", file=sys.stderr) or read(*args)

    record = train(before=[note_buckets])
    assert [point["step"] for point in record["curve"]] == [1, 150_000, 150_001, 150_002]
    assert log().count("A bucket\n") == 1


def test_a_full_disk_leaves_whole_checkpoints_and_the_schedule_resumes():
    write_task(".")
    train(before=[full_disk_at(4)], status=errno.ENOSPC)
    assert all(map(support.is_whole, Path("checkpoints").iterdir()))
    train(before=[full_disk_at(6)], status=errno.ENOSPC)
    optimizer = torch.load("checkpoints/model_step_5.pt")["optim"]
    assert (optimizer["decay_step"], int(optimizer["optimizer"]["state"][0]["step"])) == (6, 5)


def test_early_stopping_counts_across_a_resume_and_the_best_is_kept():
    write_task(".", early_stopping=4, early_stopping_criteria=["accuracy"], train_steps=20)

    def falling():
        def validate(trainer, *_, **__):
            correct = {1: 50, 2: 90}.get(trainer.optim.training_step - 1, 10)
            return onmt.utils.Statistics(loss=1.0, n_words=100, n_correct=correct)

        onmt.trainer.Trainer.validate = validate

    train(before=[falling, full_disk_at(6)], status=errno.ENOSPC)
    assert [checkpoints.step_of(path) for path in checkpoints.saved()] == [2, 4, 5]
    record = train(before=[falling])
    assert (record["chosen"], record["curve"][-1]["step"]) == ([2], 6)


def test_a_finished_training_takes_no_further_step_and_converts_again():
    write_task(".", valid_steps=4, save_checkpoint_steps=4)
    train(before=[lambda: setattr(run_opennmt, "write_model", lambda _: die())], status=KILLED)
    record = train("--convert", before=[at_batch(1, die)])
    assert [point["step"] for point in record["curve"]] == [4, 6]
    converted = Path("ctranslate2/model.bin").read_bytes()
    Path("ctranslate2/model.bin").unlink()
    assert train("--convert", before=[at_batch(1, die)]) == record
    assert Path("ctranslate2/model.bin").read_bytes() == converted
    Path("model.pt").unlink()
    assert train("--convert")["curve"] == record["curve"]


def test_out_of_memory_drops_no_batch():
    write_task(".", accum_count=[2])
    assert "Out of GPU memory at step 2. Halve" in train(before=[at_batch(3, exhaust_memory)], status=1)


def test_a_loss_that_is_not_a_number_ends_the_training():
    write_task(".", optim="sgd", learning_rate=1e30, **once(6))
    assert "CAUSE: Training diverged" in train(status=1)
