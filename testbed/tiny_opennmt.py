"""A task that OpenNMT-py learns in seconds, in the folder layout that its launcher expects."""

import random
import shlex
from pathlib import Path

import yaml

WORDS = 12
TRANSFORMER = {
    **{"encoder_type": "transformer", "decoder_type": "transformer", "transformer_ff": 64, "heads": 2},
    **{"self_attn_type": "scaled-dot", "position_encoding": True, "add_qkvbias": True, "add_ffnbias": True},
    **{"share_embeddings": True, "share_decoder_embeddings": True, "param_init": 0.0, "param_init_glorot": True},
}
LSTM = {"encoder_type": "brnn", "decoder_type": "rnn", "rnn_type": "LSTM", "param_init": 0.1}


def pairs(count, seed, shift=0):
    """Word n translates to word n + shift."""
    draw = random.Random(seed)
    sentences = [draw.sample(range(WORDS), draw.randint(2, 5)) for _ in range(count)]
    return [([f"s{n}" for n in each], [f"t{(n + shift) % WORDS}" for n in each]) for each in sentences]


def write_task(folder, design=TRANSFORMER, lines=200, shift=0, **changes):
    """Write data/ and train.yaml, with `changes` to the config."""
    data = Path(folder, "data")
    data.mkdir(parents=True, exist_ok=True)
    for part, content in (("train", pairs(lines, 1, shift)), ("dev", pairs(20, 2, shift))):
        for side, sentences in zip(("src", "tgt"), zip(*content, strict=True), strict=True):
            (data / f"{part}.{side}").write_text("".join(" ".join(tokens) + "\n" for tokens in sentences))
    (data / "vocab").write_text("".join(f"{side}{n}\t1\n" for side in "st" for n in range(WORDS)))
    config = {
        "data": {
            "train": {"path_src": "data/train.src", "path_tgt": "data/train.tgt", "transforms": ["filtertoolong"]},
            "valid": {"path_src": "data/dev.src", "path_tgt": "data/dev.tgt", "transforms": []},
        },
        **{"src_vocab": "data/vocab", "tgt_vocab": "data/vocab", "share_vocab": True, "vocab_size_multiple": 1},
        **{"src_seq_length": 10, "tgt_seq_length": 12, "bucket_size": 64, "num_workers": 0},
        **{"enc_layers": 1, "dec_layers": 1, "hidden_size": 32, "word_vec_size": 32},
        **{"dropout": [0.1], "attention_dropout": [0.1], "label_smoothing": 0.1},
        **{"batch_size": 96, "batch_type": "tokens", "normalization": "tokens", "accum_count": [1]},
        **{"optim": "adam", "learning_rate": 0.01, "max_grad_norm": 0, "valid_batch_size": 1024},
        **{"train_steps": 6, "valid_steps": 1, "save_checkpoint_steps": 1, "seed": 1},
        **{"save_model": "checkpoints/model", "keep_checkpoint": -1, "model_dtype": "fp32"},
        **design,
    }
    Path(folder, "train.yaml").write_text(yaml.dump(config | changes))


def write_decode_config(path, models, **changes):
    config = {"model": [str(model) for model in models], "src": "unused", "max_length_ratio": 0, "batch_size": 64}
    config |= {"length_penalty": "none", "alpha": 0.0, "self_attn_type": "scaled-dot", "batch_type": "sents"}
    Path(path).write_text(yaml.dump(config | changes))


def python_with_stand_in_gpus(path, python, gpus):
    """Write a program for ORCHESTRATOR_TOOLKIT_PYTHON, under which OpenNMT-py trains on `gpus` stand-in GPUs."""
    python, launcher = (shlex.quote(str(each)) for each in (python, Path(__file__).with_name("stand_in_gpus.py")))
    path.write_text(
        "#!/bin/sh\n"
        'case "$1 $2" in *"run_opennmt.py train")\n'
        f'  shift; OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 exec {python} {launcher} "$@" --gpus={gpus};;\n'
        "esac\n"
        f'exec {python} "$@"\n'
    )
    path.chmod(0o755)
    return path
