"""The step that makes OpenNMT-py's training files and vocabularies, in bounded memory."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from orchestrator.corpora.corpus import Pair, pairs_in
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import create_text, write_json, write_lines
from orchestrator.specs.systems import TextSpec
from orchestrator.text.codec import ALPHABET, SUBWORD_MODEL, Codec, Tokens, language_tag, make_codec
from orchestrator.text.noise import Mishearing
from orchestrator.text.normalize import normalizer
from orchestrator.text.tokenizers import Subwords
from orchestrator.toolkits.opennmt import SPECIAL_TOKENS

KNOWN_WORDS = "known-words.txt"
MAX_DEV_TOKENS = 500
SUBWORD_SAMPLE = 300_000  # pairs
MAX_LENGTH_RATIO = 2.5
MAX_REPEATS_OF_A_WORD = 3
Example = tuple[Tokens, Tokens]


def _cleaned(pairs: Iterator[Pair], dropped: Counter[str]) -> Iterator[Pair]:
    seen: set[int] = set()
    for pair in pairs:
        lengths, identity = sorted(map(len, pair[:2])), hash(pair[:2])
        if lengths[1] > MAX_LENGTH_RATIO * lengths[0] + 10:
            dropped["lengths far apart"] += 1
        elif pair.source == pair.target:
            dropped["not translated"] += 1
        elif identity in seen:
            dropped["repeated"] += 1
        else:
            seen.add(identity)
            yield pair


class _Preparation:
    def __init__(self, job: Job) -> None:
        self.job, self.spec = job, TextSpec.model_validate(job.settings["text"])
        self.dropped: Counter[str] = Counter()
        # A multilingual model has one input for each language: train-ru, dev-ru and so on.
        self.languages = [name.partition("-")[2] for name in job.inputs if name.startswith("train")]
        if self.spec.units == "subwords":
            self._learn_subwords()
        self.codec: Codec = make_codec(self.spec.units, self.spec.source_style, self.spec.target_style, Path())

    def _folder(self, part: str, language: str) -> str:
        return f"{part}-{language}" if language else part

    def _sample(self) -> Iterator[Pair]:
        for folder in (self._folder("train", language) for language in self.languages):
            stride = 1 + self.job.result_of(folder)["lines"] * len(self.languages) // SUBWORD_SAMPLE
            yield from (pair for index, pair in enumerate(pairs_in(folder)) if index % stride == 0)

    def _learn_subwords(self) -> None:
        source, target = normalizer("en", self.spec.source_style), normalizer("de", self.spec.target_style)
        lines = [line for pair in self._sample() for line in (source(pair.source), target(pair.target)) if line]
        Subwords.learn(lines, self.spec.vocabulary, Path(SUBWORD_MODEL))

    def _noisy(self, pairs: Iterator[Pair]) -> Iterator[Pair]:
        """Every pair as it is, and a misheard copy of those that the noise touches."""
        words = (word for pair in self._sample() for word in self.codec.style_source(pair.source).split())
        mishear = Mishearing(words, self.spec.noise, random.Random(1))
        for pair in pairs:
            yield pair
            spoken = self.codec.style_source(pair.source)
            if (misheard := mishear(spoken)) != spoken:
                yield Pair(misheard, pair.target)

    def _examples(self, pairs: Iterator[Pair], limit: int, dropped: Counter[str]) -> Iterator[Example]:
        for pair in pairs:
            for source, target in self.codec.examples(pair.source, pair.target):
                if not (source and target):
                    dropped["empty side"] += 1
                elif len(source) > limit or len(target) > limit:
                    dropped[f"over {self.spec.max_length} tokens"] += 1
                else:
                    yield source, target

    def _training_examples(self, language: str) -> Iterator[Example]:
        pairs = pairs_in(self._folder("train", language))
        pairs = _cleaned(pairs, self.dropped) if self.spec.clean else pairs
        pairs = self._noisy(pairs) if self.spec.noise else pairs
        examples = self._examples(pairs, self.spec.max_length - bool(language), self.dropped)
        if self.spec.units != "name-words":
            return examples
        # Common given names would otherwise take most of the training time.
        counts = Counter((tuple(source), tuple(target)) for source, target in examples)
        return (
            (list(source), list(target))
            for (source, target), count in counts.items()
            for _ in range(min(count, MAX_REPEATS_OF_A_WORD))
        )

    def training(self) -> Iterator[Example]:
        if self.languages == [""]:
            yield from self._training_examples("")
            return
        by_language = {language: list(self._training_examples(language)) for language in self.languages}
        largest = max(map(len, by_language.values()))
        for language, examples in by_language.items():
            # Languages are heard in proportion to the square root of their size.
            repeats = min(8, round((largest / max(1, len(examples))) ** 0.5))
            yield from (([language_tag(language), *source], target) for source, target in examples * repeats)

    def dev(self) -> Iterator[Example]:
        for language in self.languages:
            examples = self._examples(pairs_in(self._folder("dev", language)), MAX_DEV_TOKENS, Counter())
            if language:  # so that large languages do not choose the checkpoint alone
                examples = (([language_tag(language), *source], target) for source, target in islice(examples, 1000))
            yield from examples


def _write(part: str, examples: Iterator[Example]) -> tuple[int, int, Counter[str], Counter[str]]:
    pairs = tokens = 0
    source_counts: Counter[str] = Counter()
    target_counts: Counter[str] = Counter()
    with create_text(f"{part}.src") as sources, create_text(f"{part}.tgt") as targets:
        for source, target in examples:
            sources.write(" ".join(source) + "\n")
            targets.write(" ".join(target) + "\n")
            source_counts.update(source)
            target_counts.update(target)
            pairs, tokens = pairs + 1, tokens + max(len(source), len(target) + 2)
    return pairs, tokens, source_counts, target_counts


def prepare(job: Job) -> dict[str, Any]:
    work = _Preparation(job)
    spec = work.spec
    pairs, tokens, sources, targets = _write("train", work.training())
    dev_pairs = _write("dev", work.dev())[0]
    if not (pairs and dev_pairs):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in work.dropped.items())
        raise OrchestratorError(
            f"No {'dev' if pairs else 'training'} pair is left after filtering ({reasons or 'all are empty'}). "
            "Check the data, or raise text.max_length."
        )
    write_json(
        Path(ALPHABET),
        "".join(sorted(work.codec.characters([[token for token in sources if not token.startswith("<lang:")]]))),
    )
    if spec.units == "subwords":
        sources = targets = sources + targets
    for side, counts in (("src", sources), ("tgt", targets)):
        common = [(token, count) for token, count in counts.most_common(spec.vocabulary) if token not in SPECIAL_TOKENS]
        write_lines(f"vocab.{side}", (f"{token}\t{count}" for token, count in common))
    if spec.source_style != "raw":
        if spec.units == "words":
            known = {token for token, _ in sources.most_common(spec.vocabulary)}
        else:
            known = set(chain.from_iterable(work.codec.style_source(pair.source).split() for pair in pairs_in("train")))
        write_lines(KNOWN_WORDS, sorted(known))
    lost = sum(work.dropped.values())
    warnings = (
        [f"filtering dropped {lost:,} training pairs and kept {pairs:,}: {dict(work.dropped)}."]
        if lost > pairs / 4
        else []
    )
    return {"lines": pairs, "tokens": tokens, "dropped": work.dropped, "warnings": warnings}
