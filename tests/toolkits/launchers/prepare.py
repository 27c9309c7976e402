"""Writes the configs and the speech that the launchers' tests start from. The package's own Python runs this."""

import random
import sys
from pathlib import Path

import soundfile
from helpers import write

from orchestrator.experiments.render import render
from orchestrator.specs.layers import PROFILES, builtin_recipes
from testbed.tone_language import TONES, tones

ASR = {"mels": 16, "elayers": 1, "dlayers": 1, "eunits": 32, "dunits": 32, "adim": 32, "batchsize": 8, "epochs": 4}
TINY = {
    "speech-cascade": {"asr": ASR | {"eprojs": 32}, "lm": {"lm_layers": 1, "lm_units": 8, "lm_epochs": 2}},
    "speech-cascade-tuned": {"asr": ASR | {"aheads": 2, "kernel": 3}},
}


def write_speech(folder, sounds_of):
    """A recognizer's data, in which each text is heard as the tones of sounds_of(text)."""
    draw = random.Random(1)
    write(folder / "tokens.txt", ["<blank>", "<unk>", "<space>", *TONES, "<sos/eos>"])
    for part, count in (("train", 48), ("dev", 8)):
        texts = {f"{part}{number}": "".join(draw.sample(list(TONES), draw.randint(2, 4))) for number in range(count)}
        for key, text in texts.items():
            soundfile.write(folder / f"{key}.flac", tones(sounds_of(text)), 16000)
        write(folder / f"{part}.scp", [f"{key} {folder / key}.flac" for key in texts])
        write(folder / f"{part}.text", [f"{key} {text}" for key, text in texts.items()])


def prepare(folder):
    for recipe in builtin_recipes():
        for profile in PROFILES:
            render(recipe, profile, [], folder / "rendered" / f"{recipe}-{profile}")
    for recipe, systems in TINY.items():
        sizes = [f"systems.{name}.{key}={value}" for name, tiny in systems.items() for key, value in tiny.items()]
        render(recipe, "thesis", sizes, folder / "tiny" / recipe)
    sizes = [f"systems.asr.{key}={value}" for key, value in ASR.items()]
    render("speech-cascade-tuned", "small", sizes, folder / "tiny/small")
    write_speech(folder / "speech", str)
    write_speech(folder / "dialect", lambda text: text.translate(str.maketrans("abc", "bca")))


if __name__ == "__main__":
    prepare(Path(sys.argv[1]))
