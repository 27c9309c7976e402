"""ESPnet's arithmetic and optimizer on a GPU."""

import argparse
import sys
from functools import partial, partialmethod
from typing import Any

import torch


def choose_arithmetic(config: dict[str, Any], args: argparse.Namespace, gpus: int) -> str:
    """Set args.use_tf32, and name what the training computes in. Only `use_tf32: false` keeps a GPU to fp32.

    ESPnet's own default mixes the two: cuDNN's LSTMs and convolutions take TF32 unasked, and other products do not.
    """
    wanted = gpus and config.get("use_tf32", True) and args.train_dtype == "float32" and not args.use_amp
    args.use_tf32 = torch.backends.cudnn.allow_tf32 = bool(wanted and torch.cuda.get_device_capability()[0] >= 8)
    if gpus and args.use_amp:
        return "bf16" if torch.cuda.is_bf16_supported() else "fp16"
    return "tf32" if args.use_tf32 else str(args.train_dtype).replace("float", "fp")


def _adam_step(device: str, fused: bool) -> Any:
    weights = torch.ones(4, device=device, requires_grad=True)
    weights.grad = torch.arange(4.0, device=device)
    torch.optim.Adam([weights], lr=0.1, fused=fused).step()
    return weights


def fuse_adam(device: str = "cuda") -> None:
    """One kernel for the whole update, if it gives the plain one's result here. torch cannot fuse Adadelta."""
    try:
        torch.testing.assert_close(_adam_step(device, fused=True), _adam_step(device, fused=False))
    except (AssertionError, RuntimeError) as error:
        print(f"Adam is not fused, since that failed on this GPU: {error}", file=sys.stderr)
    else:
        torch.optim.Adam.__init__ = partialmethod(torch.optim.Adam.__init__, fused=True)


def copy_without_waiting() -> None:
    """ESPnet pins each batch's memory, and then waits for the copy to the GPU all the same."""
    from espnet2.train import trainer

    trainer.to_device = partial(trainer.to_device, non_blocking=True)
