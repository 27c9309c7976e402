"""Going on from a finished model."""

from pathlib import Path

import torch
from opennmt_training import KILLED, assert_same_weights, at_batch, die, once, train, translations

from testbed.tiny_opennmt import LSTM, pairs, write_task

# Without dropout and with a falling rate, any seed learns nearly all of the new task.
TUNING = {"lines": 1000, "batch_size": 192, "learning_rate": 0.01, "dropout": [0.0], "attention_dropout": [0.0]}
TUNING |= once(60) | {"train_steps": 300, "start_decay_steps": 200, "decay_steps": 40}


def test_fine_tuning_keeps_the_parent_and_learns_new_data():
    def task(folder, **changes):  # of another design and with no vocabulary: neither is the config's to say
        write_task(folder, LSTM, shift=1, hidden_size=8, **changes)
        Path(folder, "data/vocab").unlink()

    def right(model, shift):
        wanted = [" ".join(target) for _, target in pairs(40, 3, shift)]
        return sum(map(str.__eq__, translations(model, sources), wanted))

    sources, start = [" ".join(source) for source, _ in pairs(40, 3)], "--start-from=../parent/model.pt"
    write_task("parent", lines=1000, batch_size=192, learning_rate=0.005, **once(300))
    train(folder="parent")
    task("still", learning_rate=1e-9, dropout=[0.3])
    assert [point["step"] for point in train(start, "--convert", "--vectors", folder="still")["curve"]] == [
        *range(1, 7)
    ]
    assert_same_weights("still", "parent", 1e-7)
    assert translations("still/model.pt", sources) == translations("parent/model.pt", sources)
    assert torch.load("still/model.pt")["opt"].dropout == [0.3]

    for folder in ("tuned", "killed"):
        task(folder, **TUNING)
    train(start, folder="tuned")
    train(start, folder="killed", before=[at_batch(70, die)], status=KILLED)
    train(start, folder="killed")
    assert_same_weights("killed", "tuned")
    assert right("parent/model.pt", 1) == 0 and right("tuned/model.pt", 1) >= 20

    task("orphan")
    assert "no model to start from" in train("--start-from=missing.pt", folder="orphan", status=1)
    assert "is not an OpenNMT-py model" in train("--start-from=train.yaml", folder="orphan", status=1)
