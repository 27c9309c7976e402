"""Converts a hub model to CTranslate2, with the tokenizer that goes with it."""

import shutil
import sys
from pathlib import Path

import launcher_support as support
import transformers
from ctranslate2.converters import TransformersConverter


def convert() -> None:
    source, target = sys.argv[1], Path(sys.argv[2])
    TransformersConverter(source, trust_remote_code=False).convert(str(target), force=True)
    transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False).save_pretrained(target)
    features = Path(source, "preprocessor_config.json")
    if features.exists():  # Whisper's number of mel bands
        shutil.copy(features, target)


if __name__ == "__main__":
    support.main(convert)
