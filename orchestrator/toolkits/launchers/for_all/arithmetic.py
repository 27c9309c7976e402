"""Makes `precision` mean what it says in OpenNMT-py, and observes the arithmetic that is really used."""

from functools import partial
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

NARROWEST_FOR_CPU_BF16 = 160  # in narrower models, the casts cost more than the products gain


def resolve(precision: str, gpus: int, width: int) -> str:
    if precision not in ("auto", "auto-gpu"):
        return precision
    if gpus:
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    pays = torch.cpu._is_avx512_bf16_supported() and width >= NARROWEST_FOR_CPU_BF16
    return "bf16" if pays and precision == "auto" else "fp32"


def seed_dropout(seed: int, device: torch.device) -> None:
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


def _without_autocast(forward: Any, device: str, *inputs: Any) -> Any:
    def widened(tensor: Any) -> Any:
        return tensor.float() if tensor.is_floating_point() else tensor

    with torch.autocast(device, enabled=False):
        return forward(*tree_map_only(torch.Tensor, widened, inputs))


def apply(model: Any, precision: str, gpus: int) -> None:
    # By default, cuDNN rounds the factors of an fp32 LSTM to TF32's 10 bits.
    torch.backends.cudnn.allow_tf32 = precision != "fp32"
    torch.backends.cuda.matmul.allow_tf32 = False  # some containers turn it on for all
    if precision != "bf16":
        return
    device = next(model.parameters()).device.type
    torch.cuda.amp.autocast = lambda enabled: torch.autocast(device, torch.bfloat16)  # OpenNMT-py's is CUDA fp16
    for layer in model.modules():
        # Under any autocast cuDNN runs these in fp16, where gradients that are not scaled up underflow.
        if gpus and isinstance(layer, torch.nn.RNNBase):
            layer.forward = partial(_without_autocast, layer.forward, device)


def _format(layer: Any, output: Any) -> str:
    tensor = output
    while isinstance(tensor, tuple):
        tensor = tensor[0]
    name = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}[tensor.dtype]
    backend = torch.backends.cudnn if isinstance(layer, torch.nn.RNNBase) else torch.backends.cuda.matmul
    has_tf32 = tensor.is_cuda and torch.cuda.get_device_capability()[0] >= 8
    return "tf32" if name == "fp32" and has_tf32 and backend.allow_tf32 else name


def observe(model: Any) -> dict[str, str]:
    """A record that the model's first batch fills in: the number format of each kind of layer that multiplies."""
    formats: dict[str, str] = {}

    def note(layer: Any, _inputs: Any, output: Any) -> None:
        formats[type(layer).__name__] = _format(layer, output)
        hooks.pop(layer).remove()

    kinds = torch.nn.Linear | torch.nn.RNNBase | torch.nn.RNNCellBase
    hooks = {layer: layer.register_forward_hook(note) for layer in model.modules() if isinstance(layer, kinds)}
    return formats
