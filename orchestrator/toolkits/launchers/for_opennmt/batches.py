"""The training batches, in an order that follows from the seed alone and can be entered at any place.

OpenNMT-py never shuffles a corpus, reads it from the top after a resume, and gives each number of GPUs or
workers another order. Here the corpora are one endless stream of shuffled passes, cut into buckets. OpenNMT-py's
own code then filters, sorts and batches each bucket.
"""

import mmap
import random
from collections.abc import Iterator
from itertools import count, islice
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from for_all import support
from onmt.inputters import text_utils
from onmt.inputters.dynamic_iterator import DynamicDatasetIter

_PASS, _BUCKET, _BATCH = range(3)  # keep the random numbers of each apart


class Place(NamedTuple):
    """A batch's place in the order."""

    bucket: int
    batch: int


class Batch(NamedTuple):
    tensors: dict[str, Any]  # as OpenNMT-py's trainer takes them
    seed: int  # for its dropout
    following: Place  # where to go on, once each rank has had its batch


def _derived_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])


class _IndexedFile:
    """A file's lines by number, without the file in memory."""

    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self.starts = np.concatenate([[0], np.fromiter(map(len, file), np.int64).cumsum()])
            self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if len(self) else b""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, numbers: Any) -> Iterator[str]:
        spans = zip(self.starts[numbers].tolist(), self.starts[numbers + 1].tolist(), strict=True)
        return (self._text[start:end].decode() for start, end in spans)


class _ShuffledCorpus:
    """Endless passes over a corpus, each in another order. `reader` is OpenNMT-py's iterator of it."""

    def __init__(self, reader: Any, seed: int) -> None:
        self.reader, self._seed = reader, seed
        self._sources, self._targets = _IndexedFile(reader.corpus.src), _IndexedFile(reader.corpus.tgt)
        self.size = len(self._sources)
        if not self.size or self.size != len(self._targets):
            raise support.Failure(
                f"Cannot train on {reader.corpus.src} and {reader.corpus.tgt}, "
                f"which have {self.size} and {len(self._targets)} lines."
            )
        self._order: Any = None
        self._order_of_pass = -1

    def pairs(self, start: int, end: int) -> Iterator[tuple[str, str]]:
        """The lines from `start` to `end`, counted over all passes."""
        while start < end:
            passes, offset = divmod(start, self.size)
            if passes != self._order_of_pass:
                self._order = np.random.default_rng([self._seed, _PASS, passes]).permutation(self.size)
                self._order_of_pass = passes
            numbers = self._order[offset : offset + end - start]
            yield from zip(self._sources.take(numbers), self._targets.take(numbers), strict=True)
            start += len(numbers)


class BatchOrder:
    """All batches of a training. `stock` is OpenNMT-py's iterator, which has the corpora and the settings."""

    def __init__(self, stock: Any, seed: int) -> None:
        self.stock, self._seed = stock, seed
        readers = stock.mixer.iterables
        self._corpora = [
            (_ShuffledCorpus(readers[name], _derived_seed(seed, number)), weight)
            for number, (name, weight) in enumerate(stock.mixer.weights.items())
        ]
        self._turn = sum(stock.mixer.weights.values())

    def _spans(self) -> Iterator[tuple[int, int]]:
        """Where each bucket starts and ends in the stream of lines."""
        stock, start = self.stock, 0
        size = stock.bucket_size_init if stock.bucket_size_init > 0 else stock.bucket_size
        while True:
            yield start, start + size
            start, size = start + size, min(stock.bucket_size, size + stock.bucket_size_increment)

    def transformed(self, reader: Any, pairs: Iterator[tuple[str, str]]) -> list[Any]:
        """OpenNMT-py's examples for the pairs that the corpus' transforms let through."""
        raw = (
            {"src": source, "tgt": target, "src_original": source, "tgt_original": target} for source, target in pairs
        )
        return text_utils.process(self.stock.task, list(reader._process(raw))) or []

    def _examples(self, start: int, end: int) -> list[Any]:
        """The corpora take turns, each with as many lines as its weight."""
        examples: list[Any] = []
        before = 0
        for corpus, weight in self._corpora:
            turns = (divmod(at, self._turn) for at in (start, end))
            first, last = (whole * weight + min(weight, max(0, rest - before)) for whole, rest in turns)
            examples += self.transformed(corpus.reader, corpus.pairs(first, last))
            before += weight
        return examples

    def _bucket(self, number: int, start: int, end: int) -> list[Any]:
        """Its batches, as lists of (example, index). Tokens are only counted, since most go to other ranks."""
        stock, seed = self.stock, _derived_seed(self._seed, _BUCKET, number)
        for seed_with in (random.seed, np.random.seed, torch.default_generator.manual_seed):  # transforms draw noise
            seed_with(seed)
        examples = self._examples(start, end)
        for example in examples:
            example["src"]["src_ids"] = range(example["src"]["src"].count(" ") + 1)
            example["tgt"]["tgt_ids"] = range(example["tgt"]["tgt"].count(" ") + 3)  # with start and end
        examples.sort(key=stock.sort_key)
        # For training, it would drop each line whose source is already in the batch, and so undo a corpus' weight.
        not_training = SimpleNamespace(task=None)
        sizes = stock.batch_size, stock.batch_type, stock.batch_size_multiple
        batches = list(DynamicDatasetIter.batch_iter(not_training, zip(examples, count()), *sizes))
        random.Random(seed).shuffle(batches)
        return batches

    def _batches(self, first: Place) -> Iterator[tuple[Place, Any]]:
        whole_pass = max(-(-corpus.size // weight) for corpus, weight in self._corpora if weight) * self._turn
        filtered = 0
        for number, (start, end) in islice(enumerate(self._spans()), first.bucket, None):
            batches = self._bucket(number, start, end)
            filtered = 0 if batches else filtered + end - start
            if filtered >= 2 * whole_pass:
                raise support.Failure("Every training pair is longer than text.max_length allows. Raise it.")
            for index in range(first.batch if number == first.bucket else 0, len(batches)):
                yield Place(number, index), batches[index]

    def tensors(self, batch: list[Any]) -> dict[str, Any]:
        """What the trainer takes, for a list of (example, index)."""
        for example, _ in batch:
            if self.stock.copy:
                text_utils._addcopykeys(self.stock.vocabs, example)
            text_utils.numericalize(self.stock.vocabs, example)
        return dict(text_utils.tensorify(self.stock.vocabs, batch, torch.device("cpu")))

    def batches(self, first: Place, rank: int = 0, ranks: int = 1) -> Iterator[Batch]:
        """One rank's batches, on the CPU. The ranks take turns, so an update has the same ones on any number."""
        stream = self._batches(first)
        while True:
            turn = list(islice(stream, ranks))
            (place, batch), (last, _) = turn[rank], turn[-1]
            seed = _derived_seed(self._seed, _BATCH, *place)
            longest_first = sorted(batch, key=lambda each: self.stock.sort_key(each[0]), reverse=True)
            yield Batch(self.tensors(longest_first), seed, Place(last.bucket, last.batch + 1))


def batches(stock: Any, seed: int, first: Place, rank: int, ranks: int) -> Iterator[Batch]:
    """One rank's batches from `first` on."""
    return BatchOrder(stock, seed).batches(first, rank, ranks)
