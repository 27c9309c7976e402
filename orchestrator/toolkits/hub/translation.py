"""Marian, T5, MADLAD, M2M-100 and NLLB models, behind the same interface as our own."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_json, read_mapping
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language_name
from orchestrator.text.tokenizing.codec import Codec, Tokens
from orchestrator.text.tokenizing.tokenizers import UNKNOWN, Subwords, Tokenizer
from orchestrator.toolkits.decoding.decoders import Candidate, CTranslate2Decoder, Search
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Piece
from orchestrator.toolkits.hub.languages import language_tokens, missing_token, token_for
from orchestrator.toolkits.hub.schedule import HubFinetune

MAX_INPUT = 200
END = "</s>"
_PATIENCE = 2  # with 1, a few poor short candidates can end the search while the best is still growing


class _JsonPieces:
    def __init__(self, file: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(file))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # a </s> in the text is text

    def split(self, line: str) -> Tokens:
        encoded = self._tokenizer.encode(line, add_special_tokens=False)
        # The text behind an unknown piece, so that the warning can name its characters.
        spans = zip(encoded.tokens, encoded.offsets, strict=True)
        return [line[start:end] if token == UNKNOWN else token for token, (start, end) in spans]

    def join(self, tokens: Tokens) -> str:
        return "".join(tokens).replace("▁", " ").strip()


class Framing(NamedTuple):
    """The tokens that tell a model the direction."""

    source: Piece = ()  # before each input
    target: Piece = ()  # each output is made to start with these


@dataclass(frozen=True)
class HubText:
    """The text processing of a converted model, for translating and for fine-tuning alike.

    A fine-tuned model takes the token of its `stand_in` language, or else the unknown token, for a language that it
    has no token for. `prefix` replaces the words that tell T5 its task.
    """

    folder: Path
    finetune: HubFinetune | None = None
    prefix: str | None = None

    @cached_property
    def family(self) -> str:
        return str(read_json(self.folder / "family.json"))

    @cached_property
    def vocabulary(self) -> list[str]:
        shared = read_json(self.folder / "shared_vocabulary.json")
        return list(shared or read_json(self.folder / "source_vocabulary.json"))

    @cached_property
    def target_vocabulary(self) -> list[str]:
        return list(read_json(self.folder / "target_vocabulary.json") or self.vocabulary)

    def room(self, wanted: int, start: Piece) -> int:
        """How many tokens fit between a start and the end token. Only T5 has no last position."""
        positions = read_mapping(self.folder / "tokenizer_config.json").get("model_max_length")
        return min(wanted, int(positions) - len(start) - 1) if positions and self.family != "t5" else wanted

    @cached_property
    def _pieces(self) -> tuple[Tokenizer, Tokenizer]:
        if self.family == "marian":
            return Subwords(self.folder / "source.spm"), Subwords(self.folder / "target.spm")
        described = self.folder / "tokenizer.json"  # M2M-100 has none
        pieces = _JsonPieces(described) if described.exists() else Subwords(self.folder / "sentencepiece.bpe.model")
        return pieces, pieces

    def codec(self, direction: Direction) -> Codec:
        return Codec(*self._pieces, direction=direction)

    def _token(self, language: str, tokens: list[str]) -> str:
        if token := token_for(language, tokens):
            return token
        if not self.finetune:
            raise OrchestratorError(f"The model {missing_token(language, tokens)}")
        if (stand_in := self.finetune.stand_in) and not (token := token_for(stand_in, tokens)):
            raise OrchestratorError(f"finetune.stand_in: the model {missing_token(stand_in, tokens)}")
        return token or UNKNOWN

    def framing(self, direction: Direction) -> Framing:
        tokens, split = language_tokens(self.vocabulary), self._pieces[0].split
        if self.family == "t5" and self.prefix is None and any(each.startswith("<2") for each in tokens):  # MADLAD
            token = self._token(direction.target, tokens)
            return Framing(tuple(split(token)) if token in split(token) else (token,))  # it may get a ▁ before it
        if self.family == "t5":
            task = f"translate {language_name(direction.source)} to {language_name(direction.target)}:"
            return Framing(tuple(split((task if self.prefix is None else self.prefix).strip())))
        if self.family == "marian":
            return Framing((self._token(direction.target, tokens),) if tokens else ())
        return Framing((self._token(direction.source, tokens),), (self._token(direction.target, tokens),))


@dataclass(frozen=True)
class _StartingWith:
    """A decoder whose every output starts with the target language's token."""

    decoder: CTranslate2Decoder
    start: Piece

    def search(self, inputs: list[Tokens], search: Search) -> list[list[Candidate]]:
        return self.decoder.search(inputs, search, self.start)


def hub_translator(text: HubText, decoder: CTranslate2Decoder, direction: Direction, search: Search) -> LineTranslator:
    framing = text.framing(direction)
    return LineTranslator(
        text.codec(direction),
        _StartingWith(decoder, framing.target),
        replace(search, max_length=text.room(search.max_length, framing.target), patience=_PATIENCE),
        text.room(MAX_INPUT, framing.source),
        before=framing.source,
        after=(END,),
        alphabet=frozenset("".join(text.vocabulary)),
        vocabulary=frozenset(text.vocabulary),
    )
