"""A model's whole text processing. Training, decoding in a run and exported models all use this."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from orchestrator.text import names
from orchestrator.text.direction import Direction
from orchestrator.text.lines import clean
from orchestrator.text.normalize import normalizer
from orchestrator.text.tokenizing import tokenizers

SUBWORD_MODEL, ALPHABET = "subwords.model", "alphabet.json"
Tokens = list[str]


def language_tag(language: str) -> str:
    return f"<lang:{language}>"


class Codec:
    def __init__(
        self,
        source: tokenizers.Tokenizer,
        target: tokenizers.Tokenizer,
        direction: Direction,
        source_style: str = "raw",
        target_style: str = "raw",
        keeps_spelling: bool = True,
    ) -> None:
        self._source, self._target, self.direction = source, target, direction
        self.style_source = normalizer(direction.source, source_style, keeps_spelling)
        self.style_target = normalizer(direction.target, target_style, keeps_spelling)

    def source_tokens(self, line: str) -> Tokens:
        return self._source.split(self.style_source(line))

    def examples(self, source: str, target: str) -> list[tuple[Tokens, Tokens]]:
        """What the model learns from one pair."""
        return [(self.source_tokens(source), self._target.split(self.style_target(target)))]

    def inputs(self, line: str) -> list[Tokens]:
        """What the model is asked for one line."""
        return [self.source_tokens(line)]

    def output(self, line: str, answers: Sequence[Tokens]) -> str:
        """The model's answers to inputs(line), as text."""
        return clean(self._target.join(answers[0]))

    def spelled(self, tokens: Tokens) -> str:
        """What these target tokens say by themselves."""
        return self._target.join(tokens)

    def characters(self, inputs: Iterable[Sequence[str]]) -> set[str]:
        """The characters that these source tokens stand for."""
        return set(self._source.join(list({token for tokens in inputs for token in tokens}))) - {" "}


class NameWordCodec(Codec):
    """Names word by word, in lower case and decomposed. Output is composed again, in any script."""

    capitals = True  # whether output gets them back

    def source_tokens(self, line: str) -> Tokens:
        return self._source.split(names.decomposed(line))

    def examples(self, source: str, target: str) -> list[tuple[Tokens, Tokens]]:
        pairs = names.word_pairs(source, target)
        return [(self.source_tokens(word), self.source_tokens(spelled)) for word, spelled in pairs]

    def inputs(self, line: str) -> list[Tokens]:
        return [self.source_tokens(word) for word in names.pieces(names.plain_order(line))[::2]]

    def output(self, line: str, answers: Sequence[Tokens]) -> str:
        parts = names.pieces(names.plain_order(line))
        parts[::2] = map(self._target.join, answers)
        name = clean(names.joined(parts))
        return names.capitalized(name) if self.capitals else name


def make_codec(
    units: str,
    source_style: str,
    target_style: str,
    folder: Path,
    direction: Direction,
    capitals: bool = True,
    keeps_spelling: bool = True,
) -> Codec:
    """The codec whose subword model, if any, is in folder. Without capitals, name-words output stays in lower case."""

    def tokenizer(style: str) -> tokenizers.Tokenizer:
        if units == "subwords":
            return tokenizers.Subwords(folder / SUBWORD_MODEL)
        if units == "words":
            return tokenizers.Words() if style == "raw" else tokenizers.Spaces()
        return tokenizers.Characters()

    source, target = tokenizer(source_style), tokenizer(target_style)
    if units != "name-words":
        return Codec(source, target, direction, source_style, target_style, keeps_spelling)
    codec = NameWordCodec(source, target, direction, source_style, target_style, keeps_spelling)
    codec.capitals = capitals
    return codec
