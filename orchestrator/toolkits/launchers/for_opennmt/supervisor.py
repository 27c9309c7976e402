"""Hooks into OpenNMT-py's Trainer to feed it, keep the dev record, save safely, and stop on faults that it ignores."""

import argparse
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import onmt.utils
import torch
from for_all import arithmetic, support
from for_opennmt import checkpoints, objective
from for_opennmt.batches import Batch, Place
from for_opennmt.checkpoints import DevPoint
from for_opennmt.judge import DevJudge, JudgedScorer, parse_command
from for_opennmt.packed import proof
from for_opennmt.packed.choice import UpdateChoice
from for_opennmt.packed.update import PackedUpdate, set_fused

OUT_OF_MEMORY = (
    "Halve this system's batch_size and double its batches_per_update, which keeps the batch per update. "
    "If it shared a GPU, lower --jobs."
)
Loader = Callable[[Any, int, Place, int, int], Iterator[Batch]]


class Supervisor:
    """Takes over `trainer` in one rank. `loader` is batches.batches, or a quicker equal of it."""

    def __init__(
        self, trainer: Any, opt: Any, options: argparse.Namespace, loader: Loader, choice: UpdateChoice
    ) -> None:
        self._trainer, self._opt, self._average, self._loader = trainer, opt, options.average, loader
        self._leads = trainer.gpu_rank <= 0
        self._device = next(trainer.model.parameters()).device
        resumed = checkpoints.load(Path(opt.train_from)) if opt.train_from else {}
        self._history: list[DevPoint] = resumed.get("history", [])
        self._steps_before = trainer.optim.training_step - 1
        # A checkpoint of release 0.1 has no place, and goes on with the bucket that has its step's number.
        self._place = Place(*resumed.get("place", (self._steps_before, 0)))
        self._judge = DevJudge(parse_command(options.judge), opt, trainer.model_saver) if options.judge else None
        self._precision = options.precision
        arithmetic.apply(trainer.model, options.precision, options.gpus)
        self._arithmetic = arithmetic.observe(trainer.model)
        if options.r_drop:
            objective.apply_r_drop(trainer, options.r_drop)
        if options.linear_decay:
            objective.apply_linear_decay(trainer, opt)
        self._updates: list[dict[str, Any]] = resumed.get("updates", [])
        if not self._updates or self._updates[-1]["update"] != choice.update:
            self._updates.append({"from_step": self._steps_before + 1, **choice._asdict()})
        self._packed, self._proven = None, False
        if choice.update != "plain":
            self._packed = PackedUpdate(trainer, opt, options, compiled=choice.update == "compiled")
            self._device = torch.device("cpu")  # batches stay on the host until they are packed
        elif options.gpus:
            set_fused(trainer.optim._optimizer, False)

        trainer.train = partial(self._train, trainer.train)
        trainer.validate = partial(self._validate, trainer.validate)
        learn = self._learn_packed if self._packed else self._learn
        trainer._gradient_accumulation = partial(learn, trainer._gradient_accumulation)
        trainer.model_saver._save = self._save

    def _train(self, train: Any, stock_batches: Any, train_steps: int, valid_iter: Any, **options: Any) -> None:
        trainer, self._valid_iter = self._trainer, valid_iter
        seconds = self._history[-1]["seconds"] if self._history else 0.0
        self._progress = support.Progress(train_steps, self._steps_before, seconds)
        for step in trainer.dropout_steps:  # it changes the dropout at these very steps, and not after a resume
            if step < self._steps_before:
                trainer._maybe_update_dropout(step + 1)
        if not self._had_stopped_early() and self._steps_before < train_steps:  # or it trains one step too many
            train(self._feed(stock_batches), train_steps, valid_iter=valid_iter, **options)

    def _had_stopped_early(self) -> bool:
        """Replaying the dev record restores the early-stopping count, which no checkpoint holds."""
        stopper = self._trainer.earlystopper
        if not stopper:
            return False
        if self._judge:
            stopper.early_stopping_scorers = [JudgedScorer()]
        for point in self._history:
            stats = onmt.utils.Statistics(**point["counts"])
            stats.score = point.get("score", -math.inf)
            stopper(stats, point["step"])
        return bool(stopper.has_stopped())

    def _feed(self, stock_batches: Any) -> Iterator[tuple[dict[str, Any], int]]:
        rank, ranks = max(0, self._trainer.gpu_rank), max(1, self._trainer.n_gpu)
        for batch in self._loader(stock_batches, self._opt.seed, self._place, rank, ranks):
            self._place = batch.following  # the trainer asks for no batch before it needs it
            tensors = {
                key: value.to(self._device) if torch.is_tensor(value) else value for key, value in batch.tensors.items()
            }
            yield tensors | {"seed": batch.seed}, batch.following.bucket

    def _one_by_one(self, batches: list[dict[str, Any]], total: Any) -> Iterator[dict[str, Any]]:
        """Seed each batch's dropout, and check its outcome before the ranks add up their gradients."""
        step = self._trainer.optim.training_step
        for batch in batches:
            arithmetic.seed_dropout(batch["seed"], self._device)
            before = total.n_batchs
            yield batch
            if total.n_batchs == before:  # OpenNMT-py drops a batch that does not fit, and goes on
                raise support.Failure(f"Out of GPU memory at step {step}. {OUT_OF_MEMORY}")
            if not math.isfinite(total.loss):
                raise support.Failure(support.DIVERGED.format(step=step))

    def _learn(self, learn: Any, batches: list[Any], normalization: int, total: Any, recent: Any) -> None:
        step = self._trainer.optim.training_step
        learn(self._one_by_one(batches, total), normalization, total, recent)
        if self._leads:
            self._progress.update(step, recent.accuracy())

    def _learn_packed(self, plain: Any, batches: list[Any], normalization: int, total: Any, recent: Any) -> None:
        assert self._packed
        step = self._trainer.optim.training_step
        if not self._proven:
            proof.prove(self._packed, plain, batches)
            self._proven = True
            if "LSTM" in self._arithmetic:  # it was observed in the plain update, and is now made of cells
                self._arithmetic["LSTM"] = self._arithmetic["LSTMCell"]
        looked = self._packed(batches, normalization, total, recent)
        if self._leads:
            self._progress.update(step, recent.accuracy() if looked else None)

    def _validate(self, validate: Any, *args: Any, **options: Any) -> Any:
        stats, step = validate(*args, **options), self._trainer.optim.training_step - 1
        if not math.isfinite(stats.loss):
            if self._packed:  # only the plain update can show that the training itself diverges
                raise FloatingPointError(f"The dev loss is not a finite number at step {step}")
            raise support.Failure(support.DIVERGED.format(step=step))
        counts = {"loss": stats.loss, "n_words": stats.n_words, "n_correct": stats.n_correct}
        point = DevPoint(step=step, accuracy=stats.accuracy(), loss=stats.xent(), seconds=0.0, counts=counts)
        if self._judge:
            stats.score = point["score"] = self._judge.score()
        point["seconds"] = self._progress.seconds()
        self._history.append(point)
        return stats

    def _save(self, step: int, _model: Any) -> tuple[None, None]:
        """OpenNMT-py may skip validating the last step, and may prune the best one."""
        if self._leads:
            if not self._history or self._history[-1]["step"] != step:
                self._trainer.validate(self._valid_iter)
            notes = {"history": self._history, "place": tuple(self._place)}
            notes |= {"precision": self._precision, "arithmetic": self._arithmetic, "updates": self._updates}
            checkpoints.save(self._trainer.model_saver, step, notes)
            checkpoints.prune(self._history, self._average)
            self._progress.update(step, saved=True)
        return None, None  # no paths for it to prune
