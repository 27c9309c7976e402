"""The order of the data."""

from collections import Counter
from pathlib import Path

from for_all import support
from opennmt_training import assert_same_weights, batches_seen, die, once, train, with_worker, without_speed_patches
from run_opennmt import opennmt_speed

from testbed.tiny_opennmt import write_task


def test_each_pass_has_every_line_once_in_a_fresh_order():
    write_task(".", lines=48, bucket_size=16, batch_size=8, batch_type="sents", **once(12))
    corpus = Path("data/train.src").read_text().splitlines()
    seen = [line for batch in batches_seen() for line in batch]
    assert sorted(seen[:48]) == sorted(seen[48:]) == sorted(corpus)
    assert len({frozenset(first[:16]) for first in (corpus, seen, seen[48:])}) == 3


def test_batches_are_full_and_hold_no_pair_that_is_too_long():
    write_task(".", bucket_size=200, batch_size=60, src_seq_length=4, **once(16))
    sizes = [(len(batch), max(len(line.split()) for line in batch)) for batch in batches_seen()]
    assert {longest for _, longest in sizes} == {2, 3, 4}
    tokens = sorted(lines * (longest + 2) for lines, longest in sizes)
    assert tokens[len(tokens) // 4] > 50 and tokens[-1] <= 60


def test_corpora_are_drawn_by_weight_and_repeated_lines_count():
    corpora = {"valid": {"path_src": "data/dev.src", "path_tgt": "data/dev.tgt"}}
    for name, weight, lines in (("a", 1, ["s1", "s2", "s3"]), ("b", 3, ["s4", "s4", "s5"])):
        Path(name).write_text("\n".join(lines))
        corpora[name] = {"path_src": name, "path_tgt": name, "weight": weight}
    write_task(".", data=corpora, bucket_size=9, batch_size=9, batch_type="sents", **once(4))
    seen = Counter(line for batch in batches_seen() for line in batch)
    assert seen == {"s1": 3, "s2": 3, "s3": 3, "s4": 18, "s5": 9}


def test_a_worker_changes_no_batch_and_is_used_beside_a_gpu_only():
    def note_worker():
        made_ahead = opennmt_speed.made_ahead
        opennmt_speed.made_ahead = lambda batches: Path("worker").touch() or made_ahead(batches)

    runs = {"cpu": ([], []), "gpu": (["--gpus=1"], []), "off": (["--gpus=1"], [without_speed_patches])}
    runs["busy"] = (["--gpus=1"], [lambda: setattr(support, "usable_cores", lambda: 1)])
    seen = []
    for folder, (arguments, patches) in runs.items():
        write_task(folder, **once(12))
        seen.append(batches_seen(*arguments, folder=folder, before=[with_worker, note_worker, *patches]))
    assert all(each == seen[0] for each in seen)
    assert [path.parent.name for path in Path().glob("*/worker")] == ["gpu"]
    assert_same_weights("gpu", "off")


def test_a_failure_in_the_worker_ends_the_training():
    write_task(".", src_seq_length=1)
    assert "CAUSE: Every training pair is longer" in train("--gpus=1", before=[with_worker], status=1)

    def killed_worker():
        opennmt_speed._make = lambda *_: die()

    assert "makes batches was killed" in train("--gpus=1", before=[with_worker, killed_worker], status=1)
