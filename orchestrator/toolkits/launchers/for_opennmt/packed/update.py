"""The packed update, which takes the place of Trainer._gradient_accumulation."""

import argparse
import math
from functools import partial
from typing import Any

import onmt.utils.distributed
import torch
from for_all import arithmetic
from for_all.muon import Muon
from for_opennmt import objective
from for_opennmt.packed import networks, replay, tables
from for_opennmt.packed.tables import Batches

LOOK_EVERY = 50  # updates between two looks at the loss, each of which waits for the device


def set_fused(optimizer: Any, fused: bool, bf16: bool = False) -> None:
    """SGD needs nothing: on a GPU, torch already steps all its weights at once."""
    if isinstance(optimizer, Muon):
        optimizer.products = torch.bfloat16 if bf16 else torch.float32
    if isinstance(optimizer, torch.optim.Adam):
        for group in optimizer.param_groups:
            group["fused"] = fused or None
        for weight, state in optimizer.state.items():  # a checkpoint may be from the other kind
            state["step"] = state["step"].to(weight.device if fused else "cpu")


class PackedUpdate:
    def __init__(self, trainer: Any, opt: Any, options: argparse.Namespace, compiled: bool) -> None:
        self.trainer, self._r_drop, self.bf16 = trainer, options.r_drop, options.precision == "bf16"
        self.weights = [weight for weight in trainer.model.parameters() if weight.requires_grad]
        self.device, self._pad = self.weights[0].device, trainer.train_loss.padding_idx
        self._looks = LOOK_EVERY, opt.report_every, opt.valid_steps
        # One tensor has the gradients and what to divide them by, so that the ranks add up both in one message.
        sizes = [weight.numel() for weight in self.weights]
        self._sums = torch.zeros(sum(sizes) + 1, device=self.device)
        *parts, self._divisor = self._sums.split([*sizes, 1])
        self.gradients = [part.view_as(weight) for part, weight in zip(parts, self.weights, strict=True)]
        self.counts, self._unseen = (torch.zeros(2, device=self.device) for _ in range(2))

        fuse = networks.compiled if compiled else lambda part: part
        self._scored = fuse(objective.scored)
        if opt.encoder_type == "transformer":
            layers = {"encode": fuse(networks.encoder_layer), "decode": fuse(networks.decoder_layer)}
            kind = torch.bfloat16 if self.bf16 else torch.float32
            self._states = partial(networks.transformer_states, kind=kind, **layers)
            self.tables = partial(tables.side_by_side, pad=self._pad)
        else:
            usual_rows = opt.batch_size if opt.batch_type == "sents" else 8
            self._states = partial(networks.lstm_states)
            self.tables = partial(tables.one_to_a_row, pad=self._pad, usual_rows=usual_rows)
        self.passes = replay.Replayed(self._add, self.device) if options.gpus else replay.Direct(self._add)

        torch.backends.cuda.enable_cudnn_sdp(False)  # it would build a plan for each shape
        torch.backends.cuda.enable_mem_efficient_sdp(self.bf16)  # its fp32 is made of TF32 products
        if trainer.n_gpu > 1:  # the trainer would wait for every rank's count of tokens before each update
            gather = onmt.utils.distributed.all_gather_list
            onmt.utils.distributed.all_gather_list = lambda own, **more: (
                [own] if isinstance(own, int) else gather(own, **more)
            )

    def _add(self, table: Any) -> None:
        """Add one table's gradients and counts. This is what a graph holds."""
        if self._r_drop:
            table = table.repeat(1, 2, 1)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            states = self._states(self.trainer.model, table)
            # A copy, since the compiler would specialize on where a view starts.
            total, counts = self._scored(self.trainer.train_loss, states, table[-1].clone(), self._r_drop)
        found = torch.autograd.grad(total, self.weights)
        torch._foreach_add_(self.gradients, [each.contiguous() for each in found])
        self.counts.add_(counts.detach())

    def add_up(self, batches: Batches) -> None:
        """Leave the sums over this rank's batches in `gradients` and `counts`."""
        pieces = list(map(torch.from_numpy, self.tables(batches)))
        self.passes.prepare(pieces)
        self._sums.zero_()
        self.counts.zero_()
        for table, batch in zip(pieces, batches, strict=False):
            arithmetic.seed_dropout(batch["seed"], self.device)  # a replay draws from the seed of the moment
            self.passes.run(table)

    def step(self, divisor: int) -> None:
        self._divisor.fill_(divisor)
        if self.trainer.n_gpu > 1:
            torch.distributed.all_reduce(self._sums)
        self._sums.div_(self._divisor.clone())
        for weight, gradient in zip(self.weights, self.gradients, strict=True):
            weight.grad = gradient
        self.trainer.optim.step()

    def __call__(self, batches: Batches, divisor: int, *statistics: Any) -> bool:
        """Make one update. Says whether it looked at the loss, without which the statistics are behind."""
        step = self.trainer.optim.training_step
        self.add_up(batches)
        self._unseen.add_(self.counts)
        self.step(divisor)
        new = onmt.utils.Statistics(n_batchs=len(batches))
        for batch in batches:
            new.n_sents += len(batch["srclen"])
            new.n_src_words += int(batch["srclen"].numpy().sum())
            new.n_words += int((batch["tgt"].numpy()[:, 1:] != self._pad).sum())
        if looks := any(step % every == 0 for every in self._looks):
            new.loss, new.n_correct = self._unseen.tolist()
            self._unseen.zero_()
            if not math.isfinite(new.loss):
                raise FloatingPointError(f"The loss is not a finite number by step {step}")
        for each in statistics:
            each.update(new, update_n_src_words=True)
        return looks
