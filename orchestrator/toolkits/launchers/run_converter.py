"""Converts a hub model to CTranslate2, with the tokenizer that goes with it."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

os.environ["HF_HUB_OFFLINE"] = "1"  # a model's files cannot make transformers fetch others

import transformers
from ctranslate2.converters import TransformersConverter
from for_all import support


def _tokenizer(source: Path) -> Any:
    try:
        return transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except ValueError as error:
        if "trust_remote_code" in str(error):
            raise support.Failure("The model's tokenizer needs code from its repository, which is never run.") from None
        raise


def convert(source: Path, target: Path) -> None:
    tokenizer = _tokenizer(source)
    converter = TransformersConverter(str(source), trust_remote_code=False)
    converter.load_tokenizer = lambda *_, **__: tokenizer  # its own would offer to run the repository's code
    converter.convert(str(target), force=True)
    tokenizer.save_pretrained(target)
    features = source / "preprocessor_config.json"
    if features.exists():  # Whisper's number of mel bands
        shutil.copyfile(features, target / features.name)


if __name__ == "__main__":
    support.main(lambda: convert(Path(sys.argv[1]), Path(sys.argv[2])))
