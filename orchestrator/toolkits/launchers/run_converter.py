"""Converts a hub model to CTranslate2, with the tokenizer that goes with it."""

import os
import sys
from pathlib import Path
from typing import Any

os.environ["HF_HUB_OFFLINE"] = "1"  # a model's files cannot make transformers fetch others

import transformers
from ctranslate2.converters import transformers as conversion
from for_all import support

_HOW_TO_MEND = "Its makers left it out, so it would write garbage. Choose another model."


def _share_in(vocabulary: list[str], pieces: Any) -> float:
    own = {pieces.id_to_piece(number) for number in range(len(pieces)) if not pieces.is_control(number)}
    return len(own.intersection(vocabulary)) / len(own)


@conversion.register_loader("MarianConfig")
class _MarianLoader(conversion.MarianMTLoader):
    """CTranslate2's own takes the source's vocabulary for both sides."""

    def get_vocabulary(self, model: Any, tokenizer: Any) -> tuple[list[str], list[str]]:
        source = target = super().get_vocabulary(model, tokenizer)
        if tokenizer.separate_vocabs:
            target = sorted(tokenizer.target_encoder, key=tokenizer.target_encoder.get)
            target = target[:-1] if target[-1] == tokenizer.pad_token else target
        shares = {"source": _share_in(source, tokenizer.spm_source), "target": _share_in(target, tokenizer.spm_target)}
        if min(shares.values()) < 0.5 and max(shares.values()) > 0.9:  # one side's vocabulary stands for both
            side = min(shares, key=shares.__getitem__)
            raise support.Failure(f"The model lacks the vocabulary of {side}.spm. {_HOW_TO_MEND}")
        return source, target

    def set_vocabulary(self, spec: Any, tokens: tuple[list[str], list[str]]) -> None:
        source, target = tokens
        spec.register_source_vocabulary(source)
        spec.register_target_vocabulary(target)
        projection = spec.decoder.projection
        for layer in (spec.decoder.embeddings, projection):  # without the padding, which is the last
            layer.weight = layer.weight[: len(target)]
        if projection.has_bias():
            projection.bias = projection.bias[: len(target)]


@conversion.register_loader("WhisperConfig")
class _WhisperLoader(conversion.WhisperLoader):
    """CTranslate2's own trusts generation_config.json, which may be missing, or be that of a model's teacher."""

    def set_config(self, config: Any, model: Any, tokenizer: Any) -> None:
        super().set_config(config, model, tokenizer)
        layers, heads = model.config.decoder_layers, model.config.decoder_attention_heads
        if any(layer >= layers or head >= heads for layer, head in config.alignment_heads):
            config.alignment_heads = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
        start, translate, end = tokenizer.convert_tokens_to_ids(
            ["<|startoftranscript|>", "<|translate|>", "<|endoftext|>"]
        )
        config.lang_ids = config.lang_ids or list(range(start + 1, translate))
        config.suppress_ids_begin = config.suppress_ids_begin or [*tokenizer.encode(" ", add_special_tokens=False), end]
        # Turbo and the distilled models got their short decoders from transcripts alone.
        config.add_attribute("translates", layers >= model.config.encoder_layers)


def _tokenizer(source: Path) -> Any:
    try:
        return transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except ValueError as error:
        if "trust_remote_code" in str(error):
            raise support.Failure("The model's tokenizer needs code from its repository, which is never run.") from None
        raise
    except TypeError:
        settings = transformers.models.auto.tokenization_auto.get_tokenizer_config(source)
        if settings.get("separate_vocabs") and not (source / "target_vocab.json").exists():
            raise support.Failure(f"The model lacks target_vocab.json. {_HOW_TO_MEND}") from None
        raise


def convert(source: Path, target: Path) -> None:
    tokenizer, config = _tokenizer(source), transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    converter = conversion.TransformersConverter(str(source), trust_remote_code=False)
    converter.load_tokenizer = lambda *_, **__: tokenizer  # its own would offer to run the repository's code
    converter.convert(str(target), force=True)
    tokenizer.model_max_length = getattr(config, "max_position_embeddings", tokenizer.model_max_length)
    tokenizer.save_pretrained(target)
    if config.model_type == "whisper":  # faster-whisper looks here, and transformers 5 no longer writes this file
        support.write_json(target / "preprocessor_config.json", {"feature_size": config.num_mel_bins})


if __name__ == "__main__":
    support.main(lambda: convert(Path(sys.argv[1]), Path(sys.argv[2])))
