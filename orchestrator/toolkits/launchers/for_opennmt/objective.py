"""What a training minimizes and at which rate, where OpenNMT-py has no option: R-Drop and a straight-line decay."""

from typing import Any

import torch
from for_all import support
from for_opennmt.loss import is_plain
from onmt.utils import Statistics
from torch.nn import functional

_ALIGNED = 64  # a vocabulary of an odd size would get slow matrix kernels


def scored(loss: Any, states: Any, labels: Any, r_drop: float) -> tuple[Any, Any]:
    """The sum to minimize, and a tensor of the cross-entropy and the number of right guesses.

    `loss` is OpenNMT-py's. With `r_drop`, the second half of the rows repeats the first under other dropout. The sum
    is then half of the loss of Liang et al. (2021), whose alpha it is, so that a learning rate keeps its meaning.
    """
    generator, pad, labels = loss.generator, loss.criterion.ignore_index, labels.flatten()
    spare = -generator.out_features % _ALIGNED
    weight, bias = functional.pad(generator.weight, (0, 0, 0, spare)), functional.pad(generator.bias, (0, spare))
    scores = functional.linear(states.flatten(0, 1), weight, bias)[:, : generator.out_features].float()
    entropy, counted = loss.criterion(scores, labels), labels != pad
    counts = torch.stack([entropy.detach(), ((scores.argmax(1) == labels) & counted).sum().float()])
    if not r_drop:
        return entropy, counts
    one, other = scores.log_softmax(1).unflatten(0, (2, -1)).unbind()
    both_ways = ((one.exp() - other.exp()) * (one - other)).sum(1) * counted.unflatten(0, (2, -1))[0]
    return (entropy + r_drop * both_ways.sum() / 2) / 2, counts / 2


def apply_r_drop(trainer: Any, weight: float) -> None:
    """In OpenNMT-py's own update. Validation stays as it is."""
    model, loss, once = trainer.model, trainer.train_loss, trainer.model.forward
    if not is_plain(loss) or trainer.trunc_size:
        raise support.Failure("R-Drop needs the plain cross-entropy. Remove the toolkit options that change the loss.")

    def twice(*batch: Any, **options: Any) -> Any:
        return once(*(torch.cat([each, each]) if model.training else each for each in batch), **options)

    def consistent(batch: Any, output: Any, _attention: Any, **_whole: Any) -> tuple[Any, Any]:
        labels = batch["tgt"][:, 1:, 0]
        total, counts = scored(loss, output, torch.cat([labels, labels]), weight)
        (entropy, right), words = counts.tolist(), int((labels != loss.padding_idx).sum())
        return total, Statistics(loss=entropy, n_batchs=1, n_sents=len(labels), n_words=words, n_correct=right)

    model.forward, loss.forward = twice, consistent


def apply_linear_decay(trainer: Any, opt: Any) -> None:
    """The rate rises to learning_rate over warmup_steps, and would be zero in the update after the last."""
    rise, end = max(1, min(opt.warmup_steps, opt.train_steps)), opt.train_steps + 1
    trainer.optim._learning_rate_decay_fn = lambda step: min(step / rise, (end - step) / (end - rise))
