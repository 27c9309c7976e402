"""The OpenNMT-py launcher's patches, through its real train() and search."""

import errno
import json
import multiprocessing
import os
import random
import shlex
import shutil
import signal
import sys
import time
from collections import Counter, OrderedDict
from functools import partial
from itertools import islice
from pathlib import Path

import run_opennmt
import torch
import yaml
from for_all import cpu_speedups, muon, support
from for_opennmt import loss as opennmt_loss
from for_opennmt import word_vectors
from for_opennmt.batches import BatchOrder, Place
from run_opennmt import checkpoints, onmt, opennmt_search, opennmt_speed

from testbed import stand_in_gpus
from testbed.tiny_opennmt import LSTM, TRANSFORMER, WORDS, pairs, write_decode_config, write_task

RENDERED = Path(os.environ["PREPARED"], "rendered")
FORK = multiprocessing.get_context("fork")
KILLED = -signal.SIGKILL


def in_child(action):
    """The exit status of action, in a process whose patches end with it."""
    process = FORK.Process(target=support.guarded, args=(action,))
    process.start()
    process.join()
    return process.exitcode


def train(*arguments, folder=".", before=(), status=0):
    """Run the launcher's train(), after the patches in `before`. Gives training.json, or the log's last line."""

    def action():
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


# Options


def test_opennmt_knows_every_key():
    for name, tool in (("train.yaml", onmt.bin.train), ("decode.yaml", onmt.bin.translate)):
        found = [path for path in RENDERED.rglob(name) if "src_vocab" in path.with_name("train.yaml").read_text()]
        assert found
        for path in {path.read_text(): path for path in found}.values():
            opt = run_opennmt.parse(tool._get_parser(), str(path))
            for key, value in yaml.safe_load(path.read_text()).items():
                assert key in ("data", "model") or getattr(opt, key) == value, (path, key)


def test_a_gpu_that_runs_no_kernel_is_refused():
    def unfit(_tensor):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with...")

    torch.cuda.is_available, torch.Tensor.cuda = lambda: True, unfit
    assert in_child(partial(support.check_gpu, 1)) == 1
    assert "cannot run on this machine's GPU (CUDA error: no kernel image is available)" in log()


# The order of the data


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


# Stopping and resuming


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


def exhaust_memory():
    raise torch.OutOfMemoryError("CUDA out of memory")


def test_out_of_memory_drops_no_batch():
    write_task(".", accum_count=[2])
    assert "Out of GPU memory at step 2. Halve" in train(before=[at_batch(3, exhaust_memory)], status=1)


def test_a_loss_that_is_not_a_number_ends_the_training():
    write_task(".", optim="sgd", learning_rate=1e30, **once(6))
    assert "CAUSE: Training diverged" in train(status=1)


# The model


def test_an_averaged_model_is_the_mean_in_every_tensor():
    for folder, design in (("tied", TRANSFORMER), ("lstm", LSTM)):
        write_task(folder, design)
        record = train("--average=3", folder=folder, before=[keep_checkpoints])
        ranked = sorted(record["curve"], key=lambda point: (point["accuracy"], point["step"]))
        assert sorted(record["chosen"]) == sorted(point["step"] for point in ranked[-3:])
        chosen = [weights(f"{folder}/checkpoints/model_step_{step}.pt") for step in record["chosen"]]
        means = {name: torch.stack([each[name] for each in chosen]).mean(0) for name in chosen[0]}
        torch.testing.assert_close(weights(f"{folder}/model.pt"), means, rtol=0, atol=1e-6)
        assert not torch.equal(chosen[0]["generator.weight"], chosen[1]["generator.weight"])


def test_tied_parameters_are_counted_once():
    write_task("tied", **once(1))
    write_task("untied", share_embeddings=False, share_decoder_embeddings=False, **once(1))
    tied, untied = (train(folder=folder)["parameters"] for folder in ("tied", "untied"))
    assert untied == sum(each.numel() for name, each in weights("untied/model.pt").items() if ".pe." not in name)
    assert untied - tied == 2 * (2 * WORDS + 4) * 32


def test_the_record_has_the_arithmetic_that_was_used():
    def tf32_is(allowed):
        return on_batch(lambda *_: torch.backends.cudnn.allow_tf32 == allowed or die())

    for folder in ("bf16", "gpu-bf16", "gpu-fp32"):
        write_task(folder, LSTM if "gpu" in folder else TRANSFORMER, **once(4))
    assert train("--precision=bf16", folder="bf16")["arithmetic"] == {"Linear": "bf16"}
    full = train("--gpus=1", folder="gpu-fp32", before=[tf32_is(False)])
    assert (full["precision"], full["arithmetic"]) == ("fp32", dict.fromkeys(("LSTM", "LSTMCell", "Linear"), "fp32"))
    mixed = train("--gpus=1", "--precision=bf16", folder="gpu-bf16", before=[tf32_is(True)])
    assert (mixed["precision"], mixed["arithmetic"]["Linear"], mixed["arithmetic"]["LSTM"]) == ("bf16", "bf16", "fp32")
    assert 0 < abs(losses(mixed)[0] - losses(full)[0]) < 0.02


# Several GPUs


def test_two_ranks_learn_what_one_does():
    """With plain SGD, where a gradient of the wrong scale shows. The second training goes on with fewer GPUs."""
    for folder in ("one", "two", "moved"):
        write_task(folder, accum_count=[4], optim="sgd", learning_rate=0.1)
    one = train("--gpus=1", "--average=2", folder="one")
    train("--gpus=2", folder="moved", before=[at_batch(7, die, rank=1)], status=1)
    for folder, gpus in (("two", 2), ("moved", 1)):
        record = train(f"--gpus={gpus}", "--average=2", folder=folder, before=[with_worker])
        torch.testing.assert_close(losses(record), losses(one), rtol=0, atol=1e-5)
        assert record["device"] == f"{gpus} x stand-in GPU" and losses(record)[-1] < losses(record)[0] - 0.1
    assert_same_weights("two", "one", 1e-5)


def test_one_failing_rank_ends_all_at_once_with_its_cause():
    def crash():
        raise KeyError("a bug")

    write_task(".", accum_count=[4])
    for batch, fault, cause in (
        (1, exhaust_memory, "CAUSE: Out of GPU memory at step 1. Halve"),  # it has no gradients
        (2, exhaust_memory, "CAUSE: Out of GPU memory at step 1. Halve"),  # it has some
        (1, die, "CAUSE: A GPU's process was killed by signal 9"),
        (1, crash, "KeyError: 'a bug'"),
    ):
        for others in ([], [at_batch(1, partial(time.sleep, 3600))]):  # they lose their connection, or they hang
            patches = [with_worker, at_batch(batch, fault, rank=1), *others]
            assert train("--gpus=2", before=patches, status=1).startswith(cause)
    train("--gpus=2", before=[full_disk_at(1)], status=errno.ENOSPC)


# Fine-tuning, the judge and ensembles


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
        task(folder, lines=1000, batch_size=192, learning_rate=0.005, **once(60) | {"train_steps": 180})
    train(start, folder="tuned")
    train(start, folder="killed", before=[at_batch(70, die)], status=KILLED)
    train(start, folder="killed")
    assert_same_weights("killed", "tuned")
    assert right("parent/model.pt", 1) == 0 and right("tuned/model.pt", 1) >= 20

    task("orphan")
    assert "no model to start from" in train("--start-from=missing.pt", folder="orphan", status=1)
    assert "is not an OpenNMT-py model" in train("--start-from=train.yaml", folder="orphan", status=1)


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


def log_probs(model, source, target):
    """Of every token at each place of the target, by a plain forward pass."""
    translator = searcher(model)._translator
    source, target = (
        torch.tensor(translator.vocabs["tgt"](each))[None, :, None] for each in (source, ["<s>", *target])
    )
    with torch.no_grad():
        output, _ = translator.model(source, target, torch.tensor([source.size(1)]))
        return translator.model.generator(output[0]).log_softmax(1), target[0, 1:]


def test_an_ensemble_scores_with_the_mean_of_its_members():
    designs = {"t1": TRANSFORMER, "t2": TRANSFORMER | {"heads": 4}, "l1": LSTM, "l2": LSTM | {"hidden_size": 16}}
    for folder, design in designs.items():
        write_task(folder, design, **once(30))
        train(folder=folder)
    sources = [source for source, _ in pairs(3, 3)]
    for names, arithmetic in (
        (["t1", "t2"], False),
        (["l1", "l2"], False),
        (["t1", "l2"], False),
        (["l1", "t2"], True),
    ):
        models = [f"{name}/model.pt" for name in names]
        request = {"lines": list(map(" ".join, sources)), "n_best": 2, "max_length": 30, "length_penalty": 0.5}
        for source, candidates in zip(
            sources, searcher(*models, avg_raw_probs=arithmetic).answer(request), strict=True
        ):
            assert len({text for text, _ in candidates}) == 2
            text, score = candidates[-1]
            members, targets = zip(
                *(log_probs(each, source, [*text.split(), "</s>"][:30]) for each in models), strict=True
            )
            mean = torch.stack(members).exp().mean(0).log() if arithmetic else torch.stack(members).mean(0)
            assert abs(mean.log_softmax(1).gather(1, targets[0]).sum() - score) < 1e-3

    attending = searcher("l1/model.pt", replace_unk=True)  # it reads the attention, which an LSTM gives transposed
    assert attending.answer(request) == searcher("l1/model.pt").answer(request)

    write_task("other", LSTM, src_vocab_size=20, **once(1))
    train(folder="other")
    assert in_child(partial(searcher, "l1/model.pt", "other/model.pt")) == 1
    assert "other/model.pt has another vocabulary than l1/model.pt" in log()


# Speed


def test_the_speed_patches_change_no_loss_and_can_be_switched_off():
    def note_patches(*_):
        Path("patched" if torch.nn.functional.dropout is cpu_speedups.dropout else "stock").touch()

    for folder in ("fast", "off"):
        write_task(folder, dropout=[0.0], attention_dropout=[0.0])
    fast = train(folder="fast", before=[on_batch(note_patches)])
    stock = train(folder="off", before=[without_speed_patches, on_batch(note_patches)])
    torch.testing.assert_close(losses(fast), losses(stock), rtol=0, atol=1e-4)
    assert Path("fast/patched").exists() and not Path("off/patched").exists() and Path("off/stock").exists()


def test_quick_batches_are_those_of_opennmt():
    awkward = ["s1  s2", " s3 ", "", "s4\u00a0s5 unknown", "{} s1", "s1 s2 s3 s4", "s1 s2 s3 s4 s5", "s6\r"]
    Path("a").write_text("".join(f"{source}\n" for source in awkward for _ in awkward))
    Path("b").write_text("".join(f"{target}\n" for _ in awkward for target in awkward))
    for transforms in ([], ["filtertoolong"], ["tokendrop", "filtertoolong"]):
        corpus = {"path_src": "a", "path_tgt": "b", "transforms": transforms}
        write_task(".", data={"train": corpus}, src_seq_length=4, tgt_seq_length=6, batch_size=24)
        opt = run_opennmt.training_options(run_opennmt.command_line().parse_args(["train", "train.yaml"]))
        _, vocabs, classes = onmt.train_single._init_train(opt)
        arguments = onmt.train_single.build_dynamic_dataset_iter(opt, classes, vocabs), 1, Place(0, 0), 1, 2
        plain = list(islice(run_opennmt.opennmt_batches.batches(*arguments), 30))
        for stock, quick in zip(plain, opennmt_speed.batches(*arguments, ahead=False), strict=False):
            assert stock[1:] == quick[1:]
            for key in ("src", "srclen", "tgt", "tgtlen"):
                torch.testing.assert_close(quick.tensors[key], stock.tensors[key], rtol=0, atol=0)


def test_fast_dropout_is_dropout():
    dropped = cpu_speedups.dropout(torch.ones(999, 1001), 0.3)
    assert abs((dropped == 0).float().mean() - 0.3) < 0.003 and abs(dropped.mean() - 1) < 0.005
    assert cpu_speedups.dropout(torch.ones(9), 0.3, training=False).sum() == 9


def test_the_loss_in_rows_is_opennmts_loss():
    torch.manual_seed(1)
    generator, padding = torch.nn.Linear(16, 70), 1
    output = (20 * torch.randn(60, 9, 16)).requires_grad_()
    targets = torch.where(torch.rand(60, 9) < 0.5, generator(output).argmax(2), torch.randint(5, (60, 9)))
    batch = {"tgt": torch.nn.functional.pad(targets, (1, 0))[:, :, None], "srclen": torch.ones(60)}
    assert opennmt_loss.ROWS < (targets != padding).sum() < targets.numel()
    for smoothing in (0.0, 0.3):
        criterion = torch.nn.CrossEntropyLoss(ignore_index=padding, reduction="sum", label_smoothing=smoothing)
        loss = onmt.utils.loss.LossCompute(criterion, generator)
        (fast, counted), (stock, expected) = opennmt_loss.forward(loss, batch, output, {}), loss(batch, output, {})
        assert fast.grad_fn.name() != stock.grad_fn.name()
        torch.testing.assert_close(fast, stock, rtol=1e-5, atol=0)
        gradients = (torch.autograd.grad(each / 700, [output, *generator.parameters()]) for each in (fast, stock))
        torch.testing.assert_close(*gradients)
        assert vars(counted) | {"loss": 0, "start_time": 0} == vars(expected) | {"loss": 0, "start_time": 0}
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(opennmt_loss.forward(loss, batch, output, {})[0], stock, rtol=0.01, atol=0)


# Muon


def test_muon_is_torchs_for_inner_matrices_and_adam_for_the_rest():
    def model():
        torch.manual_seed(1)
        sizes = {"wide": (8, 24), "tall": (24, 8), "twin": (8, 24), "generator": (24, 5)}
        return torch.nn.Sequential(OrderedDict({name: torch.nn.Linear(*size) for name, size in sizes.items()}))

    ours, theirs = model(), model()
    inner = [layer.weight for layer in theirs[:3]]
    rest = [theirs.generator.weight, *(layer.bias for layer in theirs)]
    optimizers = [
        muon.Muon(ours, torch.optim.Adam(ours.parameters(), lr=0.01)),
        torch.optim.Muon(inner, lr=0.01, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(rest, lr=0.01),
    ]
    for _ in range(5):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=5e-4)  # torch's is in bf16
    assert (ours.wide.weight - model().wide.weight).abs().max() > 0.01


def test_a_training_with_muon_resumes_to_the_same_weights():
    for folder in ("clean", "killed", "adam"):
        write_task(folder)
    record = train("--muon", folder="clean")
    train("--muon", folder="killed", before=[at_batch(4, die)], status=KILLED)
    train("--muon", folder="killed")
    assert_same_weights("clean", "killed")
    assert losses(record) != losses(train(folder="adam"))


# Starting embeddings


def test_a_token_starts_closest_to_its_translation():
    draw = random.Random(1)
    sentences = [draw.sample(range(40), 4) for _ in range(600)]
    for side in ("en", "de"):
        Path(side).write_text("".join(" ".join(f"{side}{word}" for word in words) + "\n" for words in sentences))
    vocabularies = [[*(f"{side}{word}" for word in range(40)), "<s>"] for side in ("en", "de")]
    for width in (32, 128):  # narrower and wider than the vocabulary
        source, target = word_vectors.embeddings(word_vectors.sampled_pairs("en", "de"), vocabularies, width, 1)
        assert source.shape == (41, width) and 0.6 < source.norm(dim=1).min() < source.norm(dim=1).max() < 1.4
        assert (source @ target.T).argmax(dim=1).tolist() == list(range(41))


def test_the_starting_embeddings_reach_the_model():
    write_task(".", pre_word_vecs_enc="enc.pt", pre_word_vecs_dec="dec.pt", learning_rate=1e-9, **once(1))
    train("--vectors")
    table = weights("model.pt")["generator.weight"]
    torch.testing.assert_close(table, torch.load("dec.pt"))
    assert (table[4 : 4 + WORDS] @ table[4 + WORDS :].T).argmax(1).tolist() == list(range(WORDS))
