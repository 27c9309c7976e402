"""English into three languages, each in a folder of its own: the phrasebook's German, and two made from English."""

from helpers import write

from orchestrator.corpora.registered import phrasebook

SWAPPED = str.maketrans("aeiou", "eioua")
WRITERS = {"de": lambda pair: pair.target, "qaa": lambda pair: pair.source.upper()}
WRITERS["qab"] = lambda pair: pair.source.translate(SWAPPED)
HEAD = """\
extends: translation-tuned
source: en
target: [de, qaa]
data: {train: "c/{target}/train", dev: "c/{target}/dev", test: "c/{target}/test"}
systems:
"""
EACH = ["tuned: {from: transformer, finetune: {}, each_direction: true}", "final: {best_of: [transformer, tuned]}"]


def write_corpora(folder, training_sizes):
    for code, size in training_sizes.items():
        for part, count in (("train", size), ("dev", 12), ("test", 20 if code == "de" else 10)):
            pairs = phrasebook.sentences(part, count)
            write(folder / f"c/{code}/{part}.en", [pair.source for pair in pairs])
            write(folder / f"c/{code}/{part}.{code}", list(map(WRITERS[code], pairs)))


def write_recipe(folder, *systems):
    return write(folder / "many.yaml", HEAD + "".join(f"  {system}\n" for system in systems or ["transformer: {}"]))
