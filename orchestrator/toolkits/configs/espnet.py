"""The specs of a recognizer, a direct translator and a character LM, in ESPnet2's own keys."""

import math
from typing import Any

from orchestrator.specs.base import flattened, merged
from orchestrator.specs.espnet import AsrSpec, ConformerAsrSpec, DirectTranslation, LmSpec, RnnAsrSpec

SAMPLES_PER_FRAME = 160
LAST_SHARE_OF_RATE = 0.03
FEATURE_STATISTICS = "stats/train/feats_stats.npz"  # a trained model's config names it, so decoding needs it too
TUNING_EPOCHS, FEWEST_TUNING_STEPS, MOST_TUNING_STEPS = 10, 100, 20_000
# The LM decodes only inside a recognizer's search.
LM_DECODE_CONFIG = {"lm_train_config": "lm/config.yaml", "lm_file": "lm/model.pth"}


def _length(epochs: int, max_updates: int | None, examples: int | None, batch: int) -> dict[str, Any]:
    """As many of the epochs as fit in max_updates; on a large corpus, epochs are cut short instead."""
    if max_updates is None or examples is None:
        return {"max_epoch": epochs}
    fitting = max_updates // math.ceil(examples / batch)
    if fitting >= min(3, epochs):
        return {"max_epoch": min(epochs, fitting)}
    return {"max_epoch": min(3, epochs), "num_iters_per_epoch": max(1, max_updates // min(3, epochs))}


def fitted(spec: AsrSpec, utterances: int | None) -> AsrSpec:
    """A fine-tuning's spec with its own length and rate. Any other stays as it is."""
    if spec.finetune is None:
        return spec
    in_an_epoch = math.ceil((utterances or 1) / spec.batchsize)
    steps = spec.finetune.steps or min(MOST_TUNING_STEPS, max(FEWEST_TUNING_STEPS, TUNING_EPOCHS * in_an_epoch))
    changes = {
        "epochs": math.ceil(steps / in_an_epoch),
        "max_updates": steps,
        "learning_rate": spec.finetune.learning_rate or 0.3 * spec.learning_rate,
        "warmup_steps": max(1, steps // 10) if spec.warmup_steps else 0,
        "average": min(spec.average, 3),
    }
    return spec.model_copy(update=changes)


def _shared(seed: int, inputs: dict[str, tuple[str, str]], criterion: list[str]) -> dict[str, Any]:
    config: dict[str, Any] = {"token_type": "char", "token_list": "data/tokens.txt"}
    for phase, split in (("train", "train"), ("valid", "dev")):
        config[f"{phase}_data_path_and_name_and_type"] = [
            [f"data/{split}.{suffix}", name, kind] for name, (suffix, kind) in inputs.items()
        ]
        config[f"{phase}_shape_file"] = [f"stats/{phase}/{name}_shape" for name in inputs]
    return config | {
        "batch_type": "folded",
        "best_model_criterion": [criterion],
        "early_stopping_criterion": list(criterion),
        "grad_clip": 5.0,
        "resume": True,
        "num_workers": 0,
        "num_att_plot": 0,
        "use_tensorboard": False,
        "use_matplotlib": False,
        "use_wandb": False,
        "seed": seed,
    }


def is_branchformer(spec: AsrSpec) -> bool:
    return isinstance(spec, ConformerAsrSpec) and spec.encoder == "branchformer"


def _attending_encoder(spec: ConformerAsrSpec) -> dict[str, Any]:
    shared = {
        "num_blocks": spec.elayers,
        "output_size": spec.adim,
        "attention_heads": spec.aheads,
        "dropout_rate": spec.dropout,
        "positional_dropout_rate": spec.dropout,
        "rel_pos_type": "latest",
    }
    if is_branchformer(spec):
        # In a small Conformer, the 2-D convolutions at the input cost more than all the blocks.
        own = {"input_layer": "conv1d2", "cgmlp_linear_units": spec.eunits, "cgmlp_conv_kernel": spec.kernel}
        return {"encoder": "e_branchformer", "encoder_conf": shared | own}
    own = {"linear_units": spec.eunits, "macaron_style": True, "cnn_module_kernel": spec.kernel}
    return {"encoder": "conformer", "encoder_conf": shared | own}


def _hop(spec: AsrSpec) -> int:
    """A Branchformer gives an output for every 30 ms. The usual 40 ms leave CTC no room for quick speech."""
    return 240 if is_branchformer(spec) else SAMPLES_PER_FRAME


def _schedule(spec: AsrSpec, utterances: int | None) -> dict[str, Any]:
    if not (spec.anneal and utterances):
        warming = {"scheduler": "warmuplr", "scheduler_conf": {"warmup_steps": spec.warmup_steps}}
        return warming if spec.warmup_steps else {}
    length = _length(spec.epochs, spec.max_updates, utterances, spec.batchsize)
    updates = length["max_epoch"] * length.get("num_iters_per_epoch", math.ceil(utterances / spec.batchsize))
    # Long clips make for smaller batches, and so for more updates than these. They go on at the last rate.
    corners = {
        "warmup_steps_list": [0, max(1, min(spec.warmup_steps, updates // 4)), max(2, updates), 10**9],
        "warmup_lr_list": [spec.learning_rate * share for share in (0, 1, LAST_SHARE_OF_RATE, LAST_SHARE_OF_RATE)],
    }
    return {"scheduler": "piecewiselinearwarmuplr", "scheduler_conf": corners}


def _network(spec: AsrSpec) -> dict[str, Any]:
    if isinstance(spec, ConformerAsrSpec):
        return {
            **_attending_encoder(spec),
            "decoder": "transformer",
            "decoder_conf": {
                "num_blocks": spec.dlayers,
                "linear_units": spec.dunits,
                "attention_heads": spec.aheads,
                "dropout_rate": spec.dropout,
                "positional_dropout_rate": spec.dropout,
            },
        }
    assert isinstance(spec, RnnAsrSpec)
    encoder: dict[str, Any] = {
        "rnn_type": "lstm",
        "bidirectional": True,
        "use_projection": True,
        "num_layers": spec.elayers,
        "hidden_size": spec.eunits,
        "output_size": spec.eprojs,
    }
    if spec.etype == "blstmp":  # VGG subsamples by itself, and ESPnet1 ignored the setting there too
        encoder["subsample"] = [int(factor) for factor in spec.subsample.split("_")[1:]]
    attention = spec.model_dump(include={"atype", "adim", "aconv_chans", "aconv_filts"})
    return {
        "encoder": "vgg_rnn" if spec.etype == "vggblstmp" else "rnn",
        "encoder_conf": encoder,
        "decoder": "rnn",
        "decoder_conf": {
            "rnn_type": "lstm",
            "num_layers": spec.dlayers,
            "hidden_size": spec.dunits,
            "att_conf": attention,
        },
        # ESPnet1's own initialization is gone, and torch's default has been seen to learn no acoustics.
        "init": "xavier_uniform",
    }


def _translating(config: dict[str, Any], direct: DirectTranslation) -> dict[str, Any]:
    """A recognizer's config as one of ESPnet's speech translation task. Its text is split into subwords already."""
    losses = {"asr_weight": direct.transcript_weight, "mtlalpha": 1.0, "st_mtlalpha": direct.ctc_weight}
    shared = {key: value for key, value in config["model_conf"].items() if key != "ctc_weight"}
    for phase, split in (("train", "train"), ("valid", "dev")):
        config[f"{phase}_data_path_and_name_and_type"].append([f"data/{split}.transcripts", "src_text", "text"])
    return config | {
        "token_type": "word",
        "src_token_type": "char",
        "src_token_list": "data/characters.txt",
        "model_conf": shared | losses | {"report_bleu": False},
    }


def asr_config(spec: AsrSpec, seed: int, utterances: int | None = None) -> dict[str, Any]:
    inputs = {"speech": ("scp", "sound"), "text": ("text", "text")}
    # A model with CTC alone has no attention decoder to measure accuracy on.
    criterion = ["valid", "acc", "max"] if spec.mtlalpha < 1 or spec.translation else ["valid", "loss", "min"]
    adadelta = {"rho": 0.95, "eps": 1e-8} if spec.opt == "adadelta" else {}
    smoothing = {"lsm_weight": 0.1} if isinstance(spec, ConformerAsrSpec) else {}
    config = _shared(seed, inputs, criterion) | {
        "frontend": "default",
        "frontend_conf": {"fs": 16000, "n_mels": spec.mels, "win_length": 400, "hop_length": _hop(spec)},
        "normalize": "global_mvn",
        "normalize_conf": {"stats_file": FEATURE_STATISTICS},
        **_network(spec),
        # Error rates during validation cost a greedy search, and choose nothing.
        "model_conf": {"ctc_weight": spec.mtlalpha, "report_cer": False, "report_wer": False} | smoothing,
        "batch_size": spec.batchsize,
        "fold_length": [spec.maxlen_in * SAMPLES_PER_FRAME, spec.maxlen_out],
        "optim": spec.opt.replace("muon", "adam"),  # the launcher adds Muon
        "optim_conf": {"lr": spec.learning_rate} | adadelta,
        **_length(spec.epochs, spec.max_updates, utterances, spec.batchsize),
        "patience": spec.patience,
        "keep_nbest_models": spec.average + 1,  # one spare, for a fall back to the epoch before
        **_schedule(spec, utterances),
    }
    if spec.speed_perturbation:
        speeds = [[0.5, "speed_perturb", {"factor": factor}] for factor in (0.9, 1.1)]
        config["preprocessor_conf"] = {"fs": 16000, "data_aug_effects": speeds, "data_aug_prob": 0.67}
    if spec.specaugment:
        config["specaug"] = "specaug"
        config["specaug_conf"] = {
            "apply_time_warp": False,
            "freq_mask_width_range": [0, spec.mels // 4],
            "num_freq_mask": 2,
            "time_mask_width_ratio_range": [0.0, 0.05],
            "num_time_mask": 2,
        }
    return _with_raw_options(_translating(config, spec.translation) if spec.translation else config, spec.toolkit)


def encoder_design(spec: AsrSpec) -> dict[str, Any]:
    """All that must be the same for one model to start with another's encoder, by ESPnet's dotted keys."""
    options = flattened(asr_config(spec, 0)).items()
    return {key: value for key, value in options if key.startswith(("frontend", "encoder")) and "dropout" not in key}


def lm_config(spec: LmSpec, seed: int, sentences: int | None = None) -> dict[str, Any]:
    config = _shared(seed, {"text": ("text", "text")}, ["valid", "loss", "min"]) | {
        "lm": "seq_rnn",
        "lm_conf": {"nlayers": spec.lm_layers, "unit": spec.lm_units},
        "batch_size": spec.lm_batchsize,
        "fold_length": [spec.lm_maxlen],
        "optim": spec.lm_opt,
        "optim_conf": {"lr": spec.learning_rate},
        **_length(spec.lm_epochs, spec.max_updates, sentences, spec.lm_batchsize),
        "patience": spec.lm_patience,
        "keep_nbest_models": 2,
    }
    return _with_raw_options(config, spec.toolkit)


def _with_raw_options(config: dict[str, Any], raw: dict[str, Any]) -> dict[str, Any]:
    # Our options for one kind of part mean nothing to another kind.
    stale = {f"{key}_conf" for key, value in raw.items() if config.get(key, value) != value}
    return merged({key: value for key, value in config.items() if key not in stale}, raw)


def decode_config(spec: AsrSpec, with_lm: bool) -> dict[str, Any]:
    if spec.translation:  # a search that it has from a recognizer is made for characters and a language model
        return {
            "st_train_config": "model/config.yaml",
            "st_model_file": "model/model.pth",
            **spec.decoding.model_dump(include={"beam_size", "maxlenratio", "minlenratio"}),
            "ctc_weight": min(spec.decoding.ctc_weight, spec.translation.ctc_weight),
            "normalize_length": True,
        } | spec.decoding.toolkit
    config = {"asr_train_config": "model/config.yaml", "asr_model_file": "model/model.pth"}
    if with_lm:
        config |= LM_DECODE_CONFIG
    search = spec.decoding.model_dump(exclude={"toolkit"})
    return config | search | {"ctc_window_margin": 0} | spec.decoding.toolkit  # 0 keeps CTC scores exact


def decode_options(spec: AsrSpec) -> list[str]:
    """The launcher's batched RNN decoder knows the attention types that a spec can name."""
    return ["--unbatched"] if "decoder_conf" in spec.toolkit else []
