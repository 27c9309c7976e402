"""The step that makes OpenNMT-py's training files and vocabularies, in bounded memory."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice, takewhile
from pathlib import Path
from typing import Any, TypedDict

from orchestrator.corpora.corpus import Pair, pairs_in
from orchestrator.engine.step import Step, revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import create_text, write_lines
from orchestrator.filtering.step import filter_step
from orchestrator.specs.opennmt import TextSpec
from orchestrator.systems.kind import TrainingData
from orchestrator.systems.opennmt import vocabulary
from orchestrator.systems.opennmt.copies import Copies
from orchestrator.systems.opennmt.text_facts import TextFacts
from orchestrator.systems.parts import (
    StoredPart,
    dev_parts,
    part_context,
    part_inputs,
    part_settings,
    training_parts,
    weighted,
)
from orchestrator.text.languages import mostly_unspaced
from orchestrator.text.misspelling import Misspelling
from orchestrator.text.noise import Mishearing
from orchestrator.text.normalize import SPELLING_IS_KEPT, normalizer, style_warning
from orchestrator.text.tokenizing.codec import SUBWORD_MODEL, Codec, Tokens, language_tag, make_codec
from orchestrator.text.tokenizing.subword_dropout import SubwordDropout
from orchestrator.text.tokenizing.tokenizers import Subwords
from orchestrator.text.written import is_bare

KNOWN_WORDS = "known-words.txt"
MAX_DEV_TOKENS = 500
SUBWORD_SAMPLE = 300_000  # pairs
MAX_COPIES, SAMPLED_PAIRS = 20, 300_000  # little data that varies at random is written several times
MAX_REPEATS_OF_A_WORD = 3
PAIRS_FOR_TRANSLATIONS = 10_000  # in which placeholders find the words that translate each other
BORROWED = "vocabulary"  # the input whose vocabulary is taken over
Example = tuple[Tokens, Tokens]


class Tokenized(TypedDict):
    lines: int
    tokens: int  # of each pair's longer side
    vocabulary: int  # of the larger side
    dropped: dict[str, int]
    notes: list[str]
    warnings: list[str]


def text_libraries(spec: TextSpec) -> tuple[str, ...]:
    """The packages that decide what tokens a text becomes."""
    styles = {spec.source_style, spec.target_style}
    used = {"sentencepiece": spec.units == "subwords", "nltk": styles != {"raw"}, "num2words": "spoken" in styles}
    return tuple(library for library, is_used in used.items() if is_used)


def data_step(kind: str, label: str, action: Any, spec: TextSpec, data: TrainingData, more: dict[str, Step]) -> Step:
    """A step that reads the training data as tokens. `more` are its further inputs."""
    if spec.clean:
        data = replace(data, train=[replace(part, corpus=filter_step(part.corpus)) for part in data.train])
    corpora = part_inputs(data)
    size = sum(corpus.disk_bytes for corpus in corpora.values())
    return Step(
        kind,
        label,
        "prepare",
        action,
        {"text": spec.settings("vocabulary_from"), **part_settings(data)},
        corpora | more,
        part_context(data),
        libraries=text_libraries(spec) + (("anyascii",) if spec.misspells else ()),
        disk_bytes=1.2 * size,
        cost=size,
    )


def tokenize_step(label: str, spec: TextSpec, data: TrainingData, borrowed: Step | None) -> Step:
    """With `borrowed`, the subwords and token ids are those of that step."""
    return data_step("tokenize", label, prepare, spec, data, {BORROWED: borrowed} if borrowed else {})


def codec_for(spec: TextSpec, part: StoredPart) -> Codec:
    return make_codec(spec.units, spec.source_style, spec.target_style, Path(), part.route.direction)


def sampled_pairs(parts: list[StoredPart]) -> Iterator[tuple[StoredPart, Pair]]:
    for part in parts:
        stride = 1 + part.lines * len(parts) // SUBWORD_SAMPLE
        yield from ((part, pair) for pair in islice(pairs_in(part.folder), 0, None, stride))


def _marks(part: StoredPart) -> Tokens:
    marks = [language_tag(part.route.tag)] if part.route.tag else []
    return [*marks, vocabulary.SYNTHETIC_MARK] if part.marked else marks


class _Preparation:
    def __init__(self, job: Job) -> None:
        self.spec, self.dropped = TextSpec.model_validate(job.settings["text"]), Counter[str]()
        self.parts, self._dev_parts = training_parts(job), dev_parts(job)
        self.real_parts = [part for part in self.parts if not part.synthetic] or self.parts
        self._alphabets: list[set[str]] = []  # of the two sides of a borrowed vocabulary
        if BORROWED in job.inputs:
            vocabulary.copy_vocabulary(Path(BORROWED), vocabulary.NEW_TOKENS)
            self._alphabets = [{" ", *vocabulary.characters(side)} for side in vocabulary.known_tokens()]
        elif self.spec.units == "subwords":
            self._learn_subwords()

    def _with_copies(self, part: StoredPart, pairs: Iterator[Pair]) -> Iterator[Pair]:
        """A copy that a borrowed vocabulary cannot spell would only teach the unknown token."""
        copies = Copies(self.spec, part.route.direction, islice(pairs_in(part.folder), PAIRS_FOR_TRANSLATIONS))
        for pair in pairs:
            yield pair
            for copy in copies.of(pair):
                if all(map(set.issuperset, self._alphabets, copy[:2])):
                    yield copy
                else:
                    self.dropped["copy with letters that the vocabulary lacks"] += 1

    def _learn_subwords(self) -> None:
        lines, pairs_by_route = [], Counter[Any]()
        for part in self.real_parts:
            pairs_by_route[part.route] += part.lines
        styles = {
            route: (normalizer(route.source, self.spec.source_style), normalizer(route.target, self.spec.target_style))
            for route in pairs_by_route
        }
        for part, sampled in groupby(sampled_pairs(self.real_parts), key=lambda each: each[0]):
            for pair in self._with_copies(part, (pair for _, pair in sampled)):
                lines += [style(line) for style, line in zip(styles[part.route], pair[:2], strict=True)]
        size = vocabulary.subwords_for(self.spec, max(pairs_by_route.values()))
        Subwords.learn(list(filter(None, lines)), size, Path(SUBWORD_MODEL))

    def _noisy(self, part: StoredPart, codec: Codec, pairs: Iterator[Pair]) -> Iterator[Pair]:
        """Every pair as it is, and a misheard copy of those that the noise touches."""
        words = (word for _, pair in sampled_pairs([part]) for word in codec.style_source(pair.source).split())
        mishear = Mishearing(words, self.spec.noise, random.Random(1))
        for pair in pairs:
            yield pair
            spoken = codec.style_source(pair.source)
            if (misheard := mishear(spoken)) != spoken:
                yield Pair(misheard, pair.target)

    def _examples(
        self, part: StoredPart, pairs: Iterator[Pair], limit: int, dropped: Counter[str]
    ) -> Iterator[Example]:
        codec, marks = codec_for(self.spec, part), _marks(part)
        for pair in pairs:
            for source, target in codec.examples(pair.source, pair.target):
                if not (source and target):
                    dropped["empty side"] += 1
                elif len(source) > limit or len(target) > limit:
                    dropped[f"over {self.spec.max_length} tokens"] += 1
                else:
                    yield marks + source, target

    def _training_examples(self, part: StoredPart) -> Iterator[Example]:
        pairs = self._with_copies(part, pairs_in(part.folder))
        if self.spec.noise:
            pairs = self._noisy(part, codec_for(self.spec, part), pairs)
        examples = self._examples(part, pairs, self.spec.max_length - len(_marks(part)), self.dropped)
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
        for part in self.parts:
            yield from weighted(self._training_examples(part), part.weight)

    def copies(self) -> int:
        """How often the training text is written. Each copy is misspelled and split differently."""
        pairs = sum(part.lines * part.weight for part in self.parts)
        varies = self.spec.subword_dropout or self.spec.misspells
        return max(1, min(MAX_COPIES, int(SAMPLED_PAIRS / max(1, pairs)))) if varies else 1

    def _misspeller(self) -> Callable[[Tokens], Tokens]:
        if not self.spec.misspells:
            return list
        subwords, marks = Subwords(Path(SUBWORD_MODEL)), {mark for part in self.parts for mark in _marks(part)}
        styles = {part: codec_for(self.spec, part).style_source for part in self.real_parts}
        lines = (styles[part](pair.source) for part in styles for pair in islice(pairs_in(part.folder), 2000))
        misspell = Misspelling(lines, self.spec.misspelling, random.Random(1))

        def misspelled(source: Tokens) -> Tokens:
            start = list(takewhile(marks.__contains__, source))
            return start + subwords.split(misspell(subwords.join(source[len(start) :])))

        return misspelled

    def sampled(self) -> Iterator[Example]:
        """All copies of the training examples."""
        if not (self.spec.subword_dropout or self.spec.misspells):
            yield from self.training()
            return
        split = SubwordDropout(vocabulary.all_subwords(), self.spec.subword_dropout, random.Random(1))
        copies, misspelled = self.copies(), self._misspeller()
        for example in self.training():
            for _ in range(copies):
                source, target = split(misspelled(example[0])), split(example[1])
                yield (source, target) if max(len(source), len(target)) <= self.spec.max_length else example

    def dev(self) -> Iterator[Example]:
        for part in self._dev_parts:
            examples = self._examples(part, pairs_in(part.folder), MAX_DEV_TOKENS, Counter())
            # A bound for each direction, so that large languages do not choose the checkpoint alone.
            yield from islice(examples, 1000 if part.route.tag or len(self._dev_parts) > 1 else None)

    def facts(self) -> TextFacts:
        samples: dict[str, list[Pair]] = {}
        for part in self.real_parts:
            samples.setdefault(part.route.tag or "", []).extend(islice(pairs_in(part.folder), 2000))
        sources = [pair.source for pairs in samples.values() for pair in pairs]
        return TextFacts(
            keeps_spelling=True,
            bare_sources=2 * sum(map(is_bare, sources)) > len(sources),
            lower_case=tuple(
                tag for tag, pairs in samples.items() if 2 * sum(pair.target.islower() for pair in pairs) > len(pairs)
            ),
        )

    def known_words(self, known_tokens: set[str]) -> set[str]:
        if self.spec.units == "words":
            return known_tokens
        words: set[str] = set()
        for part in self.parts:
            style = codec_for(self.spec, part).style_source
            words.update(chain.from_iterable(style(pair.source).split() for pair in pairs_in(part.folder)))
        return words

    def is_unspaced_for_words(self) -> bool:
        pairs = list(islice(pairs_in(self.real_parts[0].folder), 200))
        return self.spec.units == "words" and any(mostly_unspaced([pair[side] for pair in pairs]) for side in (0, 1))

    def style_warnings(self, counts: vocabulary.Counts) -> list[str]:
        styles = self.spec.source_style, self.spec.target_style
        sides = (side for part in self.parts for side in zip(part.route[:2], styles, counts, strict=True))
        return list(dict.fromkeys(filter(None, (style_warning(*side) for side in sides))))


def _write(name: str, examples: Iterable[Example]) -> tuple[int, int, vocabulary.Counts]:
    """Returns the number of pairs, the tokens of their longer sides, and each token's count."""
    pairs = tokens = 0
    counts: vocabulary.Counts = Counter(), Counter()
    with create_text(f"{name}.src") as sources, create_text(f"{name}.tgt") as targets:
        for source, target in examples:
            sources.write(" ".join(source) + "\n")
            targets.write(" ".join(target) + "\n")
            counts[0].update(source)
            counts[1].update(target)
            pairs, tokens = pairs + 1, tokens + max(len(source), len(target) + 2)
    return pairs, tokens, counts


@revised(
    "A subword vocabulary keeps every subword, and follows the size of the data unless it is set. "
    "The spoken style keeps the value of amounts, ranges, fractions, units and times.",
    "text.clean repairs the text, and also drops junk and misaligned, truncated, swapped and foreign pairs.",
    "The smaller languages of a multilingual model are repeated as its temperature says, without rounding.",
    SPELLING_IS_KEPT,
)
def prepare(job: Job) -> Tokenized:
    work = _Preparation(job)
    pairs, tokens, counts = _write("train", work.sampled())
    pairs, tokens = pairs // work.copies(), tokens // work.copies()
    if not (pairs and _write("dev", work.dev())[0]):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in work.dropped.items())
        raise OrchestratorError(
            f"No {'dev' if pairs else 'training'} pair is left after filtering ({reasons or 'all are empty'}). "
            "Check the data, or raise text.max_length."
        )
    if BORROWED not in job.inputs:
        vocabulary.write_vocabulary(work.spec, codec_for(work.spec, work.parts[0]), counts)
    known, notes, warnings = vocabulary.known_tokens(), list[str](), work.style_warnings(counts)
    if BORROWED in job.inputs:
        sentence, has_gaps = vocabulary.coverage(counts, known)
        (warnings if has_gaps else notes).append(sentence)
    if work.is_unspaced_for_words():
        warnings.append("the text has no spaces between words, so each clause is one token. Set text.units=subwords.")
    work.facts().write()
    if work.spec.source_style != "raw":
        write_lines(KNOWN_WORDS, sorted(work.known_words(known[0])))
    if work.dropped.total() > pairs / 4:
        warnings.append(
            f"filtering dropped {work.dropped.total():,} training pairs and kept {pairs:,}: {dict(work.dropped)}."
        )
    if (synthetic := [part for part in work.parts if part.synthetic]) and not any(part.lines for part in synthetic):
        warnings.append("no synthetic pair is left after filtering, so it trains on the rest of its data.")
    return Tokenized(
        lines=pairs,
        tokens=tokens,
        vocabulary=max(map(len, known)),
        dropped=work.dropped,
        notes=notes,
        warnings=warnings,
    )
