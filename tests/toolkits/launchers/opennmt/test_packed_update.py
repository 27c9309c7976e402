"""The packed update is the plain one's training. Stand-in graphs replay it as a GPU would."""

import gzip
import os
import random
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest
import torch
import yaml
from for_opennmt.packed import choice, proof, tables
from opennmt_training import RENDERED, assert_same_weights, built, losses, once, train
from run_opennmt import onmt, parse
from torch.utils._python_dispatch import TorchDispatchMode

from testbed import stand_in_gpus, stand_in_graphs
from testbed.tiny_opennmt import LSTM, TRANSFORMER, write_task

NO_DROPOUT = {"dropout": [0.0], "attention_dropout": [0.0]}
DEEP_LSTM = LSTM | {"enc_layers": 2, "dec_layers": 2, "batch_size": 12, "batch_type": "sents", "normalization": "sents"}
DESIGN = """encoder_type decoder_type rnn_type global_attention input_feed param_init param_init_glorot heads
self_attn_type position_encoding add_qkvbias add_ffnbias share_embeddings share_decoder_embeddings label_smoothing
batch_type normalization"""


def shipped_configs():
    """One of all those that differ only in sizes and rates."""
    texts = {path: path.read_text() for path in RENDERED.rglob("train.yaml")}
    unlike = {re.sub(r"(?m)^(?!enc_layers|train_steps)(\w+): [\d.]+$", r"\1", texts[path]): path for path in texts}
    return {path: yaml.safe_load(texts[path]) for text, path in unlike.items() if "src_vocab" in text}


def assert_both_agree(*arguments, update="packed"):
    supervisor, plain, updates = built(*arguments, update=update)
    for batches, _ in islice(updates, 2):
        wanted = proof.plain_outcome(supervisor._trainer, plain, batches)
        found = proof.packed_outcome(supervisor._packed, batches)
        assert found.loss == pytest.approx(wanted.loss, rel=1e-5)
        largest = max(each.abs().max().item() for each in wanted.gradients)
        torch.testing.assert_close(found.gradients, wanted.gradients, rtol=1e-4, atol=1e-5 * largest)
    return found


def test_every_shipped_config_takes_the_packed_update_and_the_long_ones_compile():
    os.environ.pop("ORCHESTRATOR_UPDATE", None)
    parser, chosen = onmt.bin.train._get_parser(), {}
    for path in shipped_configs():
        opt = parse(parser, str(path))
        onmt.utils.parse.ArgumentParser.update_model_opts(opt)
        assert choice.first(opt, gpus=0) == ("plain", "There is no GPU.")
        chosen[opt.encoder_type, opt.enc_layers, opt.train_steps] = choice.first(opt, gpus=1).update
    assert set(chosen.values()) == {"packed", "compiled"}
    assert chosen["transformer", 6, 200_000] == chosen["transformer", 6, 100_000] == "compiled"
    assert chosen["rnn", 2, 200_000] == chosen["transformer", 2, 3000] == "packed"


def test_every_shipped_design_has_the_plain_loss_and_gradients():
    """At a small width, and with up to two layers and three batches."""
    stand_in_gpus.install()
    designs = {}
    for config in shipped_configs().values():
        design = {key: config[key] for key in DESIGN.split() if key in config}
        design |= dict.fromkeys(("enc_layers", "dec_layers"), min(2, config["enc_layers"]))
        design |= {"accum_count": [min(3, *config["accum_count"])], "transformer_ff": 48}
        designs[str(design)] = design | {"batch_size": 96 if config["batch_type"] == "tokens" else 12}
    assert {design["encoder_type"] for design in designs.values()} == {"transformer", "rnn", "brnn"}
    for design in designs.values():
        write_task(".", design, **NO_DROPOUT)
        assert_both_agree("--gpus=1")


@pytest.mark.parametrize(
    "design",
    [TRANSFORMER | {"pos_ffn_activation_fn": "gelu"}, *(LSTM | {"global_attention": name} for name in ("dot", "mlp"))],
)
def test_awkward_lines_have_the_plain_loss_and_gradients(design):
    write_task(".", design, src_seq_length=200, tgt_seq_length=200, batch_size=700, accum_count=[2], **NO_DROPOUT)
    pairs = [("s1 " * 130, "t2"), ("s2", "t1 " * 128), ("s3 <blank> s4", "t3 <blank> t4"), ("s5", ""), ("new", "t6")]
    for side, lines in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
        Path(f"data/train.{side}").write_text("".join(f"{line}\n" for line in lines))
    Path("train.yaml").write_text(Path("train.yaml").read_text().replace("bucket_size: 64", "bucket_size: 5"))
    assert_both_agree()


def test_compiled_layers_are_traced_whole_and_once_for_all_layers_and_row_counts():
    traced, compile = [], torch.compile

    def backend(graph, _inputs):
        traced.append(graph)
        return graph

    torch.compile = lambda part, **options: compile(part, backend=backend, fullgraph=True, **options)
    write_task(".", enc_layers=2, dec_layers=2, **NO_DROPOUT)
    assert_both_agree(update="compiled")
    supervisor, _, updates = built(update="compiled")
    batches = [batch for each, _ in islice(updates, 2) for batch in each]
    for times in (4, 7):
        larger = [{key: torch.cat([each] * times) for key, each in one.items() if key != "seed"} for one in batches]
        supervisor._packed.add_up([each | {"seed": 1} for each in larger])
    assert len(traced) == 3


@pytest.mark.parametrize("design", [TRANSFORMER, DEEP_LSTM], ids=["transformer", "lstm"])
def test_one_and_two_ranks_learn_what_the_plain_update_does(design):
    """With SGD, where a gradient of the wrong scale shows, and then with clipping."""
    clipping = {"max_grad_norm": 0.5 if design is DEEP_LSTM else 0, "train_steps": 4}
    for folder in ("plain", "1", "2"):
        write_task(folder, design, accum_count=[4], optim="sgd", learning_rate=0.1, **clipping, **NO_DROPOUT)
    plain = train("--gpus=1", folder="plain")
    for gpus in "12":
        record = train(f"--gpus={gpus}", folder=gpus, update="")
        assert [(each["from_step"], each["update"]) for each in record["updates"]] == [(1, "packed")]
        torch.testing.assert_close(losses(record), losses(plain), rtol=0, atol=1e-5)
        assert_same_weights(gpus, "plain", 1e-5)


def test_the_fused_optimizers_and_the_log_follow_the_plain_ones():
    def reported():
        return [line.partition("] ")[2].partition("; bsz")[0] for line in Path("log").open() if "; acc: " in line]

    for arguments in ([], ["--muon"]):
        for folder in ("plain", "packed"):
            write_task(f"{folder}{arguments}", report_every=2, **once(6), **NO_DROPOUT)
        plain, packed = (train("--gpus=1", *arguments, folder=f"{u}{arguments}", update=u) for u in ("plain", "packed"))
        assert packed["updates"][0]["update"] == "packed" and losses(packed) == pytest.approx(losses(plain), abs=1e-3)
    lines = reported()
    assert len(lines) == 12 and lines[:3] == lines[3:6]


@pytest.mark.parametrize("design", [TRANSFORMER, DEEP_LSTM], ids=["transformer", "lstm"])
def test_bf16_passes_the_proof_and_is_recorded(design):
    write_task(".", design, **once(3))
    record = train("--gpus=1", "--precision=auto-gpu", "--muon", update="")
    assert (record["updates"][0]["update"], record["precision"]) == ("packed", "bf16")
    assert record["arithmetic"]["Linear"] == "bf16"


class Waits(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, operation, _types, args=(), keywords=None):
        self.count += stand_in_graphs.waits(operation) and operation is not torch.ops.aten.lift_fresh.default
        return operation(*args, **keywords or {})


@pytest.mark.parametrize(
    ("design", "arguments"), [(TRANSFORMER, []), (TRANSFORMER, ["--muon"]), (DEEP_LSTM | {"optim": "sgd"}, [])]
)
def test_an_update_waits_only_to_look_at_the_loss(design, arguments):
    stand_in_gpus.install()
    write_task(".", design, max_grad_norm=5, **once(1000))
    supervisor, plain, updates = built("--gpus=1", *arguments)
    packed, work, statistics = supervisor._packed, list(islice(updates, 4)), onmt.utils.Statistics()
    proof.prove(packed, plain, work[0][0])
    supervisor._trainer.optim._training_step, reads, tolist = 47, [], torch.Tensor.tolist
    torch.Tensor.tolist = lambda tensor: reads.append(supervisor._trainer.optim.training_step - 1) or tolist(tensor)
    with Waits() as waits:
        assert [packed(*each, statistics) for each in work] == [False, False, False, True]
    assert (waits.count, reads) == (0, [50]) and 2 < statistics.xent() < 6
    with Waits() as waits:
        proof.plain_outcome(supervisor._trainer, plain, work[0][0])
    assert waits.count > 2


def made_up_lengths():
    draw = random.Random(1)
    lengths = [draw.gammavariate(3.5, 7.7) for _ in range(30_000)]  # as in WMT
    return [[1 + int(length * draw.uniform(0.8, 1.2)) for length in lengths] for _side in range(2)]


def real_lengths():
    folder = Path(os.environ.get("ORCHESTRATOR_TEST_DATA", "/nowhere"), "text/iwslt15-envi")
    if not folder.exists():
        pytest.skip("ORCHESTRATOR_TEST_DATA does not name the benchmarks' data.")
    paths = (next(folder.glob(f"train.{language}*")) for language in ("en", "vi"))
    return [[len(line.split()) for line in (gzip.open if path.suffix == ".gz" else open)(path, "rb")] for path in paths]


@pytest.mark.parametrize("lengths", [made_up_lengths, real_lengths])
def test_a_corpus_has_few_shapes_and_little_padding(lengths):
    """With the thesis' batches for translation, and its smallest."""
    sides, sizes = lengths(), {"bucket_size": 8192, "src_seq_length": 50, "tgt_seq_length": 52}
    lstm = LSTM | {"batch_size": 64, "batch_type": "sents"}
    for design, count, most, filled in (
        (TRANSFORMER | {"batch_size": 4096, "accum_count": [8]}, 60, 12, 0.75),
        (TRANSFORMER | {"batch_size": 128, "accum_count": [2]}, 1000, 3, 0.55),
        (lstm, 600, 12, 0.75),
    ):
        write_task(".", design, **sizes)
        for side, numbers in zip(("src", "tgt"), sides, strict=True):
            Path(f"data/train.{side}").write_text("".join(" ".join(["s1"] * each) + "\n" for each in numbers))
        supervisor, _, updates = built()
        shapes, labels = Counter(), 0
        for batches, _ in islice(updates, count):
            made = supervisor._packed.tables(batches)
            shapes.update(table.shape[1:] for table in made)
            here = sum((table[-1] != 1).sum() for table in made)
            assert here == sum(int((batch["tgtlen"] - 1).sum()) for batch in batches)
            labels += here
        share = labels / sum(rows * width * times for (rows, width), times in shapes.items())
        print(f"{len(shapes)} shapes in {count} updates, {share:.0%} filled")
        assert len(shapes) <= most and share > filled
        if design is not lstm:  # memory follows the batch size
            assert max(rows * width for rows, width in shapes) <= 1.5 * tables.BATCHES_IN_A_TABLE * design["batch_size"]
