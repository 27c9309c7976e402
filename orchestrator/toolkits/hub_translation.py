"""Marian and T5 models, behind the same interface as our own."""

from pathlib import Path

from orchestrator.files import read_json
from orchestrator.text.codec import Codec, Tokens
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language_name
from orchestrator.text.tokenizers import Subwords, Tokenizer
from orchestrator.toolkits.decoders import CTranslate2Decoder, Search
from orchestrator.toolkits.line_translator import LineTranslator

MAX_INPUT = 200


class _T5Pieces:
    def __init__(self, file: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(file))
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a </s> in the text is text

    def split(self, line: str) -> Tokens:
        encoded = self._tokenizer.encode(line, add_special_tokens=False)
        # The text behind an unknown piece, so that the warning can name its characters.
        spans = zip(encoded.tokens, encoded.offsets, strict=True)
        return [line[start:end] if token == "<unk>" else token for token, (start, end) in spans]

    def join(self, tokens: Tokens) -> str:
        return "".join(tokens).replace("▁", " ").strip()


def hub_translator(folder: Path, family: str, direction: Direction, search: Search, threads: int) -> LineTranslator:
    pieces: Tokenizer = _T5Pieces(folder / "tokenizer.json") if family == "t5" else Subwords(folder / "source.spm")
    task = f"translate {language_name(direction.source)} to {language_name(direction.target)}:"
    vocabulary = read_json(folder / "shared_vocabulary.json") or read_json(folder / "source_vocabulary.json")
    return LineTranslator(
        Codec(pieces, pieces, direction=direction),
        CTranslate2Decoder(folder, threads=threads, compute_type="int8"),
        search,
        MAX_INPUT,
        before=tuple(pieces.split(task)) if family == "t5" else (),
        after=("</s>",),
        alphabet=frozenset("".join(vocabulary)),
    )
