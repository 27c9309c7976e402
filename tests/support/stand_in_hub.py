"""Stand-ins for hub models and for their launchers. The tokenizers are real, and spell letter by letter."""

import hashlib
import json
import shutil
import string
from pathlib import Path

from helpers import read, write

_SPECIAL = ["<unk>", "</s>", "<|endoftext|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
_TOKENS = [*_SPECIAL, *string.ascii_letters, *" .,?äöüßÄÖÜ"]


def write_model(folder, family):
    vocabulary = {token: number for number, token in enumerate(_TOKENS)}
    tokenizer = {"version": "1.0", "model": {"type": "BPE", "vocab": vocabulary, "merges": [], "unk_token": "<unk>"}}
    write(folder / "config.json", json.dumps({"model_type": family}))
    write(folder / "tokenizer.json", json.dumps(tokenizer))
    write(folder / "model.safetensors", "stand-in")


def convert(source, target):
    write(target / "model.bin", (source / "model.safetensors").read_text())
    shutil.copy(source / "tokenizer.json", target)
    for name in ("vocabulary.json", "shared_vocabulary.json"):
        write(target / name, json.dumps(_TOKENS))


def fine_tune(settings_file):
    """The weights are a hash of the settings and of the examples in their order."""
    settings = read(settings_file)
    weights, converted = Path(settings["weights"]), Path(settings["converted"])
    shutil.copytree(settings.pop("parent"), weights, dirs_exist_ok=True)
    seen = [settings, *(Path(settings[part]).read_text() for part in ("train", "dev"))]
    write(weights / "model.safetensors", hashlib.sha256(json.dumps(seen).encode()).hexdigest())
    convert(weights, converted)
    write(converted / "family.json", json.dumps(read(weights / "config.json")["model_type"]))
    write(Path("training.json"), json.dumps({"device": "stand-in", "training_seconds": 1.0, "chosen": [2]}))
