"""Which raw toolkit options an exported model may carry. The others can name files to write or code to load."""

from typing import Any

from orchestrator.specs.base import Spec
from orchestrator.specs.systems import AsrSpec, NmtSpec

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
    "encoder": ("vgg_rnn", "rnn", "conformer", "transformer", "branchformer", "e_branchformer"),
    "decoder": ("rnn", "transformer"),
    "lm": ("seq_rnn", "transformer"),
    "token_type": ("char",),
    **dict.fromkeys(("preencoder", "postencoder", "bpemodel"), ()),
}


def foreign_part(config: dict[str, Any]) -> str | None:
    """A part in an ESPnet config that is not plain ESPnet."""
    foreign = (key for key, plain in _ESPNET_PARTS.items() if config.get(key) not in (None, *plain))
    return next((f"{key}: {config[key]}" for key in foreign), None)


def export_obstacle(spec: Spec | None) -> str | None:
    if not isinstance(spec, NmtSpec | AsrSpec):
        return None
    if unsafe := sorted(set(spec.decoding.toolkit) - _SEARCH_OPTIONS):
        return f"decoding.toolkit.{unsafe[0]} is not among the search options that a model folder may hold."
    if isinstance(spec, AsrSpec) and (part := foreign_part(spec.toolkit)):
        return f"toolkit.{part} can load code from elsewhere, which a model folder may not."
    return None
