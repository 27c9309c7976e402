"""Trains and decodes with OpenNMT-py 3.5.1. Each patch says which of its faults it mends."""

import argparse
import copy
import math
import mmap
import multiprocessing.connection
import shutil
import socket
import sys
import types
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cpu_speedups
import launcher_support as support
import numpy as np
import torch
import yaml

warnings.filterwarnings("ignore", category=FutureWarning)
# spaCy is a third of the import time, for a transform that we never use.
sys.modules["spacy"] = types.ModuleType("spacy")
# Checkpoints hold their options as a Namespace, and nothing else that torch distrusts.
torch.serialization.add_safe_globals([argparse.Namespace])

import onmt  # noqa: E402
import onmt.bin.train  # noqa: E402
import onmt.bin.translate  # noqa: E402
import onmt.train_single  # noqa: E402
import opennmt_search  # noqa: E402
from onmt.inputters.text_corpus import ParallelCorpus  # noqa: E402

OUT_OF_MEMORY = (
    "Halve this system's batch_size and double its batches_per_update, which keeps the batch per update. "
    "If it shared a GPU, lower --jobs."
)
CHECKPOINTS = Path("checkpoints")
NARROWEST_FOR_CPU_BF16 = 160  # in narrower models, the casts cost more than the products gain


def parse(parser: Any, config: str, *extra: str) -> Any:
    """OpenNMT-py drops an option that it does not know, without a word."""
    known = {name.lstrip("-") for action in parser._actions for name in action.option_strings}
    support.check_keys(yaml.safe_load(Path(config).read_text()), known, "OpenNMT-py")
    return parser.parse_args(["-config", config, *extra])


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.stem.rpartition("_")[2])


def checkpoints() -> list[Path]:
    return sorted(CHECKPOINTS.glob("*.pt"), key=step_of)


def chosen_steps(history: list[dict[str, Any]], count: int) -> list[int]:
    """The best steps by dev accuracy, the later one on a tie."""
    ranked = sorted(history, key=lambda point: (point["accuracy"], point["step"]), reverse=True)
    return [point["step"] for point in ranked[:count]]


def shuffle_corpora(seed: int, first_step: int) -> None:
    """OpenNMT-py reads a corpus from the top, in every pass and after every resume."""
    stock, random, indexed = ParallelCorpus.load, np.random.default_rng([seed, first_step]), {}

    def index(path: str) -> tuple[mmap.mmap, Any]:
        with open(path, "rb") as file:
            starts = np.concatenate([[0], np.fromiter(map(len, file), np.int64).cumsum()])
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), starts

    def load(corpus: Any, offset: int = 0, stride: int = 1) -> Iterator[dict[str, str]]:
        if corpus.id in ("valid", "infer"):
            yield from stock(corpus, offset, stride)
            return
        if corpus.id not in indexed:
            indexed[corpus.id] = index(corpus.src), index(corpus.tgt)
        sides = indexed[corpus.id]
        for line in random.permutation(len(sides[0][1]) - 1)[offset::stride]:
            source, target = (text[starts[line] : starts[line + 1] - 1].decode() for text, starts in sides)
            yield {"src": source, "tgt": target, "src_original": source, "tgt_original": target}

    ParallelCorpus.load = load


def resolve_precision(precision: str, gpus: int, width: int) -> str:
    if precision != "auto":
        return precision
    if gpus:
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() and width >= NARROWEST_FOR_CPU_BF16 else "fp32"


def use_bf16(gpus: int) -> None:
    """OpenNMT-py's autocast is CUDA fp16 only."""
    torch.cuda.amp.autocast = lambda enabled: torch.autocast("cuda" if gpus else "cpu", torch.bfloat16)


def sum_gradients_over_ranks() -> None:
    """The loss is already divided by the tokens of all ranks; OpenNMT-py divides by the ranks again."""
    stock = onmt.utils.distributed.all_reduce_and_rescale_tensors
    onmt.utils.distributed.all_reduce_and_rescale_tensors = lambda tensors, _ranks: stock(tensors, 1.0)


class Supervisor:
    """Hooks into a Trainer to keep the dev record, save safely, and stop on faults that it would ignore."""

    def __init__(self, history: list[dict[str, Any]], steps: int, average: int) -> None:
        self.history, self._average = history, average
        last = history[-1] if history else {"step": 0, "seconds": 0.0}
        self._start = partial(support.Progress, steps, last["step"], last["seconds"])

    def attach(self, trainer: Any) -> Any:
        self._trainer, self._leads = trainer, trainer.gpu_rank <= 0
        train, validate, learn = trainer.train, trainer.validate, trainer._gradient_accumulation

        def train_on(train_iter: Any, train_steps: int, valid_iter: Any, **options: Any) -> None:
            self._valid_iter, self._progress = valid_iter, self._start()
            # Replaying the dev record restores the early-stopping count, which no checkpoint holds.
            for point in self.history if trainer.earlystopper else []:
                trainer.earlystopper(onmt.utils.Statistics(**point["counts"]), point["step"])
            stopped = trainer.earlystopper and trainer.earlystopper.has_stopped()
            if not stopped and trainer.optim.training_step <= train_steps:  # or it trains one step too many
                train(train_iter, train_steps, valid_iter=valid_iter, **options)

        trainer.train = train_on
        trainer.validate = lambda *args, **options: self._record(validate(*args, **options))
        trainer._gradient_accumulation = partial(self._learn, learn)
        trainer.model_saver._save = partial(self._save, trainer.model_saver._save)
        return trainer

    def _learn(self, learn: Any, batches: list[Any], normalization: int, total: Any, recent: Any) -> None:
        step, before = self._trainer.optim.training_step, total.n_batchs
        learn(batches, normalization, total, recent)
        if total.n_batchs - before < len(batches):  # OpenNMT-py drops a batch that does not fit, and goes on
            raise support.Failure(f"Out of GPU memory at step {step}. {OUT_OF_MEMORY}")
        if not math.isfinite(total.loss):
            raise support.Failure(support.DIVERGED.format(step=step))
        if self._leads:
            self._progress.update(step, recent.accuracy())

    def _record(self, stats: Any) -> Any:
        step = self._trainer.optim.training_step - 1
        if not math.isfinite(stats.loss):
            raise support.Failure(support.DIVERGED.format(step=step))
        point = {
            "step": step,
            "accuracy": stats.accuracy(),
            "loss": stats.xent(),
            "seconds": self._progress.seconds(),
        }
        counts = {"loss": stats.loss, "n_words": stats.n_words, "n_correct": stats.n_correct}
        self.history.append(point | {"counts": counts})
        return stats

    def _save(self, save: Any, step: int, model: Any) -> Any:
        """OpenNMT-py writes in place, may skip validating the last step, and may prune the best one."""
        if self._leads and (not self.history or self.history[-1]["step"] != step):
            self._trainer.validate(self._valid_iter)
        torch_save = torch.save

        def save_whole(checkpoint: dict[str, Any], path: str) -> None:
            support.write_atomically(Path(path), partial(torch_save, checkpoint | {"history": self.history}))

        torch.save = save_whole
        try:
            saved = save(step, model)
        finally:
            torch.save = torch_save
        if self._leads:
            # The best steps as of the checkpoint before stay too, in case we have to fall back to it.
            kept = chosen_steps(self.history, self._average) + chosen_steps(self.history[:-1], self._average)
            for old in checkpoints()[:-2]:
                if step_of(old) not in kept:
                    old.unlink()
            self._progress.update(step, saved=True)
        return saved


def train_rank(opt: Any, options: argparse.Namespace, history: list[dict[str, Any]], rank: int) -> None:
    """All patches are made here, since a rank is a fresh process that has none of its parent's."""
    if opt.world_size > 1:
        onmt.utils.distributed.multi_init(opt, rank)
        sum_gradients_over_ranks()
    if not options.gpus:
        cpu_speedups.apply()
    if options.precision == "bf16":
        use_bf16(options.gpus)
    shuffle_corpora(opt.seed, history[-1]["step"] if history else 0)
    supervisor, build = Supervisor(history, opt.train_steps, options.average), onmt.train_single.build_trainer
    onmt.train_single.build_trainer = lambda *args, **kwargs: supervisor.attach(build(*args, **kwargs))
    onmt.train_single.main(opt, device_id=rank if options.gpus else -1)


def run_ranks(target: Any, count: int) -> None:
    """OpenNMT-py's own parent process exits 0 when a rank dies."""
    spawn = multiprocessing.get_context("spawn")
    ranks = [
        spawn.Process(target=support.guarded, args=(partial(target, rank), OUT_OF_MEMORY)) for rank in range(count)
    ]
    for rank in ranks:
        rank.start()
    running: dict[Any, Any] = {rank.sentinel: rank for rank in ranks}
    while running:
        ended = running.pop(multiprocessing.connection.wait(list(running))[0])
        ended.join()
        if ended.exitcode:
            for rank in running.values():
                rank.kill()
            if ended.exitcode < 0:
                raise support.Failure(f"A GPU's process was killed by signal {-ended.exitcode}.")
            sys.exit(ended.exitcode)


def placement(config: dict[str, Any], gpus: int) -> list[str]:
    """Options for the GPUs at hand. They share the config's batches per update between them."""
    if not gpus:
        return []
    with socket.socket() as probe:  # the default port collides between jobs on one node
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return [
        *("-world_size", str(gpus), "-gpu_ranks", *map(str, range(gpus))),
        *("-accum_count", *(str(count // gpus) for count in config["accum_count"])),
        *("-master_ip", "127.0.0.1", "-master_port", str(port)),
        *("-timeout", "3600"),  # the other ranks wait while the first validates
    ]


def newest_whole_checkpoint() -> tuple[Path | None, list[dict[str, Any]]]:
    for checkpoint in reversed(checkpoints()):
        if support.is_whole(checkpoint):
            return checkpoint, torch.load(checkpoint, map_location="cpu", mmap=True)["history"]
        checkpoint.unlink()
    return None, []


def write_model(options: argparse.Namespace) -> None:
    from onmt.bin.average_models import average_models

    history = newest_whole_checkpoint()[1]
    whole = {step_of(path): path for path in checkpoints() if support.is_whole(path)}
    steps = chosen_steps([point for point in history if point["step"] in whole], options.average)
    model = average_models([str(whole[step]) for step in steps])
    support.write_atomically(Path("model.pt"), partial(torch.save, model))
    if options.convert:
        from ctranslate2.converters import OpenNMTPyConverter

        OpenNMTPyConverter("model.pt").convert("ctranslate2", force=True)
    record = {
        "chosen": steps,
        "curve": [{key: point[key] for key in ("step", "accuracy", "loss")} for point in history],
        "training_seconds": history[-1]["seconds"],
        "precision": options.precision,
    }
    support.write_json(support.TRAINING_RECORD, record | support.provenance("OpenNMT-py", options.gpus))


def write_starting_embeddings(opt: Any) -> None:
    import word_vectors  # scikit-learn takes a second to import

    opt = copy.deepcopy(opt)  # OpenNMT-py can prepare a set of options only once
    vocabs, corpus = onmt.train_single._init_train(opt)[1], opt.data["train"]
    pairs = word_vectors.sampled_pairs(corpus["path_src"], corpus["path_tgt"])
    tables = word_vectors.embeddings(
        pairs, [vocabs[side].ids_to_tokens for side in ("src", "tgt")], opt.src_word_vec_size, opt.seed
    )
    for table, path in zip(tables, (opt.pre_word_vecs_enc, opt.pre_word_vecs_dec), strict=True):
        support.write_atomically(Path(path), partial(torch.save, table))


def train(options: argparse.Namespace) -> None:
    if not support.TRAINING_RECORD.exists():
        support.check_gpu(options.gpus)
        config = yaml.safe_load(Path(options.config).read_text())
        options.precision = resolve_precision(options.precision, options.gpus, config["hidden_size"])
        checkpoint, history = newest_whole_checkpoint()
        extra = placement(config, options.gpus)
        extra += ["-train_from", str(checkpoint)] if checkpoint else []
        opt = parse(onmt.bin.train._get_parser(), options.config, *extra)
        checks = onmt.utils.parse.ArgumentParser
        for check in (checks.validate_train_opts, checks.update_model_opts, checks.validate_model_opts):
            check(opt)
        if options.vectors and not checkpoint:
            write_starting_embeddings(opt)
        if options.gpus > 1:
            run_ranks(partial(train_rank, opt, options, history), options.gpus)
        else:
            train_rank(opt, options, history, 0)
        write_model(options)
    shutil.rmtree(CHECKPOINTS, ignore_errors=True)  # the chosen weights are in model.pt now


def decode(options: argparse.Namespace) -> None:
    gpu = ["-gpu", "0"] if options.gpus and torch.cuda.is_available() else []
    opt = parse(onmt.bin.translate._get_parser(), options.config, *gpu)
    support.serve(opennmt_search.load_searcher(opt).answer)


if __name__ == "__main__":
    cli = argparse.ArgumentParser()
    cli.add_argument("action", choices=["train", "decode"])
    cli.add_argument("config")
    cli.add_argument("--gpus", type=int, default=0)
    cli.add_argument("--precision", default="fp32")
    cli.add_argument("--average", type=int, default=1)
    cli.add_argument("--convert", action="store_true")
    cli.add_argument("--vectors", action="store_true", help="first make the embeddings that the config starts from")
    arguments = cli.parse_args()
    support.main(partial(train if arguments.action == "train" else decode, arguments), OUT_OF_MEMORY)
