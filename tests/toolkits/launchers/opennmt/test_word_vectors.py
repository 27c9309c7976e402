"""Starting embeddings."""

import random
from pathlib import Path

import torch
from for_opennmt import word_vectors
from opennmt_training import once, train, weights

from testbed.tiny_opennmt import WORDS, write_task


def test_a_token_starts_closest_to_its_translation():
    draw = random.Random(1)
    sentences = [draw.sample(range(40), 4) for _ in range(600)]
    for side in ("en", "de"):
        Path(side).write_text("".join(" ".join(f"{side}{word}" for word in words) + "\n" for words in sentences))
    vocabularies = [[*(f"{side}{word}" for word in range(40)), "<s>"] for side in ("en", "de")]
    for width in (32, 128):  # narrower and wider than the vocabulary
        source, target = word_vectors.embeddings(word_vectors.sampled_pairs("en", "de"), vocabularies, width, 1)
        assert source.shape == (41, width) and 0.6 < source.norm(dim=1).min() < source.norm(dim=1).max() < 1.4
        assert (source @ target.T).argmax(dim=1).tolist() == list(range(41))


def test_the_starting_embeddings_reach_the_model():
    write_task(".", pre_word_vecs_enc="enc.pt", pre_word_vecs_dec="dec.pt", learning_rate=1e-9, **once(1))
    train("--vectors")
    table = weights("model.pt")["generator.weight"]
    torch.testing.assert_close(table, torch.load("dec.pt"))
    assert (table[4 : 4 + WORDS] @ table[4 + WORDS :].T).argmax(1).tolist() == list(range(WORDS))
