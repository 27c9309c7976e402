"""Trains and decodes with ESPnet 202611. Its patches are in for_espnet."""

import argparse
import importlib
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import yaml
from for_all import cpu_speedups, support
from for_all.muon import Muon
from for_espnet import faults, finetuning, gpu, speedups

if support.speed_patches_wanted():
    speedups.skip_unused_imports()

MODEL, STATISTICS = Path("model.pth"), Path("stats")
OUT_OF_MEMORY = {
    **dict.fromkeys(
        ("asr", "st"), "Halve this system's batchsize and set toolkit.accum_grad=2, which keeps the batch per update."
    ),
    "lm": "Halve this system's lm_batchsize and set toolkit.accum_grad=2, which keeps the batch per update. "
    "If the text has lines as long as whole documents, split them into sentences.",
    "decode": "Lower decoding.beam_size, or cut the recordings into shorter clips.",
}


def task_for(kind: str) -> Any:
    if kind == "lm":
        from espnet2.tasks.lm import LMTask

        return LMTask
    if kind == "st":
        from espnet2.tasks.st import STTask

        return STTask
    from espnet2.tasks.asr import ASRTask

    return ASRTask


def _changed(args: argparse.Namespace, **changes: Any) -> argparse.Namespace:
    return argparse.Namespace(**vars(args) | changes)


def collect_statistics(task: Any, args: argparse.Namespace, options: argparse.Namespace) -> None:
    """The length of each example and, for a recognizer, the mean and the variance of its features."""
    # With workers, the order of the examples would depend on their number.
    measuring = _changed(
        args, collect_stats=True, output_dir=str(STATISTICS), train_shape_file=[], valid_shape_file=[], num_workers=0
    )
    for key in ("train_data_path_and_name_and_type", "valid_data_path_and_name_and_type"):
        # This pass refuses an empty transcript, and no batch is sized by a direct translator's transcripts.
        setattr(measuring, key, [each for each in getattr(args, key) if each[1] != "src_text"])
    if parent := options.start_from or options.encoder_from:
        task.main(_changed(measuring, model_conf={"extract_feats_in_collect_stats": False}))
        statistics = options.statistics or parent / STATISTICS / "train/feats_stats.npz"
        finetuning.take_statistics(statistics, args)
    elif options.action != "lm":
        task.main(_changed(measuring, normalize=None, normalize_conf={}))
    elif support.speed_patches_wanted() and speedups.is_plain_text(args):
        speedups.write_line_lengths(args, STATISTICS)
    else:
        task.main(measuring)


def write_model(options: argparse.Namespace, facts: dict[str, Any], reporter: Any, **choice: Any) -> None:
    """Stands in for ESPnet's last act. Writes model.pth, config.yaml and, last, the training record."""
    ranked = reporter.sort_epochs(*choice["best_model_criterion"][0])
    chosen, weights = faults.average_best_epochs(ranked, options.average)
    torch.save(weights, MODEL)
    config = (faults.OUTPUT / "config.yaml").read_bytes()
    support.write_atomically(Path("config.yaml"), lambda file: file.write(config))
    epochs = sorted(reporter.stats.items())
    record = {
        "chosen": [reporter.stats[epoch]["train"]["total_count"] for epoch in chosen],
        "curve": [
            {
                "step": stats["train"]["total_count"],
                "epoch": epoch,
                "accuracy": 100 * stats["valid"]["acc"] if "acc" in stats["valid"] else None,
                "loss": stats["valid"]["loss"],
            }
            for epoch, stats in epochs
        ],
        "training_seconds": sum(phase["time"].total_seconds() for _, stats in epochs for phase in stats.values()),
    }
    support.write_json(support.TRAINING_RECORD, record | facts | support.provenance("espnet", options.gpus))


def run_trainer(task: Any, config: dict[str, Any], args: argparse.Namespace, options: argparse.Namespace) -> None:
    from espnet2.train import trainer

    stock_build, precision = task.build_model, gpu.choose_arithmetic(config, args, options.gpus)

    def build_model(args: argparse.Namespace) -> Any:
        model = stock_build(args)
        if options.start_from:  # a checkpoint, if there is one, is loaded over this
            finetuning.load_weights(options.start_from, model)
        elif options.encoder_from:
            finetuning.load_encoder(options.encoder_from, model)
        if options.action == "st":
            faults.skip_missing_transcripts(model)
        facts = {"parameters": sum(each.numel() for each in model.parameters()), "precision": precision}
        trainer.average_nbest_models = partial(write_model, options, facts)
        return model

    task.build_model = build_model
    if options.muon:
        adams = task.build_optimizers
        task.build_optimizers = lambda args, model: [Muon(model, adam) for adam in adams(args, model)]
    faults.save_atomically()
    faults.seed_each_batch()
    faults.watch_epochs(args.max_epoch, faults.recover())
    if options.action == "lm":
        faults.split_huge_batches()
    workers = args.num_workers  # more than none only if the user's toolkit options say so
    if support.speed_patches_wanted():
        workers = workers or speedups.data_workers(options.action, options.gpus, support.usable_cores())
        if options.action == "lm" and speedups.is_plain_text(args):
            speedups.number_lines_by_the_batch(task)
        if options.gpus:
            gpu.fuse_adam()
            gpu.copy_without_waiting()
        else:
            cpu_speedups.apply()
            speedups.convolve_channels_last()
    try:
        task.main(_changed(args, ngpu=options.gpus, num_workers=workers))
    except RuntimeError as error:
        if "DataLoader worker" in str(error) and ("killed by signal" in str(error) or "unexpectedly" in str(error)):
            raise support.Failure(
                "A process that reads the data was killed. The system does that when memory runs out: "
                "try fewer --jobs, or more memory_gb on a cluster."
            ) from error
        raise


def train(options: argparse.Namespace) -> None:
    """Train or resume in the current folder, unless the model and its record are there already."""
    if not (support.TRAINING_RECORD.exists() and MODEL.exists()):
        support.TRAINING_RECORD.unlink(missing_ok=True)
        support.check_gpu(options.gpus)
        task = task_for(options.action)
        parser, config = task.get_parser(), yaml.safe_load(Path(options.config).read_text())
        support.check_keys(config, (action.dest for action in parser._actions), "ESPnet")
        parse = partial(parser.parse_args, ["--config", options.config, "--output_dir", str(faults.OUTPUT)])
        if options.start_from:
            finetuning.check_parent(options.start_from, parse())
        if not (STATISTICS / "complete").exists():
            collect_statistics(task, parse(), options)
            (STATISTICS / "complete").touch()
        run_trainer(task, config, parse(), options)
    shutil.rmtree(faults.OUTPUT, ignore_errors=True)  # the chosen weights are in model.pth now


def load_recognizer(options: argparse.Namespace) -> Callable[[str], str]:
    """A function from the path of a clip to its text."""
    import soundfile

    if support.speed_patches_wanted() and not options.unbatched:
        speedups.batch_the_rnn_decoder()
    config = yaml.safe_load(Path(options.config).read_text())
    task = "st" if "st_train_config" in config else "asr"
    inference = importlib.import_module(f"espnet2.bin.{task}_inference")
    support.check_keys(config, (action.dest for action in inference.get_parser()._actions), "ESPnet")
    tokens = len(yaml.safe_load(Path(config[f"{task}_train_config"]).read_bytes())["token_list"])
    config["beam_size"] = faults.workable_beam(config["beam_size"], tokens)
    recognizer = inference.Speech2Text(**config, device="cuda" if options.gpus and torch.cuda.is_available() else "cpu")
    faults.stop_encoder_dropout(getattr(recognizer, f"{task}_model"))
    if task == "st":  # ESPnet takes this option, and does not pass it on
        recognizer.beam_search.normalize_length = config.get("normalize_length", False)

    def recognize(path: str) -> str:
        candidates = recognizer(soundfile.read(path, dtype="float32")[0])
        text = candidates[0][0].replace("<unk>", "") if candidates else ""
        return "".join(text.split()).replace("▁", " ").strip() if task == "st" else text  # from subwords

    return recognize


def decode(options: argparse.Namespace) -> None:
    recognize = load_recognizer(options)
    support.serve(lambda paths: [recognize(path) for path in paths])


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    cli = argparse.ArgumentParser()
    cli.add_argument("action", choices=["asr", "st", "lm", "decode"])
    cli.add_argument("config")
    cli.add_argument("--gpus", type=int, default=0)
    cli.add_argument("--average", type=int, default=1)
    cli.add_argument("--muon", action="store_true", help="in place of the config's Adam")
    cli.add_argument("--start-from", type=Path, help="a folder with a trained recognizer's model.pth and config.yaml")
    cli.add_argument("--encoder-from", type=Path, help="such a folder, of which only the encoder is taken")
    cli.add_argument("--statistics", type=Path, help="that recognizer's feats_stats.npz")
    cli.add_argument("--unbatched", action="store_true", help="ESPnet's own search, for every attention type")
    return cli.parse_args(arguments)


if __name__ == "__main__":
    given = parse_options()
    support.main(partial(decode if given.action == "decode" else train, given), OUT_OF_MEMORY[given.action])
