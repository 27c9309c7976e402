"""The patches for speed on a CPU."""

from itertools import islice
from pathlib import Path

import run_opennmt
import torch
from for_all import cpu_speedups
from for_opennmt import loss as opennmt_loss
from for_opennmt.batches import Place
from opennmt_training import losses, on_batch, train, without_speed_patches
from run_opennmt import onmt, opennmt_speed

from testbed.tiny_opennmt import write_task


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


def test_fast_dropout_does_not_stop_the_compiler():
    called = torch.compiler.allow_in_graph(lambda *given: cpu_speedups.dropout(*given))
    for dropout in (cpu_speedups.dropout, lambda *given: called(*given)):
        dropped = torch.compile(dropout, backend="aot_eager", fullgraph=True)(torch.ones(999, 1001), 0.3)
        assert abs((dropped == 0).float().mean() - 0.3) < 0.003 and abs(dropped.mean() - 1) < 0.005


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
