"""Builds and converts tiny models in the hub's less usual layouts.

It runs inside the runtime, in a folder with pairs.json. Its arguments are the launchers' folder, and a Whisper model
whose tokenizer is borrowed. A refusal is left in NAME.refused.
"""

import json
import shutil
import sys
from pathlib import Path

import torch
import transformers
from tiny_hub_models import LAYERS, REVERSED, SOURCES, TARGETS, encoded, learn, pieces

sys.path.insert(0, sys.argv[1])
import run_converter


def vocabulary(name, tokens):
    Path(name).write_text(
        json.dumps({token: number for number, token in enumerate(["</s>", "<unk>", *tokens, "<pad>"])})
    )
    return len(tokens) + 3


def separate_vocabularies():
    size = vocabulary("vocab.json", pieces("source.spm", 60, text=SOURCES))
    target_size = vocabulary("target_vocab.json", pieces("target.spm", 90, text=TARGETS))
    tokenizer = transformers.MarianTokenizer(
        "source.spm", "target.spm", "vocab.json", "target_vocab.json", "en", "de", separate_vocabs=True
    )
    config = transformers.MarianConfig(
        **LAYERS | {"max_position_embeddings": 64, "share_encoder_decoder_embeddings": False},
        **{"vocab_size": size, "decoder_vocab_size": target_size, "eos_token_id": 0},
        **{"pad_token_id": size - 1, "decoder_start_token_id": target_size - 1},
    )
    model, batch = transformers.MarianMTModel(config), encoded(tokenizer, SOURCES, TARGETS)
    batch["labels"] = torch.tensor(tokenizer(text_target=TARGETS, padding=True)["input_ids"])
    batch["labels"][(batch["labels"] == 0).cumsum(1) - (batch["labels"] == 0).int() > 0] = -100
    model.model.decoder.embed_tokens.register_forward_hook(
        lambda _, ids, out: out * (ids[0] != target_size - 1)[..., None]
    )
    learn("separate", model, tokenizer, [batch])
    for name in ("lacks-a-file", "one-sided"):
        shutil.copytree("separate", name)
        Path(name, "target_vocab.json").unlink()
    Path("one-sided/tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "MarianTokenizer"}))
    model.final_logits_bias[0, 0] = -100  # it never writes the end
    model.save_pretrained("endless"), tokenizer.save_pretrained("endless")


def madlad():
    Path("spiece").mkdir()
    special = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "user_defined_symbols": ["<2de>", "<2ru>"]}
    pieces("spiece/spiece.model", 200, "unigram", **special)
    tokenizer = transformers.T5Tokenizer.from_pretrained("spiece")
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0}
    config = transformers.T5Config(**sizes, vocab_size=len(tokenizer), decoder_start_token_id=0)
    batches = [
        encoded(tokenizer, [f"{token} {source}" for source in SOURCES], targets)
        for token, targets in (("<2de>", TARGETS), ("<2ru>", REVERSED))
    ]
    learn("madlad", transformers.T5ForConditionalGeneration(config), tokenizer, batches)


def whispers():
    """With random weights. The distilled one has large-v3's 128 bands, and its teacher's alignment heads."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[2])
    sizes = {"d_model": 8, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "encoder_layers": 2, "decoder_layers": 1}
    sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    for name, bands in (("distilled", 128), ("no-generation-config", 80)):
        config = transformers.WhisperConfig(**sizes, num_mel_bins=bands)
        transformers.WhisperForConditionalGeneration(config).save_pretrained(name)
        transformers.WhisperProcessor(transformers.WhisperFeatureExtractor(bands), tokenizer).save_pretrained(name)
    shutil.copyfile(Path(sys.argv[2], "generation_config.json"), "distilled/generation_config.json")
    Path("no-generation-config/generation_config.json").unlink()


torch.set_num_threads(1)
for build in (separate_vocabularies, madlad, whispers):
    torch.manual_seed(1)
    build()
for folder in (path.parent for path in sorted(Path().glob("*/config.json"))):
    try:
        run_converter.convert(folder, Path("converted", folder))
        family = json.loads((folder / "config.json").read_text())["model_type"]
        Path("converted", folder, "family.json").write_text(json.dumps(family))
    except run_converter.support.Failure as failure:
        Path(f"{folder}.refused").write_text(str(failure))
