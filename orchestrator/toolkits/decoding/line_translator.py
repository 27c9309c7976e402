"""Lines in, lines out, one for each: a text codec around a decoder."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from orchestrator.messages import some
from orchestrator.scoring.output_checks import loops
from orchestrator.text.sentences import join_sentences, split_sentences
from orchestrator.text.tokenizing.codec import Codec, Tokens
from orchestrator.text.tokenizing.tokenizers import UNKNOWN
from orchestrator.toolkits.decoding.consensus import ConsensusDecoder
from orchestrator.toolkits.decoding.decoders import SPECIAL_TOKEN, Candidate, Decoder, Search

UNSPELLED = "\N{REPLACEMENT CHARACTER}"
_RUN_THAT_MAY_NOT_REPEAT = 3  # tokens, when a looping line is tried again
Piece = tuple[str, ...]  # what the decoder is given at once
Numbered = Sequence[tuple[int, str]]  # lines, each with the number that warnings give it


class Translation(NamedTuple):
    text: str
    score: float  # the log probability
    confidence: float  # from 0 to 1. A LineTranslator gives the mean probability of a token


@dataclass
class Oddities:
    """What the user should hear about, by line number or by character."""

    long_inputs: list[int] = field(default_factory=list)
    cut_outputs: list[int] = field(default_factory=list)
    short_outputs: list[int] = field(default_factory=list)
    unspelled: list[int] = field(default_factory=list)
    unknown_words: list[int] = field(default_factory=list)
    wrong_script: list[int] = field(default_factory=list)
    unseen: set[str] = field(default_factory=set)
    faults: dict[int, str] = field(default_factory=dict)  # those that the decoder names

    def _by_line(self) -> dict[str, list[int]]:
        return {
            "too long for the model, so translated in parts": self.long_inputs,
            "the output reached the model's length limit and may be cut short": self.cut_outputs,
            "the output is far shorter than the input, and may lack part of it": self.short_outputs,
            f"the model has no letter for part of its output, which is marked {UNSPELLED}": self.unspelled,
            f"the model has no word for part of its output, which is marked {UNKNOWN}": self.unknown_words,
            "not in the script that the model reads, so left as it is": self.wrong_script,
        }

    def note(self, number: int) -> str:
        return "; ".join(what for what, numbers in self._by_line().items() if number in numbers)

    def warnings(self) -> list[str]:
        by_line = self._by_line()
        unseen = some([repr(each) for each in sorted(self.unseen)], 20)
        return [f"characters that the model never saw: {unseen}"] * bool(unseen) + [
            f"{what}: line {some(list(map(str, sorted(set(numbers)))))}" for what, numbers in by_line.items() if numbers
        ]


def _best_choices(options: Sequence[Sequence[Candidate | Translation]], count: int) -> list[tuple[list[int], float]]:
    """The likeliest ways to take one option from each list, with their scores. The first takes each list's first."""
    if len(options) == 1:
        return [([rank], option.score) for rank, option in enumerate(options[0][:count])]
    choices: list[tuple[list[int], float]] = [([], 0.0)]
    for each in options:
        first, *others = [
            ([*ranks, rank], score + option.score)
            for ranks, score in choices
            for rank, option in enumerate(each[:count])
        ]
        choices = [first, *sorted(others, key=lambda choice: -choice[1])][:count]
    return choices


def combined(parts: Sequence[Sequence[Translation]], join: Callable[[list[str]], str], count: int) -> list[Translation]:
    """The best translations of a text, from those of its parts. A part's confidence counts by its length."""

    def whole(ranks: list[int], score: float) -> Translation:
        chosen = [part[rank] for part, rank in zip(parts, ranks, strict=True)]
        size = sum(len(each.text) + 1 for each in chosen)
        confidence = sum((len(each.text) + 1) * each.confidence for each in chosen) / size if size else 1.0
        return Translation(join([each.text for each in chosen]), score, confidence)

    return [whole(*choice) for choice in _best_choices(parts, count)]


@dataclass(frozen=True)
class LineTranslator:
    codec: Codec
    decoder: Decoder
    search: Search
    max_input: int  # tokens; longer input goes in parts
    by_sentence: bool = False
    before: Piece = ()  # tokens around each input, such as a language's tag
    after: Piece = ()
    alphabet: frozenset[str] | None = None  # the characters that it can read
    vocabulary: frozenset[str] | None = None  # the tokens that it can read
    spells: bool = True  # False for a model of whole words, whose unknown token stands for a word
    retry_loops: bool = False
    reads_written_text: bool = True  # with capitals and punctuation, as against a recognizer's bare words

    def by_consensus(self, samples: int) -> "LineTranslator":
        """With 0 samples, it keeps its beam search."""
        decoder = ConsensusDecoder(self.decoder, samples, self.codec.spelled)
        return replace(self, decoder=decoder) if samples else self

    def can_read(self, text: str) -> bool:
        tokens = self.codec.source_tokens(text)
        if self.vocabulary is not None:
            return self.vocabulary.issuperset(tokens)
        return self.alphabet is None or self.codec.characters([tokens]) <= self.alphabet

    def translate(self, lines: Numbered, oddities: Oddities, n_best: int = 1) -> list[list[Translation]]:
        """Each line's candidates, best first."""
        if not self.by_sentence:
            return self._translate_whole(lines, oddities, n_best)
        source, target = self.codec.direction
        paragraphs = [[(number, sentence) for sentence in split_sentences(line, source)] for number, line in lines]
        translated = iter(self._translate_whole([each for both in paragraphs for each in both], oddities, n_best))
        join = partial(join_sentences, lang=target)
        return [combined([next(translated) for _ in paragraph], join, n_best) for paragraph in paragraphs]

    def _pieces(self, tokens: Tokens) -> list[Piece]:
        count = -(-len(tokens) // self.max_input)
        return [tuple(tokens[len(tokens) * n // count : len(tokens) * (n + 1) // count]) for n in range(count)]

    def _decoded(self, pieces: list[Piece], search: Search) -> dict[Piece, list[Candidate]]:
        inputs = [[*self.before, *piece, *self.after] for piece in pieces]
        return dict(zip(pieces, self.decoder.search(inputs, search) if inputs else [], strict=True))

    def _answers(self, pieces: list[Piece], n_best: int) -> dict[Piece, list[Candidate]]:
        search = replace(self.search, n_best=n_best)
        answers = self._decoded(pieces, search)
        if self.retry_loops:
            language = self.codec.direction.target
            looping = [piece for piece in pieces if loops(self.codec.output("", [answers[piece][0].tokens]), language)]
            answers |= self._decoded(looping, replace(search, no_repeat_ngram=_RUN_THAT_MAY_NOT_REPEAT))
        return answers

    def _written(self, tokens: Tokens) -> Tokens:
        kept = (token for token in tokens if token == UNKNOWN or not SPECIAL_TOKEN.fullmatch(token))
        return [UNSPELLED if token == UNKNOWN and self.spells else token for token in kept]

    def _translate_whole(self, lines: Numbered, oddities: Oddities, n_best: int) -> list[list[Translation]]:
        asked = [[self._pieces(tokens) for tokens in self.codec.inputs(line)] for _, line in lines]
        distinct = list(dict.fromkeys(piece for inputs in asked for pieces in inputs for piece in pieces))
        answers = self._answers(distinct, n_best)
        if self.alphabet is not None:
            oddities.unseen |= self.codec.characters(distinct) - self.alphabet

        def translation(line: str, inputs: list[list[Piece]], ranks: list[int], score: float) -> Translation:
            rank = iter(ranks)
            outputs = [[token for piece in pieces for token in answers[piece][next(rank)].tokens] for pieces in inputs]
            steps = sum(map(len, outputs)) + len(ranks)  # each piece's end counts too
            text = self.codec.output(line, list(map(self._written, outputs)))
            return Translation(text, score, math.exp(min(0, score) / max(1, steps)))

        results = []
        for (number, line), inputs in zip(lines, asked, strict=True):
            options = [answers[piece] for pieces in inputs for piece in pieces]
            if any(len(pieces) > 1 for pieces in inputs):
                oddities.long_inputs.append(number)
            if any(len(best.tokens) >= self.search.max_length for best, *_ in options):
                oddities.cut_outputs.append(number)
            if any(UNKNOWN in best.tokens for best, *_ in options):
                (oddities.unspelled if self.spells else oddities.unknown_words).append(number)
            if faults := [best.fault for best, *_ in options if best.fault]:
                oddities.faults[number] = faults[0]
            results.append([translation(line, inputs, *choice) for choice in _best_choices(options, n_best)])
        return results
