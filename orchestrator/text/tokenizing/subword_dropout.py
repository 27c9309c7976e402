"""Other ways to spell the same text in subwords, so that a model learns what words are made of."""

import random
from collections.abc import Sequence


class SubwordDropout:
    """Undoes merges of a BPE model at random. SentencePiece's own sampling cannot be seeded.

    `pieces` are the model's subwords in their own order, where earlier merges come first.
    """

    def __init__(self, pieces: Sequence[str], share: float, draw: random.Random) -> None:
        ranks = {piece: rank if len(piece) > 1 else -1 for rank, piece in enumerate(pieces)}
        self._share, self._draw, self._halves = share, draw, dict[str, tuple[str, str]]()
        for piece in pieces:
            cuts = [(piece[:at], piece[at:]) for at in range(1, len(piece))]
            if known := [cut for cut in cuts if cut[0] in ranks and cut[1] in ranks]:
                self._halves[piece] = min(known, key=lambda cut: max(ranks[cut[0]], ranks[cut[1]]))

    def __call__(self, tokens: Sequence[str]) -> list[str]:
        spelled = []
        for token in tokens:
            if token in self._halves and self._draw.random() < self._share:
                spelled += self(self._halves[token])
            else:
                spelled.append(token)
        return spelled
