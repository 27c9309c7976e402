"""The Muon optimizer."""

from collections import OrderedDict
from pathlib import Path

import pytest
import torch
from for_all import muon
from opennmt_training import KILLED, assert_same_weights, at_batch, die, losses, train

from testbed.tiny_opennmt import write_task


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


def test_muon_multiplies_in_the_trainings_precision_on_a_cpu():
    def note_formats():
        orthogonalized = muon.orthogonalized

        def noted(matrices):
            Path("format").write_text(str(matrices.dtype))
            return orthogonalized(matrices)

        muon.orthogonalized = noted

    found = {}
    for precision, name in (("fp32", "torch.float32"), ("bf16", "torch.bfloat16")):
        write_task(precision)
        found[precision] = losses(train("--muon", f"--precision={precision}", folder=precision, before=[note_formats]))
        assert Path(precision, "format").read_text() == name
    assert found["bf16"] == pytest.approx(found["fp32"], rel=0.02)
