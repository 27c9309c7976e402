"""Reads a corpus twice: once to learn from a sample of it, and once to decide on every pair."""

import heapq
import zlib
from collections.abc import Container, Iterable, Iterator

from orchestrator.corpora.corpus import Pair
from orchestrator.corpora.decisions import Decision
from orchestrator.filtering.judge import Judge
from orchestrator.filtering.pairs import Sides
from orchestrator.filtering.repair import is_tokenized, repaired
from orchestrator.text.lines import clean
from orchestrator.text.matching import line_key

_SAMPLE_SIZE, _BATCH_SIZE = 9_000_000, 700_000  # see _size
_LONGEST_SAMPLED = 20_000


def _size(pair: Pair) -> int:
    """In characters, with what even an empty pair takes in memory."""
    return len(pair.source) + len(pair.target) + 50


def _sample(pairs: Iterable[Pair]) -> tuple[int, list[Pair]]:
    """The number of pairs, and those with the highest checksums: no two alike, and the same in any order."""
    heap: list[tuple[int, Pair]] = []
    present, size, count = set(), 0, 0
    for pair in pairs:
        count += 1
        rank = zlib.crc32(f"{pair.target.strip()}\t{pair.source.strip()}".encode())
        if rank not in present and _size(pair) < _LONGEST_SAMPLED and (size < _SAMPLE_SIZE or rank > heap[0][0]):
            heapq.heappush(heap, (rank, pair))
            present.add(rank)
            size += _size(pair)
            while size > _SAMPLE_SIZE + _LONGEST_SAMPLED:
                rank, pair = heapq.heappop(heap)
                present.remove(rank)
                size -= _size(pair)
    return count, [pair for _, pair in sorted(heap, reverse=True)]


def _batches(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    batch, size = [], 0
    for pair in pairs:
        batch.append(pair)
        if (size := size + _size(pair)) > _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    yield batch


class Sieve:
    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.count, self.sample = _sample(pairs)
        self._tokenized = [is_tokenized([pair[side] for pair in self.sample]) for side in (0, 1)]
        self._judge = Judge(list({pair.identity(): pair for pair in map(self._repaired, self.sample)}.values()))

    def _repaired(self, pair: Pair) -> Sides:
        return Sides.of(repaired(pair.source, self._tokenized[0]), repaired(pair.target, self._tokenized[1]))

    def decisions(self, pairs: Iterable[Pair], excluded: Container[str] = ()) -> Iterator[Decision]:
        """One for each pair, in order. `excluded` has the line_key of each line that neither side may be."""
        kept: set[int] = set()
        for batch in _batches(pairs):
            mended = list(map(self._repaired, batch))
            for pair, sides, (reason, score) in zip(batch, mended, self._judge.verdicts(mended), strict=True):
                source, target = sides.source.text, sides.target.text
                if excluded and (line_key(source) in excluded or line_key(target) in excluded):
                    reason = "excluded"
                elif not reason:
                    identity = sides.identity()
                    reason = "duplicate" if identity in kept else ""
                    kept.add(identity)
                changed = (source, target) != pair[:2] and (source, target) != (clean(pair.source), clean(pair.target))
                yield Decision(reason, score, source, target, changed)
