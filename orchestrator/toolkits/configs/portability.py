"""Which raw toolkit options an exported model may carry. The others can name files to write or code to load."""

from typing import Any

_SEARCH_OPTIONS = {
    *("ban_unk_token", "batch_size", "batch_type", "beta", "block_ngram_repeat", "coverage_penalty"),
    *("ignore_when_blocking", "max_length_ratio", "min_length", "replace_unk", "stepwise_penalty"),
    *("ctc_window_margin", "normalize_length", "time_sync"),
}
# ESPnet builds a model from the parts that its config names, and some parts download code.
_ESPNET_PARTS: dict[str, tuple[Any, ...]] = {
    "model": ("espnet", "lm"),
    "frontend": ("default",),
    "normalize": ("global_mvn", "utterance_mvn"),
    **dict.fromkeys(
        ("encoder", "hier_encoder"), ("vgg_rnn", "rnn", "conformer", "transformer", "branchformer", "e_branchformer")
    ),
    **dict.fromkeys(("decoder", "extra_asr_decoder"), ("rnn", "transformer")),
    "lm": ("seq_rnn", "transformer"),
    **dict.fromkeys(("token_type", "src_token_type"), ("char", "word")),
    **dict.fromkeys(("preencoder", "postencoder", "md_encoder", "extra_mt_encoder", "extra_mt_decoder"), ()),
    **dict.fromkeys(("bpemodel", "src_bpemodel"), ()),
}


def foreign_part(config: dict[str, Any]) -> str | None:
    """A part in an ESPnet config that is not plain ESPnet."""
    foreign = (key for key, plain in _ESPNET_PARTS.items() if config.get(key) not in (None, *plain))
    return next((f"{key}: {config[key]}" for key in foreign), None)


def unsafe_search_option(options: dict[str, Any]) -> str | None:
    """Why raw decoding options may not go into a model folder, if they may not."""
    if unsafe := sorted(set(options) - _SEARCH_OPTIONS):
        return f"decoding.toolkit.{unsafe[0]} is not among the search options that a model folder may hold."
    return None
