"""Before the packed update trains, it must compute on this very device what OpenNMT-py's own does."""

import copy
import gc
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from typing import Any, NamedTuple
from unittest.mock import patch

import onmt.utils
import torch
from for_opennmt.packed.tables import Batches
from for_opennmt.packed.update import PackedUpdate, set_fused

# The relative errors that are allowed in fp32 and in bf16. One ReLU that rounds the other way can move a gradient 0.3%.
_LOSS_ERROR, _GRADIENT_ERROR, _STEP_ERROR = (1e-4, 1e-2), (1e-2, 3e-2), (1e-2, 1e-1)
_TIMES_THE_PLAIN_ERROR = 4


class MismatchError(Exception):
    pass


class BackwardPass(NamedTuple):
    loss: float
    gradients: list[Any]  # on the host


def _dropouts(model: Any) -> list[tuple[Any, str]]:
    """eval() would not do: cuDNN has no backward pass then."""
    names = {torch.nn.Dropout: "p", torch.nn.LSTM: "dropout"}
    return [(layer, names[type(layer)]) for layer in model.modules() if type(layer) in names]


def plain_outcome(trainer: Any, plain: Callable[..., None], batches: Batches) -> BackwardPass:
    """This rank's sums from OpenNMT-py's own update, which is kept from changing any weight."""
    weights, counted = [each for each in trainer.model.parameters() if each.requires_grad], onmt.utils.Statistics()
    moved = [{key: batch[key].to(weights[0].device) for key in ("src", "srclen", "tgt")} for batch in batches]
    with patch.object(trainer, "n_gpu", 0), patch.object(trainer.optim, "step"):
        plain(moved, 1, counted, onmt.utils.Statistics())
    if counted.n_batchs < len(batches):  # it drops a batch that does not fit
        raise torch.OutOfMemoryError("CUDA out of memory")
    outcome = BackwardPass(counted.loss, [weight.grad.cpu() for weight in weights])
    trainer.optim.zero_grad()
    return outcome


def packed_outcome(update: PackedUpdate, batches: Batches) -> BackwardPass:
    update.add_up(batches)
    return BackwardPass(update.counts[0].item(), [each.to("cpu", copy=True) for each in update.gradients])


def _compare(
    update: PackedUpdate, found: BackwardPass, exact: BackwardPass, rounded: BackwardPass, against: str
) -> None:
    """`rounded` shows how far the training's precision alone moves a result. The tests fail on a NaN too."""
    if not abs(found.loss - exact.loss) <= _LOSS_ERROR[update.bf16] * max(1.0, exact.loss):
        raise MismatchError(f"Its loss is {found.loss:.6g}, against {exact.loss:.6g} {against}")
    names = [name for name, weight in update.trainer.model.named_parameters() if weight.requires_grad]
    floor = 0.1 * torch.stack([each.norm() for each in exact.gradients]).mean()  # some are zero but for rounding
    for name, ours, wanted, theirs in zip(names, found.gradients, exact.gradients, rounded.gradients, strict=True):
        size, error = wanted.norm() + floor, ours.dist(wanted)
        if not error <= _GRADIENT_ERROR[update.bf16] * size + _TIMES_THE_PLAIN_ERROR * theirs.dist(wanted):
            raise MismatchError(f"Its gradient of {name} is {error / size:.1%} off that {against}")


def _prove_gradients(update: PackedUpdate, plain: Callable[..., None], batches: Batches) -> None:
    with ExitStack() as without_dropout:
        for layer, name in _dropouts(update.trainer.model):
            without_dropout.enter_context(patch.object(layer, name, 0.0))
        exact = rounded = plain_outcome(update.trainer, plain, batches)
        if update.bf16:
            with patch.object(torch.cuda.amp, "autocast", lambda enabled: nullcontext()):
                exact = plain_outcome(update.trainer, plain, batches)
        gc.collect()  # an autograd graph that is left from the default stream would break a capture
        # Captured from other tokens, so that a graph that ignores its input shows.
        update.add_up([batch | {"src": torch.zeros_like(batch["src"])} for batch in batches])
        _compare(update, packed_outcome(update, batches), exact, rounded, "of the plain update")
    update.passes.forget()


def _prove_dropout(update: PackedUpdate, batches: Batches) -> None:
    """The seed must decide it. A graph that held one mask for good would train without a sign, and badly."""
    first = packed_outcome(update, batches)
    other = packed_outcome(update, [batch | {"seed": batch["seed"] + 1} for batch in batches])
    _compare(update, packed_outcome(update, batches), first, first, "from the same seed")
    drops = any(getattr(layer, name) >= 0.05 for layer, name in _dropouts(update.trainer.model))
    if drops and first.loss == other.loss:
        raise MismatchError("Its dropout is the same for every seed")


def _trial_step(update: PackedUpdate, fused: bool) -> Any:
    """How the optimizer would move the weights, for random gradients. Everything is put back."""
    optimizer = update.trainer.optim._optimizer
    state, before = copy.deepcopy(optimizer.state_dict()), [weight.detach().clone() for weight in update.weights]
    set_fused(optimizer, fused, fused and update.bf16)
    optimizer.param_groups[0]["lr"] = 0.01  # a first rate may be lost in the weights' rounding
    draws = torch.Generator(update.device).manual_seed(1)
    for weight, gradient in zip(update.weights, update.gradients, strict=True):
        weight.grad = gradient.normal_(generator=draws)
    optimizer.step()
    with torch.no_grad():
        moves = torch.cat([(weight - old).flatten().cpu() for weight, old in zip(update.weights, before, strict=True)])
        torch._foreach_copy_(update.weights, before)
    optimizer.load_state_dict(state)
    optimizer.zero_grad()
    return moves


def prove(update: PackedUpdate, plain: Callable[..., None], batches: Batches) -> None:
    """Raise unless both updates agree on these batches. The optimizer is fused afterwards, and has made no step."""
    wanted, found = _trial_step(update, fused=False), _trial_step(update, fused=True)
    if not (error := found.dist(wanted) / wanted.norm()) <= _STEP_ERROR[update.bf16]:
        raise MismatchError(f"The fused optimizer's step is {error:.1%} off the plain one")
    _prove_gradients(update, plain, batches)
    _prove_dropout(update, batches)
    set_fused(update.trainer.optim._optimizer, True, update.bf16)
