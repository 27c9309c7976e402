"""Faster training on a CPU. The model and its update stay the same, apart from rounding and random draws."""

from functools import partialmethod
from typing import Any

import torch

_stock_dropout = torch.nn.functional.dropout
_BITS_OF_BF16_ONE = 0x3F80


def dropout(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
    """torch draws a whole random number for each element, a seventh of a small model's time. 16 bits do."""
    # torch.compile cannot take random_. It either reads this function, or calls it with a tensor of its own kind.
    is_traced = torch.compiler.is_compiling() or type(input) is not torch.Tensor
    if is_traced or not (training and 0 < p < 1):
        return _stock_dropout(input, p, training, inplace)
    words = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    dropped = min(round(p * 2**16), 2**16 - 1)
    draws = words.view(torch.int16)[: input.numel()].view(input.shape)
    # A mask of booleans would be ten times as slow: torch does not vectorize making or converting one.
    kept = draws.ge_(dropped - 2**15).mul_(_BITS_OF_BF16_ONE).view(torch.bfloat16)
    return input * kept.to(input.dtype).mul_(2**16 / (2**16 - dropped))


def apply() -> None:
    torch.nn.functional.dropout = dropout
    torch.optim.Adam.__init__ = partialmethod(torch.optim.Adam.__init__, fused=True)
    torch.set_flush_denormal(True)
