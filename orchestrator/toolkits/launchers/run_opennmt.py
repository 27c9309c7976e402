"""Trains and decodes with OpenNMT-py 3.5.1.

The patches for speed are in for_opennmt/speed.py, loss.py and packed, and in for_all/cpu_speedups.py. objective.py
adds two ways to train. The rest of for_opennmt mends its faults, and each patch there says which.
"""

import argparse
import copy
import random
import shutil
import sys
import types
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import torch
import yaml
from for_all import cpu_speedups, spinning, support

warnings.filterwarnings("ignore", category=FutureWarning)
if support.speed_patches_wanted():
    # spaCy is a third of the import time, for a transform that we never use.
    sys.modules["spacy"] = types.ModuleType("spacy")

import onmt.bin.train  # noqa: E402
import onmt.bin.translate  # noqa: E402
import onmt.train_single  # noqa: E402
from for_all import arithmetic  # noqa: E402
from for_all.muon import Muon  # noqa: E402
from for_opennmt import batches as opennmt_batches  # noqa: E402
from for_opennmt import checkpoints  # noqa: E402
from for_opennmt import judge as opennmt_judge  # noqa: E402
from for_opennmt import loss as opennmt_loss  # noqa: E402
from for_opennmt import ranks as opennmt_ranks  # noqa: E402
from for_opennmt import search as opennmt_search  # noqa: E402
from for_opennmt import speed as opennmt_speed  # noqa: E402
from for_opennmt.packed import choice  # noqa: E402
from for_opennmt.supervisor import OUT_OF_MEMORY, Loader, Supervisor  # noqa: E402


def parse(parser: Any, config: str, *extra: str) -> Any:
    """OpenNMT-py drops an option that it does not know, without a word."""
    known = {name.lstrip("-") for action in parser._actions for name in action.option_strings}
    support.check_keys(yaml.safe_load(Path(config).read_text()), known, "OpenNMT-py")
    return parser.parse_args(["-config", config, *extra])


def train_rank(opt: Any, options: argparse.Namespace, chosen: choice.UpdateChoice, rank: int) -> None:
    """All patches are made here, since a rank is a fresh process that has none of its parent's."""
    if rank == 0:  # not in the parent, which would then hold a part of the GPU
        support.check_gpu(options.gpus)
    if opt.world_size > 1:
        opennmt_ranks.join(opt, rank)
    options.precision = arithmetic.resolve(options.precision, options.gpus, opt.dec_hid_size)
    loader: Loader = opennmt_batches.batches
    if support.speed_patches_wanted():
        if not options.gpus:
            spinning.stop_while_busy()
            cpu_speedups.apply()
            opennmt_loss.apply()
            if options.precision == "bf16":  # or a third of a small model's time goes into Muon's products
                Muon.products = torch.bfloat16
        loader = partial(opennmt_speed.batches, ahead=opt.num_workers > 0 or opennmt_speed.worker_pays(options.gpus))
    opt.num_workers = 0  # OpenNMT-py's own would each change the order of the data
    if options.muon:
        adam = onmt.utils.optimizers.build_torch_optimizer
        onmt.utils.optimizers.build_torch_optimizer = lambda model, opt: Muon(model, adam(model, opt))
    build = onmt.train_single.build_trainer

    def build_supervised(*args: Any, **keywords: Any) -> Any:
        trainer = build(*args, **keywords)
        Supervisor(trainer, opt, options, loader, chosen)
        return trainer

    onmt.train_single.build_trainer = build_supervised
    onmt.train_single.main(opt, device_id=rank if options.gpus else -1)
    if opt.world_size > 1:
        torch.distributed.barrier()  # no rank leaves while the first still saves
        torch.distributed.destroy_process_group()


def write_starting_embeddings(opt: Any) -> None:
    from for_opennmt import word_vectors  # scikit-learn takes a second to import

    opt = copy.deepcopy(opt)  # OpenNMT-py can prepare a set of options only once
    vocabs = onmt.train_single._init_train(opt)[1]
    corpora = [(corpus["path_src"], corpus["path_tgt"]) for name, corpus in opt.data.items() if name != "valid"]
    most = word_vectors.MAX_PAIRS // len(corpora)
    pairs = (pair for source, target in corpora for pair in word_vectors.sampled_pairs(source, target, most))
    tables = word_vectors.embeddings(
        pairs, [vocabs[side].ids_to_tokens for side in ("src", "tgt")], opt.src_word_vec_size, opt.seed
    )
    for table, path in zip(tables, (opt.pre_word_vecs_enc, opt.pre_word_vecs_dec), strict=True):
        support.write_atomically(Path(path), partial(torch.save, table))


def training_options(options: argparse.Namespace) -> Any:
    """OpenNMT-py's options for going on from the newest checkpoint, or for starting."""
    extra = opennmt_ranks.placement(yaml.safe_load(Path(options.config).read_text()), options.gpus)
    if checkpoint := checkpoints.newest_whole():
        extra += ["-train_from", str(checkpoint), "-reset_optim", "none"]
    opt = parse(onmt.bin.train._get_parser(), options.config, *extra)
    if opt.seed < 1:  # it asks for a random run, and would give each rank another model
        opt.seed = random.randrange(1, 2**31)
    checks = onmt.utils.parse.ArgumentParser
    for check in (checks.validate_train_opts, checks.update_model_opts, checks.validate_model_opts):
        check(opt)
    if options.start_from:
        checkpoints.start_from(options.start_from, opt)
    elif options.vectors and not checkpoint:
        write_starting_embeddings(opt)
    return opt


def write_model(options: argparse.Namespace) -> None:
    """Write model.pt from the best checkpoints, and then the record that marks the training as done."""
    whole = {checkpoints.step_of(path): path for path in checkpoints.saved() if support.is_whole(path)}
    newest = checkpoints.load(whole[max(whole)])
    history = newest["history"]
    steps = checkpoints.best_steps([point for point in history if point["step"] in whole], options.average)
    model = checkpoints.averaged([whole[step] for step in steps])
    shutil.rmtree(checkpoints.CONVERTED, ignore_errors=True)  # it would be another model's
    support.write_atomically(checkpoints.MODEL, partial(torch.save, model))
    shown = ("step", "accuracy", "loss", "score")
    record = {
        "chosen": steps,
        "curve": [{key: point[key] for key in shown if key in point} for point in history],
        "training_seconds": history[-1]["seconds"],
        "parameters": checkpoints.count_parameters(model),
        "precision": newest.get("precision", options.precision),
        "arithmetic": newest.get("arithmetic", {}),
        "updates": newest.get("updates", []),
    }
    support.write_json(support.TRAINING_RECORD, record | support.provenance("OpenNMT-py", options.gpus))


def train_to_the_end(options: argparse.Namespace) -> None:
    """If the packed update fails, a simpler one goes on from the last checkpoint.

    It does so in new processes, since a failed capture or kernel can leave CUDA unusable.
    """
    opt = training_options(options)
    chosen = choice.first(opt, options.gpus)
    while chosen.update != "plain" or options.gpus > 1:
        print(f"Starting the {chosen.update} update.", file=sys.stderr)
        ending = opennmt_ranks.run(partial(train_rank, opt, options, chosen), max(1, options.gpus), OUT_OF_MEMORY)
        if not ending:
            return
        # The compiler needs memory and disk space of its own, so the training may still fit without it.
        error = ending.error or (ending.shortage if chosen.update == "compiled" else None)
        if chosen.update == "plain" or not error:
            support.exit_with(ending.status, ending.text)
        opt, chosen = training_options(options), choice.after(chosen, error)
        print(f"{ending.text}{chosen.reason} Going on with the {chosen.update} update.", file=sys.stderr)
    train_rank(opt, options, chosen, 0)


def train(options: argparse.Namespace) -> None:
    """Leave model.pt, training.json and, if asked, ctranslate2/ in this folder. Only what is missing is done."""
    if not (support.TRAINING_RECORD.exists() and checkpoints.MODEL.exists()):
        support.TRAINING_RECORD.unlink(missing_ok=True)
        if options.judge:
            opennmt_judge.parse_command(options.judge)
        train_to_the_end(options)
        write_model(options)
    shutil.rmtree(checkpoints.FOLDER, ignore_errors=True)  # the chosen weights are in model.pt now
    if options.convert:
        checkpoints.convert_if_missing()


def decode(options: argparse.Namespace) -> None:
    gpu = ["-gpu", "0"] if options.gpus and torch.cuda.is_available() else []
    opt = parse(onmt.bin.translate._get_parser(), options.config, *gpu)
    support.serve(opennmt_search.load_searcher(opt).answer)


def command_line() -> argparse.ArgumentParser:
    cli = argparse.ArgumentParser()
    cli.add_argument("action", choices=["train", "decode"])
    cli.add_argument("config")
    cli.add_argument("--gpus", type=int, default=0)
    cli.add_argument("--precision", default="fp32")
    cli.add_argument("--average", type=int, default=1, help="how many of the best checkpoints make the model")
    cli.add_argument("--muon", action="store_true", help="in place of the config's Adam")
    cli.add_argument("--r-drop", type=float, default=0.0, help="the weight of R-Drop's consistency loss, its alpha")
    cli.add_argument("--linear-decay", action="store_true", help="in place of decay_method; learning_rate is the peak")
    cli.add_argument("--convert", action="store_true", help="also write the model for CTranslate2")
    cli.add_argument("--vectors", action="store_true", help="first make the embeddings that the config starts from")
    cli.add_argument("--start-from", type=Path, help="a model.pt, whose design, weights and vocabulary to go on from")
    cli.add_argument("--judge", help="a command that reads the decoded dev set and prints a score; higher is better")
    return cli


def main() -> None:
    options = command_line().parse_args()
    support.main(partial(train if options.action == "train" else decode, options), OUT_OF_MEMORY)


if __name__ == "__main__":
    main()
