"""OpenNMT-py's training loss on a CPU, a few rows at a time.

The scores of a whole batch are too large for the processor's cache. Writing and reading them again and again takes
longer than a small model's layers.
"""

from typing import Any

import torch
from onmt.utils import Statistics
from onmt.utils.loss import LossCompute

ROWS = 256
_stock_forward = LossCompute.forward


class _LogTotals(torch.autograd.Function):
    """The sum over the rows of log(sum(exp(scores))), and each row's best score. No scores are kept."""

    @staticmethod
    def forward(context: Any, states: Any, weight: Any, bias: Any, targets: Any) -> tuple[Any, Any]:
        by_states, by_weight, by_bias = torch.empty_like(states), torch.zeros_like(weight), torch.zeros_like(bias)
        total, right = states.new_zeros(()), targets.new_zeros(())
        for rows, wanted, by_rows in zip(*(each.split(ROWS) for each in (states, targets, by_states)), strict=True):
            scores = torch.nn.functional.linear(rows, weight, bias).float()
            best, shares = scores.amax(1), scores.softmax(1)
            total += (best - shares.amax(1).log()).sum()
            right += (scores.gather(1, wanted[:, None])[:, 0] == best).sum()
            by_rows.copy_(shares @ weight)
            by_weight += shares.T @ rows
            by_bias += shares.sum(0)
        context.save_for_backward(by_states, by_weight, by_bias)
        context.mark_non_differentiable(right)
        return total, right

    @staticmethod
    def backward(context: Any, scale: Any, _: Any) -> tuple[Any, ...]:
        return *(gradient * scale for gradient in context.saved_tensors), None


def smoothed_loss(states: Any, generator: Any, targets: Any, smoothing: float) -> tuple[Any, Any]:
    """The summed cross-entropy, and how many targets have the best score."""
    weight, bias = generator.weight, generator.bias
    log_totals, right = _LogTotals.apply(states, weight, bias, targets)
    wanted = (states * torch.nn.functional.embedding(targets, weight)).sum() + bias[targets].sum()
    mean = (states.sum(0) * weight.mean(0)).sum() + len(states) * bias.mean()
    return log_totals - (1 - smoothing) * wanted - smoothing * mean, right


def is_plain(loss: Any) -> bool:
    extras = loss.copy_attn, loss.lambda_align, loss.lambda_coverage, loss.lm_generator, loss.lm_prior_model
    return (
        isinstance(loss.criterion, torch.nn.CrossEntropyLoss)
        and type(loss.generator) is torch.nn.Linear
        and loss.tgt_shift_index == 1
        and not any(extras)
    )


def forward(loss: Any, batch: Any, output: Any, attns: Any, trunc_start: int = 0, trunc_size: Any = None) -> Any:
    is_whole = trunc_start == 0 and trunc_size in (None, batch["tgt"].size(1))
    if not (torch.is_grad_enabled() and is_whole and is_plain(loss)):
        return _stock_forward(loss, batch, output, attns, trunc_start, trunc_size)
    targets = batch["tgt"][:, 1:, 0].flatten()
    counted = (targets != loss.padding_idx).nonzero()[:, 0]
    states = output.flatten(0, 1).index_select(0, counted).float()
    total, right = smoothed_loss(states, loss.generator, targets[counted], loss.criterion.label_smoothing)
    counts = {"n_sents": len(batch["srclen"]), "n_words": len(counted), "n_correct": right.item()}
    return total, Statistics(loss=total.item(), n_batchs=1, **counts)


def apply() -> None:
    LossCompute.forward = forward
