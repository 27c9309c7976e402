"""Faster training on a CPU. The model and its update stay the same, apart from rounding and random draws."""

from functools import partialmethod
from typing import Any

import torch

_stock_dropout = torch.nn.functional.dropout
_stock_cross_entropy = torch.nn.CrossEntropyLoss.forward
_BITS_OF_BF16_ONE = 0x3F80


def dropout(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
    """torch draws a whole random number for each element, a seventh of a small model's time. 16 bits do."""
    if not (training and 0 < p < 1):
        return _stock_dropout(input, p, training, inplace)
    words = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    dropped = min(round(p * 2**16), 2**16 - 1)
    draws = words.view(torch.int16)[: input.numel()].view(input.shape)
    # A mask of booleans would be ten times as slow: torch does not vectorize making or converting one.
    kept = draws.ge_(dropped - 2**15).mul_(_BITS_OF_BF16_ONE).view(torch.bfloat16)
    return input * kept.to(input.dtype).mul_(2**16 / (2**16 - dropped))


class _SummedCrossEntropy(torch.autograd.Function):
    """The gradient is the softmax less the smoothed target. Autograd gets there in many more passes."""

    @staticmethod
    def forward(context: Any, scores: Any, targets: Any, counted: Any, smoothing: float) -> Any:
        gradient, rows = scores.softmax(1), torch.arange(len(targets))
        log_total = scores.amax(1) - gradient.amax(1).log()
        losses = log_total - (1 - smoothing) * scores[rows, targets] - smoothing * scores.mean(1)
        gradient -= smoothing / scores.size(1)
        gradient[rows, targets] -= 1 - smoothing
        context.save_for_backward(gradient, counted)
        return losses[counted].sum()

    @staticmethod
    def backward(context: Any, scale: Any) -> tuple[Any, None, None, None]:
        gradient, counted = context.saved_tensors
        return gradient.mul_((scale * counted)[:, None]), None, None, None


def cross_entropy(loss: Any, scores: Any, targets: Any) -> Any:
    if loss.reduction != "sum" or loss.weight is not None or (scores.dim(), targets.dim()) != (2, 1):
        return _stock_cross_entropy(loss, scores, targets)
    counted = targets != loss.ignore_index
    return _SummedCrossEntropy.apply(scores, targets * counted, counted, loss.label_smoothing)


def apply() -> None:
    torch.nn.functional.dropout = dropout
    torch.nn.CrossEntropyLoss.forward = cross_entropy
    torch.optim.Adam.__init__ = partialmethod(torch.optim.Adam.__init__, fused=True)
    torch.set_flush_denormal(True)
