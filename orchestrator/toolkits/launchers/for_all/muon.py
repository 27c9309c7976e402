"""Muon (Jordan et al. 2024) for a model's inner matrices, and Adam for the rest. Neither toolkit offers it.

torch's own Muon takes matrices only, where the toolkits want one optimizer. It also always computes in bf16, which
most CPUs lack.
"""

from collections import defaultdict
from typing import Any

import torch

MOMENTUM, WEIGHT_DECAY = 0.95, 0.1
_SIZE_OF_AN_ADAM_UPDATE = 0.2  # so that one learning rate serves both (Liu et al. 2025)
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
_OUTPUT_LAYERS = ("generator", "ctc_lo", "output_layer", "output")


def orthogonalized(matrices: Any) -> Any:
    """Each of a stack of matrices, with all its singular values brought close to 1."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalized(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices


class Muon(torch.optim.Adam):
    """Takes the place of `adam`, a toolkit's optimizer for `model` that has made no step yet."""

    products = torch.float32  # the arithmetic of the orthogonalization

    def __init__(self, model: Any, adam: Any) -> None:
        super().__init__(adam.param_groups)
        self._by_shape = defaultdict(list)
        for name, layer in model.named_modules():
            if isinstance(layer, torch.nn.Linear) and name.rpartition(".")[2] not in _OUTPUT_LAYERS:
                self._by_shape[layer.weight.shape].append(layer.weight)

    def _directions(self, weights: list[Any]) -> Any:
        for weight in weights:
            if not self.state[weight]:  # Adam refuses to load a state without a step
                self.state[weight].update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        gradients, momenta = [weight.grad for weight in weights], [self.state[each]["momentum"] for each in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        for weight in weights:
            weight.grad = None  # so that Adam passes over it
        return torch.stack(torch._foreach_lerp(gradients, momenta, MOMENTUM))

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        """On a GPU, each kernel serves all weights of one shape."""
        rate = self.param_groups[0]["lr"]
        for shape, alike in self._by_shape.items():
            if weights := [weight for weight in alike if weight.grad is not None]:
                updates = orthogonalized(self._directions(weights).to(self.products)).float().contiguous()
                torch._foreach_mul_(weights, 1 - rate * WEIGHT_DECAY)
                torch._foreach_sub_(weights, updates.unbind(), alpha=rate * _SIZE_OF_AN_ADAM_UPDATE * max(shape) ** 0.5)
        super().step()
