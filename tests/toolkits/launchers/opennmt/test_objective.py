"""R-Drop and the straight-line rate, in the plain and in the packed update."""

import errno
from pathlib import Path

import pytest
import torch
from for_opennmt.packed import proof
from opennmt_training import built, full_disk_at, losses, once, train
from torch.nn import functional

from testbed import stand_in_gpus
from testbed.tiny_opennmt import LSTM, TRANSFORMER, write_task


@pytest.mark.parametrize("design", [TRANSFORMER, LSTM], ids=["transformer", "lstm"])
def test_r_drop_has_the_gradients_of_the_papers_loss(design):
    """A factor stands in for dropout: one for the first copy of a pair, and another for the second."""
    stand_in_gpus.install()
    write_task(".", design, attention_dropout=[0.0], param_init=0.5)
    supervisor, plain, updates = built("--gpus=1", "--r-drop=5")
    trainer, (batches, _), (model, factors) = supervisor._trainer, next(updates), (supervisor._trainer.model, (1, 0.6))
    (batch,), scores = batches, []
    for factor in factors:
        functional.dropout = lambda states, p, *_, factor=factor: states * factor if p else states
        output, _ = type(model).forward(model, batch["src"], batch["tgt"], batch["srclen"])
        scores.append(model.generator(output)[batch["tgt"][:, 1:, 0] != 1].log_softmax(1))
    labels = batch["tgt"][:, 1:, 0][batch["tgt"][:, 1:, 0] != 1]
    entropy = sum(functional.cross_entropy(each, labels, reduction="sum", label_smoothing=0.1) for each in scores)
    apart = sum(functional.kl_div(*pair, reduction="sum", log_target=True) for pair in (scores, scores[::-1]))
    weights = list(model.parameters())
    without = torch.autograd.grad(entropy / 2, weights, retain_graph=True)
    wanted = list(torch.autograd.grad((entropy + 5 / 2 * apart) / 2, weights))
    assert max(one.dist(other) for one, other in zip(wanted, without, strict=True)) > 0.01

    def by_halves(states, p, *_):
        return (
            torch.cat([half * factor for half, factor in zip(states.chunk(2), factors, strict=True)]) if p else states
        )

    functional.dropout = by_halves
    for found in (proof.plain_outcome(trainer, plain, batches), proof.packed_outcome(supervisor._packed, batches)):
        assert found.loss == pytest.approx(entropy.item() / 2, rel=1e-5)
        torch.testing.assert_close(found.gradients, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("update", ["plain", "packed"])
def test_r_drop_changes_a_training_only_through_its_dropout(update):
    found = {}
    for dropout in (0.0, 0.3):
        for weight in (0, 5):
            write_task(f"{dropout}-{weight}", dropout=[dropout], attention_dropout=[0.0], **once(4))
            record = train(f"--r-drop={weight}", folder=f"{dropout}-{weight}", update=update)
            assert record["updates"][0]["update"] == update
            (found[dropout, weight],) = losses(record)
    assert abs(found[0.0, 5] - found[0.0, 0]) < 1e-3 < abs(found[0.3, 5] - found[0.3, 0])


def test_r_drop_refuses_another_loss():
    write_task(".", LSTM, generator_function="sparsemax")
    assert "R-Drop needs the plain cross-entropy" in train("--r-drop=1", status=1)


@pytest.mark.parametrize("update", ["plain", "packed"])
def test_the_rate_rises_and_falls_in_straight_lines_across_a_resume(update):
    def note_rates():
        step = torch.optim.SGD.step

        def noted(optimizer):
            with open("rates", "a") as file:
                print(optimizer.param_groups[0]["lr"], file=file)
            step(optimizer)

        torch.optim.SGD.step, proof._trial_step = noted, lambda *_, **__: torch.ones(1)

    write_task(".", optim="sgd", learning_rate=0.2, decay_method="noam", warmup_steps=2)
    train("--linear-decay", before=[note_rates, full_disk_at(4)], status=errno.ENOSPC, update=update)
    assert train("--linear-decay", before=[note_rates], update=update)["updates"][0]["update"] == update
    rates = list(map(float, Path("rates").read_text().split()))
    assert rates == pytest.approx([0.1, 0.2, 0.16, 0.12, 0.12, 0.08, 0.04])  # the fourth update is made again
