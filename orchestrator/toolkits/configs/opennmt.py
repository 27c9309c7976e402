"""A translation model's spec, in OpenNMT-py's own keys. Every 2019 default that has changed is spelled out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from orchestrator.specs.opennmt import LstmSpec, NmtSpec, OpenNmtSpec, TransformerSpec
from orchestrator.text.tokenizing.tokenizers import UNKNOWN

SPECIAL_TOKENS = (UNKNOWN, "<blank>", "<s>", "</s>")
MIN_SHARE_OF_STEPS = 0.25  # however little data there is, the optimizer needs time to settle
PASSES_FOR_FULL_DROPOUT = 30
TUNING_PASSES, FEWEST_TUNING_STEPS = 12, 100
TRANSFER_PASSES, FEWEST_TRANSFER_STEPS = 40, 400
# Raw options that CTranslate2's converter takes in one form only, or silently ignores.
_CONVERTIBLE: dict[str, list[Any]] = {
    "encoder_type": ["transformer"],
    "decoder_type": ["transformer"],
    "self_attn_type": ["scaled-dot"],
    "position_encoding": [True],
    "position_encoding_type": ["SinusoidalInterleaved"],
    "max_relative_positions": [0],
    "relative_positions_buckets": [0],
    "pos_ffn_activation_fn": ["relu", "gelu"],
    "layer_norm": ["standard"],
    "copy_attn": [False],
    "parallel_residual": [False],
    "generator_function": ["softmax"],
}


@dataclass(frozen=True)
class TrainingSize:
    pairs: int
    tokens: int  # of each pair's longer side
    vocabulary: int = 0  # the tokens in the larger vocabulary file
    has_new_tokens: bool = False  # a fine-tuning has added them to its parent's


def _steps_in_a_pass(spec: NmtSpec, size: TrainingSize) -> float:
    return (size.tokens if spec.batch_unit == "tokens" else size.pairs) / spec.batch_size / spec.batches_per_update


def steps_for(spec: NmtSpec, size: TrainingSize | None) -> int:
    if spec.passes is None or size is None:
        return spec.steps
    wanted = spec.passes * _steps_in_a_pass(spec, size)
    return math.ceil(min(spec.steps, max(MIN_SHARE_OF_STEPS * spec.steps, wanted)))


def _is_noam(spec: NmtSpec) -> bool:
    """Then learning_rate is a factor, and not the peak itself."""
    return spec.decay_method in ("noam", "noamwd")


def _scaled(spec: NmtSpec, steps: int) -> dict[str, Any]:
    """Where the steps shrink to fit the data, the whole schedule shrinks with them."""
    counts = ("warmup_steps", "start_decay_steps", "decay_steps", "checkpoint_steps")
    changes: dict[str, Any] = {key: max(1, round(getattr(spec, key) * steps / spec.steps)) for key in counts}
    # Under noam, a shorter warm-up would otherwise peak higher.
    peak = math.sqrt(changes["warmup_steps"] / spec.warmup_steps) if _is_noam(spec) else 1
    return changes | {"steps": steps, "learning_rate": spec.learning_rate * peak}


def _tuning(spec: NmtSpec, size: TrainingSize | None) -> dict[str, Any]:
    """A short schedule that warms up to its peak and falls off. Less data takes a lower peak.

    A new language is learnt and not just adapted to, so it takes longer, and the parent's own peak.
    """
    assert spec.finetune
    is_transfer = bool(size and size.has_new_tokens)
    passes, fewest = (TRANSFER_PASSES, FEWEST_TRANSFER_STEPS) if is_transfer else (TUNING_PASSES, FEWEST_TUNING_STEPS)
    width, longest = _width_and_layer(spec)[0], max(fewest, spec.steps)
    wanted = passes * _steps_in_a_pass(spec, size) if size else longest
    steps = spec.finetune.steps or math.ceil(min(longest, max(fewest, wanted)))
    own_peak = spec.learning_rate / (math.sqrt(width * spec.warmup_steps) if _is_noam(spec) else 1)
    share = 1 if is_transfer else min(0.5, max(0.1, size.pairs / 20_000 if size else 1))
    peak = spec.finetune.learning_rate or own_peak * share
    tenth = max(1, steps // 10)
    short = {"steps": steps, "warmup_steps": tenth, "checkpoint_steps": tenth, "average": min(spec.average, 3)}
    if spec.decay_method == "linear":
        return short | {"learning_rate": peak}
    return short | {
        "learning_rate": peak * math.sqrt(width * tenth),
        "decay_method": "noamwd",
        "learning_rate_decay": 0.5,
        "start_decay_steps": 8 * tenth,
        "decay_steps": tenth,
    }


def fitted(spec: NmtSpec, size: TrainingSize | None) -> NmtSpec:
    """The spec with the schedule and the dropout that it really trains with on data of this size."""
    changes = _tuning(spec, size) if spec.finetune else _scaled(spec, steps_for(spec, size))
    if spec.fit_dropout and size:
        # Data that is seen only a few times cannot be learnt by heart, and dropout would slow the learning.
        passes = changes["steps"] / _steps_in_a_pass(spec, size)
        changes["dropout"] = round(spec.dropout * min(1, max(1 / 3, passes / PASSES_FOR_FULL_DROPOUT)), 3)
    return spec.model_copy(update=changes)


def starts_from_cooccurrence(spec: NmtSpec) -> bool:
    """A user's own vectors come first."""
    options = {"pre_word_vecs_enc", "pre_word_vecs_dec", "src_embeddings", "tgt_embeddings", "both_embeddings"}
    own = options & set(spec.toolkit)
    return isinstance(spec, TransformerSpec) and spec.embedding_init == "cooccurrence" and not (own or spec.finetune)


def _architecture(spec: NmtSpec) -> dict[str, Any]:
    if isinstance(spec, LstmSpec):
        return {
            "encoder_type": "brnn" if spec.bidirectional else "rnn",
            "decoder_type": "rnn",
            "rnn_type": "LSTM",
            "hidden_size": spec.units,
            "word_vec_size": spec.embeddings,
            "global_attention": "general",
            "input_feed": 1,
            "param_init": 0.1,
        }
    assert isinstance(spec, TransformerSpec)
    vectors = {"pre_word_vecs_enc": "embeddings.src.pt", "pre_word_vecs_dec": "embeddings.tgt.pt"}
    return {
        "encoder_type": "transformer",
        "decoder_type": "transformer",
        "hidden_size": spec.d_model,
        "word_vec_size": spec.d_model,
        "transformer_ff": spec.d_ff,
        "heads": spec.heads,
        "attention_dropout": [spec.dropout if spec.attention_dropout is None else spec.attention_dropout],
        "self_attn_type": "scaled-dot",
        "position_encoding": True,
        "add_qkvbias": True,
        "add_ffnbias": True,
        "share_embeddings": spec.tie_embeddings,
        "share_decoder_embeddings": spec.tie_embeddings,
        "param_init": 0.0,  # or Glorot is ignored
        "param_init_glorot": True,
        **(vectors if starts_from_cooccurrence(spec) else {}),
    }


def _schedule(spec: NmtSpec) -> dict[str, Any]:
    return {
        "learning_rate": spec.learning_rate,
        "decay_method": spec.decay_method.replace("linear", "none"),  # the launcher adds the straight line
        "warmup_steps": spec.warmup_steps,
        "learning_rate_decay": spec.learning_rate_decay,
        "start_decay_steps": spec.start_decay_steps,
        "decay_steps": spec.decay_steps,
        "train_steps": spec.steps,
        "valid_steps": spec.checkpoint_steps,
        "save_checkpoint_steps": spec.checkpoint_steps,
    }


def train_config(spec: NmtSpec, seed: int, size: TrainingSize | None = None) -> dict[str, Any]:
    spec, unit = fitted(spec, size), "tokens" if spec.batch_unit == "tokens" else "sents"
    pairs = size.pairs if size else 10**9
    vocabulary = max(spec.text.vocabulary, size.vocabulary if size else 0) + len(SPECIAL_TOKENS)
    config = {
        "data": {
            "train": {
                "path_src": "data/train.src",
                "path_tgt": "data/train.tgt",
                "transforms": ["filtertoolong"],
            },
            "valid": {"path_src": "data/dev.src", "path_tgt": "data/dev.tgt", "transforms": []},
        },
        "src_vocab": "data/vocab.src",
        "tgt_vocab": "data/vocab.tgt",
        "src_vocab_size": vocabulary,
        "tgt_vocab_size": vocabulary,
        "share_vocab": spec.text.units == "subwords",
        "vocab_size_multiple": 1,
        "src_seq_length": spec.text.max_length,
        "tgt_seq_length": spec.text.max_length + 2,  # the filter takes 2 off again
        "enc_layers": spec.layers,
        "dec_layers": spec.layers,
        "dropout": [spec.dropout],
        **_architecture(spec),
        "batch_size": spec.batch_size,
        "batch_type": unit,
        "normalization": unit,
        "accum_count": [spec.batches_per_update],
        "valid_batch_size": max(spec.batch_size, 1024 if unit == "tokens" else 32),
        # A bucket is sorted by length, and is read whole before its first step.
        "bucket_size": min(pairs, spec.sorted_pairs or (65_536 if pairs > 1_000_000 else 8192)),
        "num_workers": 0,
        "optim": spec.optimizer.replace("muon", "adam"),  # the launcher adds Muon
        "adam_beta1": spec.adam_beta1,
        "adam_beta2": spec.adam_beta2,
        "max_grad_norm": spec.max_grad_norm,
        "label_smoothing": spec.label_smoothing,
        **_schedule(spec),
        "early_stopping": spec.early_stopping,
        **({"early_stopping_criteria": ["accuracy"]} if spec.early_stopping else {}),
        "save_model": "checkpoints/model",
        "keep_checkpoint": -1,  # the launcher prunes, and spares the best
        "model_dtype": "fp32",
        "report_every": 100,
        "seed": seed,
    }
    return config | spec.toolkit


def decode_config(spec: OpenNmtSpec, roles: Sequence[str] = ("model",)) -> dict[str, Any]:
    """roles are the folders of the models: one, or an ensemble's."""
    penalties, models = spec.decoding.length_penalties, [f"{role}/model.pt" for role in roles]
    config: dict[str, Any] = {
        "model": models if len(models) > 1 else models[0],
        "src": "data/test.src",
        "output": "test.hyp",
        "beam_size": spec.decoding.beam_size,
        "max_length": spec.decoding.max_length,
        "max_length_ratio": 0,  # or three Hangul syllables may give at most 8 letters
        "length_penalty": "avg" if any(penalties) else "none",
        "alpha": penalties[0],
        "replace_unk": False,
        "self_attn_type": spec.toolkit.get("self_attn_type", "scaled-dot"),  # overrides the checkpoint's
        "batch_size": 64,
        "batch_type": "sents",
    }
    if spec.decoding.no_repeat_ngram:
        config["block_ngram_repeat"] = spec.decoding.no_repeat_ngram
    return config | spec.decoding.toolkit


def conversion_obstacle(spec: NmtSpec) -> str | None:
    """The raw option that keeps a Transformer from CTranslate2, if any."""
    for key, allowed in _CONVERTIBLE.items():
        if spec.toolkit.get(key, allowed[0]) not in allowed:
            return f"toolkit.{key}={spec.toolkit[key]}"
    return None


def is_convertible(spec: NmtSpec) -> bool:
    return isinstance(spec, TransformerSpec) and not conversion_obstacle(spec)


def gpu_counts(spec: NmtSpec) -> tuple[int, ...]:
    """The numbers of GPUs that keep the batch per update. Early stopping would stop the first GPU only."""
    if spec.early_stopping or {"early_stopping", "accum_count"} & set(spec.toolkit):
        return (1,)
    return tuple(count for count in range(1, spec.max_gpus + 1) if spec.batches_per_update % count == 0)


def _vocabulary(spec: NmtSpec) -> int:
    return min(spec.text.vocabulary, 2000) if spec.text.units in ("characters", "name-words") else spec.text.vocabulary


def _width_and_layer(spec: NmtSpec) -> tuple[int, int]:
    """The model's width, and the parameters of one encoder layer with one decoder layer."""
    if isinstance(spec, LstmSpec):
        return spec.units, 19 * spec.units**2
    assert isinstance(spec, TransformerSpec)
    return spec.d_model, 12 * spec.d_model**2 + 4 * spec.d_model * spec.d_ff


def estimated_parameters(spec: NmtSpec) -> int:
    width, layer = _width_and_layer(spec)
    return spec.layers * layer + 3 * width * _vocabulary(spec)


def products_for_a_token(spec: NmtSpec) -> int:
    """The multiplications in a forward pass, in which embeddings are only looked up."""
    width, layer = _width_and_layer(spec)
    return spec.layers * layer + width * _vocabulary(spec)


def estimated_gpu_gb(spec: NmtSpec) -> float:
    """Generous, from weights, optimizer state, activations and logits. It only decides who shares a GPU."""
    tokens = spec.batch_size * (1 if spec.batch_unit == "tokens" else spec.text.max_length)
    tokens *= 1 + min(2, spec.batches_per_update)  # the packed update holds two batches, and more while it captures
    per_token = 256 * spec.layers * _width_and_layer(spec)[0] + 20 * _vocabulary(spec)
    return 1.0 + (20 * estimated_parameters(spec) + tokens * per_token) / 1e9


def longest_input(spec: OpenNmtSpec) -> int:
    """Longer input is translated in parts: its translation would not fit in the output."""
    return max(spec.text.max_length, spec.decoding.max_length)
