"""Which update a training takes, and which one follows if that fails."""

import os
from typing import Any, Literal, NamedTuple

import onmt.opts
from for_all import support
from onmt.utils.parse import ArgumentParser

# The options of the model and the update that may have any value. All others must have their default, or one below.
_FREE = """
    src_word_vec_size tgt_word_vec_size word_vec_size share_decoder_embeddings share_embeddings layers enc_layers
    dec_layers hidden_size enc_hid_size dec_hid_size heads transformer_ff add_qkvbias add_ffnbias norm_eps
    copy_attn_type param_init param_init_glorot pre_word_vecs_enc pre_word_vecs_dec dropout attention_dropout
    bucket_size bucket_size_init bucket_size_increment prefetch_factor num_workers batch_size batch_size_multiple
    batch_type normalization accum_count accum_steps valid_steps valid_batch_size train_steps early_stopping
    early_stopping_criteria save_model save_checkpoint_steps keep_checkpoint train_from reset_optim max_grad_norm
    adam_beta1 adam_beta2 label_smoothing learning_rate learning_rate_decay start_decay_steps decay_steps decay_method
    warmup_steps seed report_every log_file log_file_level verbose tensorboard tensorboard_log_dir
""".split()  # noqa: SIM905
_TRANSFORMER: dict[str, list[Any]] = {
    "encoder_type": ["transformer"],
    "decoder_type": ["transformer"],
    "self_attn_type": ["scaled-dot"],
    "position_encoding": [True],
    "pos_ffn_activation_fn": ["relu", "gelu"],
}
_LSTM: dict[str, list[Any]] = {"encoder_type": ["rnn", "brnn"], "global_attention": ["general", "dot", "mlp"]}
_EITHER: dict[str, list[Any]] = {"optim": ["sgd", "adam"], "parallel_mode": ["data_parallel"], "n_src_feats": [0]}
# Assumed, not measured: compiling takes two minutes and saves a third, on a card of about this speed.
_SECONDS_THAT_PAY, _SECONDS_A_LAYER, _FLOPS = 400, 4e-4, 1.5e14


class UpdateChoice(NamedTuple):
    update: Literal["compiled", "packed", "plain"]  # the first is packed too
    reason: str


def unknown_option(opt: Any) -> str | None:
    parser = ArgumentParser()
    for add in (onmt.opts.model_opts, onmt.opts._add_train_general_opts, onmt.opts._add_quant_opts):
        add(parser)
    known = {action.dest: [action.default] for action in parser._actions if action.dest not in ("help", *_FREE)}
    known |= _EITHER | (_TRANSFORMER if opt.encoder_type == "transformer" else _LSTM)
    return next((f"{name}: {vars(opt)[name]}" for name in known if vars(opt)[name] not in known[name]), None)


def compiling_pays(opt: Any) -> bool:
    """By the whole training's length, so that a resumed one goes on as it began."""
    layers, width = opt.enc_layers + opt.dec_layers, opt.dec_hid_size
    tokens = opt.batch_size * opt.accum_count[0] * (1 if opt.batch_type == "tokens" else 25)
    flops = 6 * tokens * layers * (6 * width + 2 * opt.transformer_ff) * width
    seconds = opt.train_steps * (layers * _SECONDS_A_LAYER + flops / _FLOPS)
    return bool(opt.encoder_type == "transformer" and seconds >= _SECONDS_THAT_PAY)


def first(opt: Any, gpus: int) -> UpdateChoice:
    asked = os.environ.get("ORCHESTRATOR_UPDATE", "").strip().lower()
    if asked not in ("", "plain", "packed", "compiled"):
        raise support.Failure(f"ORCHESTRATOR_UPDATE is '{asked}'. It may be plain, packed or compiled.")
    if asked == "plain":
        return UpdateChoice("plain", "ORCHESTRATOR_UPDATE asks for it.")
    if not support.speed_patches_wanted():
        return UpdateChoice("plain", "ORCHESTRATOR_SPEED_PATCHES is off.")
    if not (gpus or asked):
        return UpdateChoice("plain", "There is no GPU.")
    if option := unknown_option(opt):
        return UpdateChoice("plain", f"The packed update does not know the option {option}.")
    compiles = asked == "compiled" if asked else compiling_pays(opt)
    return UpdateChoice("compiled" if compiles else "packed", "It agreed with the plain update on this device.")


def in_one_line(error: BaseException) -> str:
    error = getattr(error, "inner_exception", error)  # the compiler's own first line names no cause
    return f"{type(error).__name__}: {error}".strip().partition("\n")[0][:300]


def after(failed: UpdateChoice, error: str) -> UpdateChoice:
    """Many machines lack the C compiler that compiling needs, and can still replay."""
    is_the_compiler = failed.update == "compiled" and not error.startswith(("FloatingPointError", "OutOfMemoryError"))
    return UpdateChoice(
        "packed" if is_the_compiler else "plain", f"The {failed.update} update failed. {error.rstrip('.')}."
    )
