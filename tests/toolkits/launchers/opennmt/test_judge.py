"""Choosing checkpoints by a real metric."""

import shlex
from pathlib import Path

from opennmt_training import KILLED, at_batch, die, keep_checkpoints, losses, train, translations

from testbed.tiny_opennmt import LSTM, TRANSFORMER, write_task


def judge(script):
    return f"--judge={shlex.join(['sh', '-c', script])}"


def test_the_judge_chooses_and_stops_and_changes_no_weight():
    scripted = judge("n=$(ls | grep -c '^dev[0-9]'); cat > dev$((n + 1)); sed -n $((n + 1))p ../scores")
    Path("scores").write_text("-3\n7.5\n2\n5\n1\n9\n")
    for name, design in (("transformer", TRANSFORMER), ("lstm", LSTM)):
        for folder in (name, f"{name}-plain"):
            write_task(folder, design, train_steps=50, valid_steps=5, save_checkpoint_steps=5, early_stopping=3)
        train(scripted, "--average=2", folder=name, before=[at_batch(17, die)], status=KILLED)
        record = train(scripted, "--average=2", folder=name, before=[keep_checkpoints])
        assert [point["score"] for point in record["curve"]] == [-3, 7.5, 2, 5, 1]
        assert record["chosen"] == [10, 20]
        assert losses(record)[:4] == losses(train(folder=f"{name}-plain"))[:4]
        sources = Path(name, "data/dev.src").read_text().splitlines()
        judged = Path(name, "dev5").read_text().splitlines()
        assert judged == translations(f"{name}/checkpoints/model_step_25.pt", sources)


def test_a_judge_that_fails_is_named():
    write_task(".")
    assert "was not found: no-such-judge" in train("--judge=no-such-judge", status=1)
    assert train(judge("echo no references >&2; exit 3"), status=1).endswith("failed: no references")
    assert "gave 'BLEU = 3', where one number" in train(judge("echo BLEU = 3"), status=1)
