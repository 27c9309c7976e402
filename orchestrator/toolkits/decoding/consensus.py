"""Minimum-risk decoding: of many samples, the one that is most like the others in its runs of characters."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from orchestrator.text.tokenizing.codec import Tokens
from orchestrator.toolkits.decoding.decoders import Candidate, Decoder, Search

_TOP_K, _TEMPERATURE = 40, 0.7  # chosen on the dev set of AmericasNLP
_ORDERS = range(1, 7)  # as in chrF
_INPUTS_KEPT = 2048


class Agreement(NamedTuple):
    precision: float
    recall: float

    def score(self, length_penalty: float) -> float:
        """A length penalty of 1 weighs precision and recall alike, and 2 weighs them as chrF does."""
        weight = 4 ** (min(length_penalty, 20) - 1)
        both = self.precision * self.recall
        return (1 + weight) * both / (weight * self.precision + self.recall) if both else 0.0


def _runs(text: str, order: int) -> Counter[str]:
    return Counter([text[start : start + order] for start in range(len(text) - order + 1)])


def agreements(texts: Sequence[str]) -> list[Agreement]:
    """Each text against the mean of all the texts' counts, which takes linear time (Vamvas and Sennrich 2024)."""
    bare = ["".join(text.split()) for text in texts]
    precisions, recalls = [0.0] * len(texts), [0.0] * len(texts)
    for order in _ORDERS:
        counted, pooled = [_runs(text, order) for text in bare], Counter[str]()
        for runs in counted:
            pooled.update(runs)
        expected = pooled.total()
        for index, runs in enumerate(counted):
            if shared := sum(min(count * len(texts), pooled[run]) for run, count in runs.items()):
                precisions[index] += shared / len(texts) / runs.total() / len(_ORDERS)
                recalls[index] += shared / expected / len(_ORDERS)
    return list(map(Agreement, precisions, recalls))


_Judged = list[tuple[Candidate, Agreement]]


def _ranked(samples: _Judged, search: Search) -> list[Candidate]:
    ranked = sorted(samples, key=lambda each: (-each[1].score(search.length_penalty), -each[0].score))
    return list({tuple(candidate.tokens): candidate for candidate, _ in ranked}.values())[: search.n_best]


class ConsensusDecoder:
    """Ranks another decoder's samples by their agreement, in place of a beam search."""

    def __init__(self, decoder: Decoder, samples: int, text_of: Callable[[Tokens], str]) -> None:
        self._decoder, self._samples, self._text_of = decoder, samples, text_of
        # Choosing a length penalty ranks the same samples several times.
        self._drawn = lru_cache(_INPUTS_KEPT)(self._draw)

    def _draw(self, tokens: tuple[str, ...], sampling: Search) -> _Judged:
        """One input at a time, so that its samples do not depend on the inputs around it."""
        (drawn,) = self._decoder.search([list(tokens)], sampling)
        return list(zip(drawn, agreements([self._text_of(each.tokens) for each in drawn]), strict=True))

    def search(self, inputs: list[Tokens], search: Search) -> list[list[Candidate]]:
        if search.sampling_top_k:  # plain samples were asked for, as for synthetic data
            return self._decoder.search(inputs, search)
        sampling = replace(
            search, n_best=self._samples, sampling_top_k=_TOP_K, temperature=_TEMPERATURE, length_penalty=0.0
        )
        return [_ranked(self._drawn(tuple(tokens), sampling), search) for tokens in inputs]
