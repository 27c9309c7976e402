"""A whole study in one recipe, on tiny data: a variant, a sweep, back-translation, an ensemble and a rival."""

from helpers import lines, write

from orchestrator.corpora.registered import phrasebook

RECIPE = """\
extends: translation-tuned
source: en
target: fr
data: {train: corpus/train, dev: corpus/dev, test: corpus/test}
systems:
  transformer:
    {layers: 1, d_model: 32, d_ff: 64, heads: 2, batch_size: 400, steps: STEPS, warmup_steps: 40, checkpoint_steps: 40,
     embedding_init: random, average: 2, decoding: {beam_size: 2, max_length: 30, length_penalty: 1.0}}
  deeper: {like: transformer, layers: 2}
  grid: {like: transformer, sweep: {dropout: [0.1, 0.9]}}
  backward: {like: grid, source: fr, target: en}
  augmented:
    like: grid
    data:
      train:
        - {path: corpus/train, weight: 2}
        - {text: mono.fr, translated_by: backward, shards: 2, tag: true}
  together: {ensemble: [transformer, deeper]}
  rival: {outputs: {test: rival.txt}}
  final: {best_of: [grid, augmented, together]}
"""


def write_study(folder, steps):
    """The phrasebook's second language stands in for French. mono.fr begins with a dev line and a test line."""
    training = phrasebook.sentences("train", 1100)
    parts = {"train": training[:1000], "dev": phrasebook.sentences("dev", 30), "test": phrasebook.sentences("test", 30)}
    for name, pairs in parts.items():
        write(folder / f"corpus/{name}.en", [pair.source for pair in pairs])
        write(folder / f"corpus/{name}.fr", [pair.target for pair in pairs])
    write(
        folder / "mono.fr",
        [parts["dev"][0].target.upper(), parts["test"][0].target, *(pair.target for pair in training[1000:])],
    )
    write(folder / "rival.txt", lines(folder / "corpus/test.fr")[:15] + ["Nichts."] * 15)
    return write(folder / "study.yaml", RECIPE.replace("STEPS", str(steps)))
