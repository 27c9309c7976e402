"""Going on from a finished model."""

import json
from pathlib import Path

import pytest
import torch
from opennmt_training import KILLED, assert_same_weights, at_batch, die, once, train, translations, weights

from testbed.tiny_opennmt import LSTM, TRANSFORMER, pairs, write_task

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


@pytest.mark.parametrize("design", [TRANSFORMER, LSTM | {"share_vocab": False}], ids=["tied", "lstm"])
def test_new_tokens_get_rows_after_the_parents(design):
    write_task("parent", design, train_steps=1)
    train(folder="parent")
    write_task("child", design, train_steps=1, learning_rate=1e-9)
    new = {"tgt": [["t0t1", ["t0", "t1"]], ["new", []]]}
    new["src"] = new["tgt"] if design is TRANSFORMER else []
    Path("child/data/new-tokens.json").write_text(json.dumps(new))
    train("--start-from=../parent/model.pt", folder="child")

    before, after = (torch.load(f"{each}/model.pt")["vocab"] for each in ("parent", "child"))
    assert all(after[side] == before[side] + [token for token, _ in new[side]] for side in new)
    old, grown = weights("parent/model.pt"), weights("child/model.pt")
    for name, tensor in old.items():
        torch.testing.assert_close(grown[name][: len(tensor)], tensor)
    parts = [before["tgt"].index(token) for token in ("t0", "t1")]
    for name in ("generator.weight", "decoder.embeddings.make_embedding.emb_luts.0.weight"):
        joined, drawn = grown[name][-2:]
        assert torch.cosine_similarity(joined, old[name][parts].mean(0), 0) > 0.7
        assert 0.5 < drawn.norm() / old[name].norm(dim=1).mean() < 2
