"""Lines in, lines out, one for each: a text codec around a decoder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from orchestrator.messages import some
from orchestrator.text.codec import Codec, Tokens, language_tag
from orchestrator.text.sentences import split_sentences
from orchestrator.toolkits.decoders import Decoder


@dataclass
class Oddities:
    """What the user should hear about, by line number or by character."""

    long_inputs: list[int] = field(default_factory=list)
    cut_outputs: list[int] = field(default_factory=list)
    unseen: set[str] = field(default_factory=set)

    def warnings(self) -> list[str]:
        def lines(numbers: list[int]) -> str:
            return some([str(number) for number in dict.fromkeys(numbers)])

        found = {
            "characters that the model never saw: {}": some([repr(each) for each in sorted(self.unseen)], 20),
            "too long for the model, so translated in parts: line {}": lines(self.long_inputs),
            "the output reached the model's length limit and may be cut short: line {}": lines(self.cut_outputs),
        }
        return [message.format(detail) for message, detail in found.items() if detail]


@dataclass(frozen=True)
class LineTranslator:
    codec: Codec
    decoder: Decoder
    max_input: int  # tokens; longer input goes in parts
    max_output: int
    length_penalty: float
    by_sentence: bool
    alphabet: frozenset[str] | None = None

    def _parts(self, tokens: Tokens) -> list[tuple[str, ...]]:
        count = -(-len(tokens) // self.max_input)
        return [tuple(tokens[len(tokens) * n // count : len(tokens) * (n + 1) // count]) for n in range(count)]

    def translate(
        self,
        lines: Sequence[tuple[int, str]],
        oddities: Oddities,
        n_best: int = 1,
        language: str | None = None,
    ) -> list[list[str]]:
        """Each numbered line's candidates, best first."""
        if not self.by_sentence:
            return self._translate_whole(lines, oddities, n_best, language)
        paragraphs = [[(number, sentence) for sentence in split_sentences(line)] for number, line in lines]
        translated = iter(self._translate_whole(list(chain.from_iterable(paragraphs)), oddities, 1, language))
        return [[" ".join(filter(None, (next(translated)[0] for _ in sentences)))] for sentences in paragraphs]

    def _translate_whole(
        self, lines: Sequence[tuple[int, str]], oddities: Oddities, n_best: int, language: str | None
    ) -> list[list[str]]:
        asked = [[self._parts(tokens) for tokens in self.codec.inputs(line)] for _, line in lines]
        distinct = list(dict.fromkeys(part for inputs in asked for parts in inputs for part in parts))
        tag = [language_tag(language)] if language else []
        inputs = [[*tag, *part] for part in distinct]
        decoded = self.decoder.decode(inputs, n_best, self.length_penalty) if inputs else []
        answers = dict(zip(distinct, decoded, strict=True))
        if self.alphabet is not None:
            oddities.unseen |= self.codec.characters(distinct) - self.alphabet

        def answer(parts: list[tuple[str, ...]], rank: int) -> Tokens:
            return [token for part in parts for token in answers[part][min(rank, len(answers[part]) - 1)]]

        results = []
        for (number, line), line_inputs in zip(lines, asked, strict=True):
            if any(len(parts) > 1 for parts in line_inputs):
                oddities.long_inputs.append(number)
            if any(len(answers[part][0]) >= self.max_output for parts in line_inputs for part in parts):
                oddities.cut_outputs.append(number)
            ranks = range(n_best if any(line_inputs) else 1)
            results.append([self.codec.output(line, [answer(parts, rank) for parts in line_inputs]) for rank in ranks])
        return results
