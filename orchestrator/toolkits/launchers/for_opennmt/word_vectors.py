"""Starting embeddings, from which tokens share a sentence pair. A token starts close to its translations."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

MAX_PAIRS = 50_000  # bounds the memory that the counts take
LEARNED_SHARE, RANDOM_SHARE = 0.9, 0.4  # without the second, tokens that always come together would start alike


def sampled_pairs(source: str, target: str, most: int = MAX_PAIRS) -> Iterator[list[str]]:
    """The tokens of both sides, for up to `most` pairs from all over the corpus."""
    with open(source, "rb") as sources, open(target, "rb") as targets:
        stride = 1 + sum(1 for _ in sources) // most
        sources.seek(0)
        for sides in islice(zip(sources, targets, strict=True), 0, None, stride):
            yield [token.decode() for side in sides for token in side.split()]


def _association(pairs: Iterable[list[str]], numbers: dict[str, int]) -> Any:
    """Positive pointwise mutual information, trusted less where it rests on few pairs."""
    present = [{numbers[token] for token in pair if token in numbers} for pair in pairs]
    rows, columns = [row for row, found in enumerate(present) for _ in found], [n for found in present for n in found]
    holds = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(len(present), len(numbers)))
    together = (holds.T @ holds).tocoo()
    totals = together.sum(axis=1)
    expected = totals[together.row] * (totals**0.75 / (totals**0.75).sum())[together.col]
    together.data = np.maximum(0, np.log(together.data / expected)) * together.data / (together.data + 2)
    return together.tocsr()


def embeddings(pairs: Iterable[list[str]], vocabularies: list[list[str]], width: int, seed: int) -> list[Any]:
    """One table for each vocabulary, with rows of about unit length."""
    tokens = dict.fromkeys(token for vocabulary in vocabularies for token in vocabulary)
    numbers = {token: number for number, token in enumerate(tokens)}
    association = _association(pairs, numbers)
    seen = np.flatnonzero(association.sum(axis=1))
    table = np.random.default_rng(seed).normal(0, width**-0.5, (len(numbers), width))
    if len(seen) > 1:
        directions, strengths, _ = randomized_svd(association[seen], width, n_iter=4, random_state=seed)
        learned = normalize(directions[:, strengths > 1e-3 * strengths[0]])  # a tiny corpus has fewer than the width
        table[seen] *= RANDOM_SHARE
        table[seen, : learned.shape[1]] += LEARNED_SHARE * normalize(learned - learned.mean(axis=0))
    return [torch.tensor(table[[numbers[token] for token in each]], dtype=torch.float32) for each in vocabularies]
