"""Checks of the launchers' patches. test_launchers.py runs this with the runtime's Python."""

import argparse
import contextlib
import errno
import json
import multiprocessing
import os
import random
import sys
import traceback
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "orchestrator/toolkits/launchers"))

import cpu_speedups
import launcher_support as support
import run_espnet
import run_opennmt
import torch
import word_vectors
import yaml
from run_opennmt import onmt

RENDERED = Path(os.environ["RENDERED"])


def configs(name, marker):
    found = [path for path in RENDERED.rglob(name) if marker in path.with_name("train.yaml").read_text()]
    assert found
    return {path.read_text(): path for path in found}.values()


def check_opennmt_knows_every_key():
    for name, tool in (("train.yaml", onmt.bin.train), ("decode.yaml", onmt.bin.translate)):
        for path in configs(name, "src_vocab"):
            opt = run_opennmt.parse(tool._get_parser(), str(path))
            for key, value in yaml.safe_load(path.read_text()).items():
                assert key in ("data", "model") or getattr(opt, key) == value, (path, key)


def check_espnet_knows_every_key():
    from espnet2.bin.asr_inference import get_parser

    for kind, marker in (("asr", "frontend"), ("lm", "lm_conf")):
        task = run_espnet.task_for(kind)
        for path in configs("train.yaml", marker):
            args = task.get_parser().parse_args(["--config", str(path)])  # ESPnet refuses an unknown key
            args.token_list, args.normalize = [str(token) for token in range(32)], None
            parameters = sum(each.numel() for each in task.build_model(args).parameters())
            if path.parent.parent.name == "speech-cascade-thesis":
                assert parameters == {"asr": 18_420_192, "lm": 6_812_032}[kind]
        for path in configs("decode.yaml", marker):
            support.check_keys(
                yaml.safe_load(path.read_text()), [action.dest for action in get_parser()._actions], "ESPnet"
            )


def tiny_training(**changes):
    Path("data").mkdir(exist_ok=True)
    for side in ("src", "tgt"):
        for part in ("train", "dev"):
            Path(f"data/{part}.{side}").write_text("".join(f"w{n} w{n % 7}\n" for n in range(40)))
        Path(f"data/vocab.{side}").write_text("".join(f"w{n}\t1\n" for n in range(40)))
    config = yaml.safe_load((RENDERED / "translation-demo/transformer/train.yaml").read_text())
    config |= {"bucket_size": 40, "batch_size": 32, "train_steps": 6, "valid_steps": 1, "save_checkpoint_steps": 1}
    Path("train.yaml").write_text(yaml.dump(config | changes))
    return argparse.Namespace(config="train.yaml", gpus=0, precision="fp32", average=1, convert=False, vectors=False)


def in_child(action):
    """The exit status of action, in a process whose patches end with it."""
    process = multiprocessing.get_context("fork").Process(target=support.guarded, args=(action,))
    process.start()
    process.join()
    return process.exitcode


def train_until_disk_is_full(options, step):
    save = torch.save

    def failing(value, file):
        if len(value["history"]) == step:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "full")
        save(value, file)

    torch.save = failing
    run_opennmt.train(options)


def check_a_full_disk_leaves_whole_checkpoints_and_the_schedule_resumes():
    options = tiny_training()
    assert in_child(partial(train_until_disk_is_full, options, 4)) == errno.ENOSPC
    assert all(map(support.is_whole, Path("checkpoints").iterdir()))
    assert in_child(partial(train_until_disk_is_full, options, 6)) == errno.ENOSPC
    optimizer = torch.load("checkpoints/model_step_5.pt")["optim"]
    assert (optimizer["decay_step"], int(optimizer["optimizer"]["state"][0]["step"])) == (6, 5)


def check_early_stopping_counts_across_a_resume_and_the_best_is_kept():
    options, accuracies = (
        tiny_training(early_stopping=4, early_stopping_criteria=["accuracy"], train_steps=20),
        [50, 90],
    )

    def falling(action):
        def validate(trainer, *_, **__):
            step = trainer.optim.training_step - 1
            return onmt.utils.Statistics(loss=1.0, n_words=100, n_correct=dict(enumerate(accuracies, 1)).get(step, 10))

        onmt.trainer.Trainer.validate = validate
        action()

    assert in_child(partial(falling, partial(train_until_disk_is_full, options, 6))) == errno.ENOSPC
    assert [run_opennmt.step_of(path) for path in run_opennmt.checkpoints()] == [2, 4, 5]
    assert in_child(partial(falling, partial(run_opennmt.train, options))) == 0
    record = json.loads(support.TRAINING_RECORD.read_text())
    assert (record["chosen"], record["curve"][-1]["step"]) == ([2], 6)


def check_a_finished_training_takes_no_further_step():
    options = tiny_training()

    def killed_at_the_end():
        run_opennmt.write_model = lambda _: os._exit(9)
        run_opennmt.train(options)

    assert (in_child(killed_at_the_end), in_child(partial(run_opennmt.train, options))) == (9, 0)
    assert json.loads(support.TRAINING_RECORD.read_text())["curve"][-1]["step"] == 6


def check_out_of_memory_drops_no_batch():
    def exhausted(*_, **__):
        raise RuntimeError("CUDA out of memory")

    onmt.models.NMTModel.forward = exhausted
    try:
        run_opennmt.train(tiny_training())
    except support.Failure as failure:
        assert "Out of GPU memory at step 1. Halve" in str(failure)
    else:
        raise AssertionError("it trained on")


def check_bf16_reaches_the_model():
    options, seen, forward = tiny_training(), set(), torch.nn.Linear.forward
    options.precision = "bf16"
    torch.nn.Linear.forward = lambda layer, inputs: seen.add((output := forward(layer, inputs)).dtype) or output
    run_opennmt.train(options)
    assert seen == {torch.bfloat16}


def check_every_pass_and_every_resume_has_a_fresh_order():
    tiny_training()
    corpus = run_opennmt.ParallelCorpus("train", "data/train.src", "data/train.tgt")

    def order(first_step, offset=0, stride=1):
        if first_step is not None:
            run_opennmt.shuffle_corpora(1, first_step)
        return [example["src"] for example in corpus.load(offset, stride) if example["src"] == example["tgt"]]

    first, second, resumed = order(0), order(None), order(100)
    assert first == order(0) and first != second != resumed != first
    assert (
        sorted(first)
        == sorted(order(0, 0, 2) + order(0, 1, 2))
        == sorted(Path("data/train.src").read_text().splitlines())
    )


def reduce_as_rank(folder, rank):
    torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", world_size=2, rank=rank)
    run_opennmt.sum_gradients_over_ranks()
    gradient = torch.full([3], rank + 1.0)
    onmt.utils.distributed.all_reduce_and_rescale_tensors([gradient], 2.0)
    assert gradient.tolist() == [3, 3, 3]


def die_or_wait(rank):
    os._exit(7) if rank else os.read(os.pipe()[0], 1)


def check_several_gpus_keep_the_batch_and_the_gradient():
    options = run_opennmt.placement({"accum_count": [8]}, 4)
    tiny_training(accum_count=[8])
    opt = run_opennmt.parse(onmt.bin.train._get_parser(), "train.yaml", *options)
    assert (opt.accum_count, opt.world_size, opt.gpu_ranks) == ([2], 4, [0, 1, 2, 3])
    os.environ["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
    run_opennmt.run_ranks(partial(reduce_as_rank, Path.cwd()), 2)


def check_a_dead_rank_fails_the_training():
    assert in_child(partial(run_opennmt.run_ranks, die_or_wait, 2)) == 7


def check_fast_dropout_is_dropout():
    dropped = cpu_speedups.dropout(torch.ones(999, 1001), 0.3)
    assert abs((dropped == 0).float().mean() - 0.3) < 0.003 and abs(dropped.mean() - 1) < 0.005
    assert cpu_speedups.dropout(torch.ones(9), 0.3, training=False).sum() == 9


def check_fast_cross_entropy_is_cross_entropy():
    torch.manual_seed(1)
    scores, targets = (30 * torch.randn(50, 70)).requires_grad_(), torch.randint(5, (50,))
    for ignored, smoothing in ((1, 0.1), (1, 0.0), (-100, 0.3)):
        loss = torch.nn.CrossEntropyLoss(ignore_index=ignored, reduction="sum", label_smoothing=smoothing)
        marked = targets.masked_fill(targets == 1, ignored)
        ours, theirs = cpu_speedups.cross_entropy(loss, scores, marked), loss(scores, marked)
        torch.testing.assert_close(ours, theirs)
        torch.testing.assert_close(*(torch.autograd.grad(each / 7, scores) for each in (ours, theirs)))


def check_a_token_starts_closest_to_its_translation():
    draw = random.Random(1)
    sentences = [draw.sample(range(40), 4) for _ in range(600)]
    for side in ("en", "de"):
        Path(side).write_text("".join(" ".join(f"{side}{word}" for word in words) + "\n" for words in sentences))
    vocabularies = [[*(f"{side}{word}" for word in range(40)), "<s>"] for side in ("en", "de")]
    for width in (32, 128):  # narrower and wider than the vocabulary
        source, target = word_vectors.embeddings(word_vectors.sampled_pairs("en", "de"), vocabularies, width, 1)
        assert source.shape == (41, width) and 0.6 < source.norm(dim=1).min() < source.norm(dim=1).max() < 1.4
        assert (source @ target.T).argmax(dim=1).tolist() == list(range(41))


def check_speed_is_perturbed_in_training_only():
    task, path = run_espnet.task_for("asr"), next(iter(configs("train.yaml", "speed_perturb")))
    options = task.get_parser().parse_args(["--config", str(path)])
    options.token_list, clip = ["<blank>", "<unk>", "a"], torch.randn(9900).numpy()
    for training, lengths in ((True, {9000, 9900, 11000}), (False, {9900})):
        prepare = task.build_preprocess_fn(options, training)
        assert {round(len(prepare("u", {"speech": clip, "text": "a"})["speech"]), -2) for _ in range(60)} == lengths


def check_espnet_fails_on_a_loss_that_is_not_a_number():
    run_espnet.Trainer.train_one_epoch = lambda reporter, **_: reporter.register({"loss": torch.tensor(float("nan"))})
    run_espnet.watch_epochs(1, 0)
    with contextlib.suppress(support.Failure):
        run_espnet.Trainer.train_one_epoch([1], argparse.Namespace(epoch=1, register=print))
        raise AssertionError("it trained on")


def check_the_batched_decoder_scores_as_the_stock_one():
    from espnet2.asr.decoder.rnn_decoder import RNNDecoder

    run_espnet.batch_the_rnn_decoder()
    for attention in ("dot", "add", "location"):
        decoder = RNNDecoder(9, 8, num_layers=2, hidden_size=6, att_conf={"atype": attention, "adim": 5}).eval()
        encoded, prefixes = torch.randn(11, 8), torch.tensor([[8, 1, 2], [8, 3, 4]])
        states = decoder.batch_score(prefixes[:1, :1], [None], encoded[None])[1] * 2
        for length in (2, 3):
            scores, states = decoder.batch_score(prefixes[:, :length], states, encoded.expand(2, -1, -1))
        for prefix, ours in zip(prefixes, scores, strict=True):
            state = decoder.init_state(encoded)
            for length in (1, 2, 3):
                stock, state = decoder.score(prefix[:length], state, encoded)
            assert torch.allclose(ours, stock, atol=1e-5)


def attempt(name):
    Path(name).mkdir()
    os.chdir(name)
    with open("log", "w") as log:
        os.dup2(log.fileno(), 2)
    try:
        globals()[name]()
    except BaseException:
        traceback.print_exc()
    else:
        Path("passed").touch()


if __name__ == "__main__":
    for check in sys.argv[1:]:
        in_child(partial(attempt, check))
