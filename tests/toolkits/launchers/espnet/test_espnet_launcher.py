"""The ESPnet launcher, through its real train() and decoder."""

import errno
import importlib
import json
import os
import random
import shutil
import signal
from contextlib import chdir
from functools import partial
from pathlib import Path

import pytest
import run_espnet
import torch
import yaml
from for_all import support
from for_espnet import faults, gpu, speedups

# isort: split
# After the launcher, which keeps ESPnet from importing what it does not need.
from espnet2.asr.decoder.rnn_decoder import RNNDecoder
from espnet2.asr.espnet_model import ESPnetASRModel
from espnet2.lm.espnet_model import ESPnetLanguageModel
from espnet2.tasks import abs_task
from espnet2.train.dataset import ESPnetDataset

TOP = Path(os.environ["PREPARED"])
RNN, LM, CONFORMER = "speech-cascade/asr", "speech-cascade/lm", "speech-cascade-tuned/asr"
BY_LOSS = {"best_model_criterion": [["valid", "loss", "min"]]}
LEARNS = BY_LOSS | {
    "optim_conf": {"lr": 0.01},
    "scheduler_conf": {"warmup_steps": 10},
    "model_conf": {"ctc_weight": 0.8, "report_cer": False, "report_wer": False},
    "specaug": None,
    "preprocessor_conf": {},
}


def in_child(action, out_of_memory=""):
    """The exit status of action, in a process whose patches end with it."""
    if not (child := os.fork()):
        support.guarded(action, out_of_memory)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def read(path):
    return json.loads(Path(path).read_text())


def prepare(name, system=CONFORMER, data="speech", **changes):
    """A step's folder, with the system's rendered config."""
    folder = Path(name).absolute()
    shutil.copytree(TOP / data, folder / "data", ignore=shutil.ignore_patterns("*.flac"))
    config = yaml.safe_load((TOP / "tiny" / system / "train.yaml").read_text())
    (folder / "train.yaml").write_text(yaml.dump(config | {"patience": None} | changes))
    return folder


def kind_of(config):
    return "lm" if "lm_conf" in config.read_text() else "st" if "src_token_list" in config.read_text() else "asr"


def train(folder, *options, before=lambda: None):
    """The launcher's exit status. before() runs first in its process."""
    kind = kind_of(folder / "train.yaml")

    def action():
        before()
        run_espnet.train(run_espnet.parse_options([kind, "train.yaml", *map(str, options)]))

    with chdir(folder):
        return in_child(action, run_espnet.OUT_OF_MEMORY[kind])


def cause():
    return Path("log").read_text().rpartition("CAUSE: ")[2]


def trained(name, system, *options, **changes):
    """A model that several tests share."""
    if not (TOP / name / "model.pth").exists():
        assert train(prepare(TOP / name, system, **changes), *options) == 0
    return TOP / name


def parent():
    return trained("parent", CONFORMER, **LEARNS, max_epoch=12)


def unbroken():
    """With everything that draws random numbers: dropout, SpecAugment and speed perturbation."""
    return trained("unbroken", CONFORMER, "--average=2")


def assert_same_weights(first, second, tolerance=0):
    weights = [torch.load(folder / "model.pth") for folder in (first, second)]
    torch.testing.assert_close(*weights, rtol=0, atol=tolerance)


def recognized(model, data="speech", before=lambda: None, **search):
    """What the model hears in the dev clips, and how many of them it gets right."""
    config = {"asr_train_config": "config.yaml", "asr_model_file": "model.pth", "beam_size": 3, "ctc_weight": 0.7}
    (model / "decode.yaml").write_text(yaml.dump(config | {"ctc_window_margin": 0} | search))
    clips, texts = (
        [line.split(" ", 1)[1] for line in (TOP / data / name).read_text().splitlines()]
        for name in ("dev.scp", "dev.text")
    )

    def action():
        before()
        recognize = run_espnet.load_recognizer(run_espnet.parse_options(["decode", "decode.yaml"]))
        Path("heard.json").write_text(json.dumps([recognize(clip) for clip in clips]))

    with chdir(model):
        assert in_child(action) == 0
    heard = read(model / "heard.json")
    return heard, sum(map(str.__eq__, heard, texts))


def without_speed_patches():
    os.environ["ORCHESTRATOR_SPEED_PATCHES"] = "off"


def as_beside_a_gpu():
    stock = speedups.data_workers
    speedups.data_workers = lambda kind, gpus, cores: stock(kind, 1, 3)


def at_update(number, act, model=ESPnetASRModel):
    """Have act(the forward pass's result) give that update's result instead."""
    forward, updates = model.forward, iter(range(1, 10**6))

    def counted(self, **batch):
        result = forward(self, **batch)
        return act(result) if self.training and next(updates) == number else result

    model.forward = counted


def kill_at_update(number):
    return partial(at_update, number, lambda _: os.kill(os.getpid(), signal.SIGKILL))


def rendered(name, marker):
    found = [path for path in (TOP / "rendered").rglob(name) if marker in path.with_name("train.yaml").read_text()]
    assert found
    return {path.read_text(): path for path in found}.values()


def test_espnet_knows_every_key():
    for kind, marker in (("asr", " ctc_weight"), ("st", "src_token_list"), ("lm", "lm_conf")):
        task = run_espnet.task_for(kind)
        for path in rendered("train.yaml", marker):
            args = task.get_parser().parse_args(["--config", str(path)])  # ESPnet refuses an unknown key
            args.token_list, args.normalize = [str(token) for token in range(32)], None
            args.src_token_list = args.token_list
            parameters = sum(each.numel() for each in task.build_model(args).parameters())
            if path.parent.parent.name == "speech-cascade-thesis":
                assert parameters == {"asr": 18_420_192, "lm": 6_812_032}[kind]
        for path in rendered("decode.yaml", marker):
            inference = importlib.import_module(f"espnet2.bin.{'st' if kind == 'st' else 'asr'}_inference")
            known = [action.dest for action in inference.get_parser()._actions]
            support.check_keys(yaml.safe_load(path.read_text()), known, "ESPnet")


def test_speed_is_perturbed_in_training_only():
    task, path = run_espnet.task_for("asr"), TOP / "tiny" / CONFORMER / "train.yaml"
    options = task.get_parser().parse_args(["--config", str(path)])
    options.token_list, clip = ["<blank>", "<unk>", "a"], torch.randn(9900).numpy()
    for training, lengths in ((True, {9000, 9900, 11000}), (False, {9900})):
        process = task.build_preprocess_fn(options, training)
        assert {round(len(process("u", {"speech": clip, "text": "a"})["speech"]), -2) for _ in range(60)} == lengths


def test_the_model_is_the_mean_of_the_best_epochs():
    folder = prepare("step", **BY_LOSS)
    assert train(folder, "--average=3", before=lambda: setattr(shutil, "rmtree", lambda *_, **__: None)) == 0
    record, model = read(folder / "training.json"), torch.load(folder / "model.pth")
    best = sorted(record["curve"], key=lambda point: point["loss"])[:3]
    assert record["chosen"] == [point["step"] for point in best] and len(record["curve"]) == 4
    epochs = [torch.load(folder / f"checkpoints/{point['epoch']}epoch.pth") for point in best]
    assert model.keys() == epochs[0].keys() and not epochs[0]["ctc.ctc_lo.bias"].equal(epochs[1]["ctc.ctc_lo.bias"])
    for name, tensor in model.items():
        values = torch.stack([epoch[name] for epoch in epochs])
        torch.testing.assert_close(tensor, values.mean(0) if tensor.is_floating_point() else values[0])
    buffers = ("normalize.", "frontend.", "running_", "num_batches")
    assert record["parameters"] == sum(
        tensor.numel() for name, tensor in model.items() if not any(part in name for part in buffers)
    )
    assert (record["precision"], read(folder / "progress.json")["total"]) == ("fp32", 24)


def fill_the_disk_at_the_next_checkpoint():
    def failing(value, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "full")

    stock = torch.save
    torch.save = lambda value, file: (failing if "reporter" in value else stock)(value, file)


def test_a_broken_training_ends_with_the_weights_of_an_unbroken_one():
    folder = prepare("step")
    assert train(folder, "--average=2", before=kill_at_update(15)) == -signal.SIGKILL
    assert read(folder / "progress.json")["saved"] == 12
    (folder / faults.NEWEST).write_text("damaged")
    assert train(folder, "--average=2", before=fill_the_disk_at_the_next_checkpoint) == errno.ENOSPC
    assert all(map(support.is_whole, folder.glob("checkpoints/*.pth*")))
    assert train(folder, "--average=2") == 0
    assert Path("log").read_text().count(" 1/4epoch started") == 1
    assert_same_weights(folder, unbroken())
    assert read(folder / "training.json")["curve"] == read(unbroken() / "training.json")["curve"]


def test_batches_made_ahead_give_the_same_weights():
    def noting_who_reads():
        as_beside_a_gpu()
        stock, trainer = ESPnetDataset.__getitem__, os.getpid()

        def noted(dataset, key):
            Path("read by the trainer" if os.getpid() == trainer else "read ahead").touch()
            return stock(dataset, key)

        ESPnetDataset.__getitem__ = noted

    folder = prepare("step")
    assert train(folder, "--average=2", before=noting_who_reads) == 0
    assert [path.name for path in folder.glob("read *")] == ["read ahead"]
    assert_same_weights(folder, unbroken())


@pytest.mark.parametrize(
    ("capability", "changes", "precision"), [(9, {}, "tf32"), (9, {"use_tf32": False}, "fp32"), (7, {}, "fp32")]
)
def test_a_gpu_takes_tf32_unless_fp32_is_asked_for(capability, changes, precision):
    def with_the_cpu_as_its_gpu():
        changed, fuse_adam, step = run_espnet._changed, gpu.fuse_adam, torch.optim.Adam.step
        run_espnet._changed = lambda args, **more: changed(args, **more | {"ngpu": 0})
        gpu.fuse_adam, support.check_gpu = partial(fuse_adam, "cpu"), lambda gpus: None
        torch.cuda.get_device_capability, torch.cuda.get_device_name = lambda: (capability, 0), str

        def noted(adam):
            flags = [torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32, adam.defaults["fused"]]
            Path("flags.json").write_text(json.dumps(flags))
            return step(adam)

        torch.optim.Adam.step = noted

    folder = prepare("step", LM, optim="adam", optim_conf={}, max_epoch=1, **changes)
    assert train(folder, "--gpus=1", before=with_the_cpu_as_its_gpu) == 0
    assert read(folder / "training.json")["precision"] == precision
    assert read(folder / "flags.json") == [precision == "tf32", precision == "tf32", True]


def test_adam_stays_plain_where_the_fused_one_is_wrong():
    torch._fused_adam_ = lambda *_, **__: None
    gpu.fuse_adam("cpu")
    assert not torch.optim.Adam([torch.ones(1)]).defaults["fused"] and "Adam is not fused" in Path("log").read_text()


def test_workers_follow_the_gpu_the_cores_and_shared_memory():
    speedups._SHARED_MEMORY = Path()
    usage = shutil.disk_usage(".")
    for free, expected in ((1e10, [0, 1, 2, 4, 1]), (64e6, [0, 0, 0, 0, 1])):
        shutil.disk_usage = lambda _, free=free: usage._replace(free=free)
        cases = [("asr", 0, 16), ("asr", 1, 1), ("asr", 1, 3), ("asr", 1, 16), ("lm", 1, 16)]
        assert [speedups.data_workers(*case) for case in cases] == expected


def lm_with_text(name, lines):
    folder = prepare(name, LM, batch_size=16, fold_length=[20])
    text = "".join(f"u{number} {line}\n" for number, line in enumerate(lines))
    (folder / "data/train.text").write_text(text, encoding="utf-8")
    return folder


def random_lines(count):
    draw = random.Random(1)
    return ["a" + "".join(draw.choices("abcde  é寿😀<", k=draw.randint(0, 30))) + "b" for _ in range(count)]


def test_lm_lines_numbered_by_the_batch_give_the_same_weights():
    def never_line_by_line():
        as_beside_a_gpu()
        ESPnetDataset.__getitem__ = abs_task.collect_stats = None

    lines = [*random_lines(100), "  a  "]
    fast, stock = lm_with_text("fast", lines), lm_with_text("stock", lines)
    assert train(fast, before=never_line_by_line) == train(stock, before=without_speed_patches) == 0
    for phase in ("train", "valid"):
        assert (fast / f"stats/{phase}/text_shape").read_text() == (stock / f"stats/{phase}/text_shape").read_text()
    assert_same_weights(fast, stock, 1e-7)


def test_only_a_huge_lm_batch_is_split():
    def noting_batches(split):
        forward = ESPnetLanguageModel.forward

        def noted(model, **batch):
            if model.training:
                with open("batches", "a") as batches:
                    print(json.dumps([batch["text"].numel(), sorted(batch["utt_id"])]), file=batches)
            return forward(model, **batch)

        ESPnetLanguageModel.forward = noted
        if not split:
            faults.split_huge_batches = lambda: None

    seen = []
    for split in (False, True):
        folder = lm_with_text(f"split-{split}", [*random_lines(99), "ab" * 150, "cd" * 500])
        assert train(folder, before=partial(noting_batches, split)) == 0
        batches = [json.loads(line) for line in (folder / "batches").read_text().splitlines()]
        seen.append({tuple(keys): tokens for tokens, keys in batches})
    stock, split = seen
    (huge,) = stock.keys() - split.keys()
    assert len(huge) > 4 and stock[huge] == len(huge) * 1000
    pieces = split.keys() - stock.keys()
    assert sorted(key for piece in pieces for key in piece) == list(huge)
    assert split.pop(("u100",)) == 1000 and max(split.values()) <= 2 * 16 * 20


def test_failures_end_the_training_at_once_with_their_cause():
    def exhausted(_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    def not_a_number(result):
        return result[0], {"loss": torch.tensor(float("nan"))}, result[2]

    def killing_a_reader():
        as_beside_a_gpu()
        speedups._Lines.collate = lambda *_: os.kill(os.getpid(), signal.SIGKILL)

    folder = lm_with_text("step", random_lines(100))
    for before, message in (
        (partial(at_update, 2, exhausted, ESPnetLanguageModel), "Out of memory. Halve this system's lm_batchsize"),
        (partial(at_update, 3, not_a_number, ESPnetLanguageModel), "not a finite number at step 3."),
        (killing_a_reader, "A process that reads the data was killed."),
    ):
        assert train(folder, before=before) == 1 and message in cause()
        assert not list(folder.rglob("*.pth"))


def test_a_finished_training_trains_nothing():
    folder = lm_with_text("step", random_lines(20))
    assert train(folder) == 0
    model = (folder / "model.pth").read_bytes()
    assert train(folder, before=lambda: setattr(run_espnet, "task_for", None)) == 0
    assert (folder / "model.pth").read_bytes() == model
    (folder / "model.pth").unlink()
    assert train(folder) == 0 and (folder / "model.pth").read_bytes() == model


def test_the_batched_decoder_scores_as_the_stock_one():
    speedups.batch_the_rnn_decoder()
    for attention in ("dot", "add", "location"):
        decoder = RNNDecoder(9, 8, num_layers=2, hidden_size=6, att_conf={"atype": attention, "adim": 5}).eval()
        encoded, prefixes = torch.randn(11, 8), torch.tensor([[8, 1, 2], [8, 3, 4]])
        states = decoder.batch_score(prefixes[:1, :1], [None], encoded[None])[1] * 2
        for length in (2, 3):
            scores, states = decoder.batch_score(prefixes[:, :length], states, encoded.expand(2, -1, -1))
        for prefix, batched in zip(prefixes, scores, strict=True):
            state = decoder.init_state(encoded)
            for length in (1, 2, 3):
                stock, state = decoder.score(prefix[:length], state, encoded)
            assert torch.allclose(batched, stock, atol=1e-5)


def test_decoding_is_the_same_batched_with_encoder_dropout_and_with_a_wide_beam():
    encoder = {"use_projection": True, "num_layers": 2, "hidden_size": 32, "output_size": 32, "subsample": [2, 2]}
    changes = {"encoder": "rnn", "encoder_conf": encoder, "optim": "adam", "optim_conf": {"lr": 0.01}, "max_epoch": 10}
    model = trained("rnn", RNN, **changes)
    heard, right = recognized(model, beam_size=6, before=without_speed_patches)
    assert right >= 4, heard
    config = yaml.safe_load((model / "config.yaml").read_text())
    config["encoder_conf"]["dropout"] = 0.95
    (model / "config.yaml").write_text(yaml.dump(config))
    assert recognized(model, beam_size=20, before=lambda: setattr(RNNDecoder, "score", None))[0] == heard


def tuning(name, learning_rate, **changes):
    folder = prepare(name, data="dialect", **LEARNS | {"optim_conf": {"lr": learning_rate}} | changes)
    return folder, "--start-from", parent(), "--statistics", parent() / "stats/train/feats_stats.npz"


def test_fine_tuning_at_almost_no_rate_changes_nothing():
    folder, *options = tuning("step", 1e-12, max_epoch=1)
    assert train(folder, *options) == 0
    assert_same_weights(folder, parent(), 1e-9)
    assert (folder / "stats/train/feats_stats.npz").read_bytes() == options[-1].read_bytes()
    heard, right = recognized(folder)
    assert heard == recognized(parent())[0] and right >= 7, heard


def test_fine_tuning_learns_new_data_and_resumes():
    (folder, *options), (broken, *_) = tuning("step", 0.01, max_epoch=14), tuning("broken", 0.01, max_epoch=14)
    assert train(folder, *options) == 0
    assert recognized(parent(), "dialect")[1] <= 2 and recognized(folder, "dialect")[1] >= 7
    assert train(broken, *options, before=kill_at_update(8)) == -signal.SIGKILL
    checkpoint = torch.load(broken / faults.NEWEST)
    assert (checkpoint["optimizers"][0]["state"][0]["step"], checkpoint["schedulers"][0]["last_epoch"]) == (6, 6)
    assert train(broken, *options) == 0
    assert_same_weights(broken, folder)


def test_a_parent_that_does_not_fit_is_refused():
    folder, *options = tuning("tokens", 0.005)
    tokens = folder / "data/tokens.txt"
    tokens.write_text(tokens.read_text().replace("a\nb\n", "b\na\n"))
    assert train(folder, *options) == 1 and "is not the token list" in cause()
    folder, *options = tuning("deeper", 0.005, decoder_conf={"num_blocks": 2})
    assert train(folder, *options[:3], "missing.npz") == 1 and "statistics" in cause()
    assert train(folder, *options) == 1 and "another design" in cause()
    assert train(folder, "--start-from", "data") == 1 and "has no model.pth" in cause()


def translating(name, transcribed, **changes):
    """A direct translator's folder. Its words are the letters backward, and its first clips have transcripts."""
    folder = prepare(name, "speech-cascade-tuned/direct", specaug=None, preprocessor_conf={}, **changes)
    shutil.copyfile(folder / "data/tokens.txt", folder / "data/characters.txt")
    for part in ("train", "dev"):
        said = [line.split() for line in (folder / f"data/{part}.text").read_text().splitlines()]
        (folder / f"data/{part}.text").write_text("".join(f"{key} {' '.join(text[::-1])}\n" for key, text in said))
        known = (f"{key} {text * (at < transcribed)}\n" for at, (key, text) in enumerate(said))
        (folder / f"data/{part}.transcripts").write_text("".join(known))
    return folder


def test_a_direct_translator_starts_with_a_recognizers_encoder():
    folder = translating("step", 5, max_epoch=1, optim_conf={"lr": 1e-12})
    assert train(folder, "--encoder-from", parent()) == 0
    own, theirs = (torch.load(each / "model.pth") for each in (folder, parent()))
    taken = [name for name in own if name.startswith(("encoder.", "ctc.", "normalize.")) and "norm." not in name]
    assert len(taken) > 20 and not own["decoder.output_layer.weight"].equal(theirs["decoder.output_layer.weight"])
    torch.testing.assert_close(*({name: each[name] for name in taken} for each in (own, theirs)), rtol=0, atol=1e-9)


def test_a_clip_without_a_transcript_has_no_part_in_the_second_task():
    task = run_espnet.task_for("st")
    args = task.get_parser().parse_args(["--config", str(TOP / "tiny/speech-cascade-tuned/direct/train.yaml")])
    args.token_list = args.src_token_list = list("_?abc$")
    args.normalize = None
    model, encoded, frames = task.build_model(args), torch.randn(2, 9, 32), torch.tensor([9, 9])
    transcripts, lengths = torch.tensor([[-1, -1], [2, 3]]), torch.tensor([0, 2])
    alone = model._calc_asr_ctc_loss(encoded[1:], frames[1:], transcripts[1:], lengths[1:])[0]
    faults.skip_missing_transcripts(model)
    torch.testing.assert_close(model._calc_asr_ctc_loss(encoded, frames, transcripts, lengths)[0], alone / 2)
    assert model._calc_asr_ctc_loss(encoded, frames, transcripts[:, :0], 0 * lengths)[0] == 0


def test_convolutions_with_channels_last_give_the_same():
    torch.manual_seed(1)
    cases = [
        (torch.nn.Conv1d(6, 6, 5, padding=2, groups=6), torch.randn(3, 20, 6).transpose(1, 2)),
        (torch.nn.Conv1d(6, 4, 3, stride=2, dilation=2, bias=False), torch.randn(3, 6, 20)),
        (torch.nn.Conv1d(6, 4, 3, padding="same"), torch.randn(3, 6, 20)),
        (torch.nn.Conv2d(1, 4, 3, stride=2), torch.randn(3, 1, 20, 9)),
    ]

    def outcomes():
        outputs = [layer(frames.requires_grad_()) for layer, frames in cases]
        wanted = [each for layer, frames in cases for each in (frames, layer.weight)]
        return outputs, torch.autograd.grad(sum(each.square().mean() for each in outputs), wanted)

    stock = outcomes()
    speedups.convolve_channels_last()
    torch.testing.assert_close(outcomes(), stock)


def test_a_branchformer_learns_with_muon_and_resumes():
    rising_then_falling = {"warmup_steps_list": [0, 10, 90], "warmup_lr_list": [0.0, 0.01, 0.001]}
    schedule = {"scheduler": "piecewiselinearwarmuplr", "scheduler_conf": rising_then_falling, "max_epoch": 15}
    changes = LEARNS | schedule | {"model_conf": {"ctc_weight": 1.0}}
    clean, broken = (prepare(name, "small/asr", **changes) for name in ("clean", "broken"))
    assert train(clean, "--muon") == 0 and recognized(clean, ctc_weight=1.0)[1] >= 7
    assert train(broken, "--muon", before=kill_at_update(8)) == -signal.SIGKILL
    states = torch.load(broken / faults.NEWEST)["optimizers"][0]["state"].values()
    assert {"momentum", "exp_avg"} < set().union(*states)
    assert train(broken, "--muon") == 0
    assert_same_weights(broken, clean)
