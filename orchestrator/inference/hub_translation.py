"""Marian and T5 models, behind the same interface as our own."""

from pathlib import Path

from orchestrator.files import read_json
from orchestrator.text.codec import Codec, Tokens
from orchestrator.text.tokenizers import Subwords, Tokenizer
from orchestrator.toolkits.decoders import CTranslate2Decoder
from orchestrator.toolkits.line_translator import LineTranslator

BEAM_SIZE, MAX_INPUT, MAX_OUTPUT = 4, 200, 400
_T5_TASK = "translate English to German:"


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


class _Framed(CTranslate2Decoder):
    """Puts what the model expects before and after each input."""

    before: Tokens

    def decode(self, inputs: list[Tokens], n_best: int, length_penalty: float) -> list[list[Tokens]]:
        return super().decode([[*self.before, *tokens, "</s>"] for tokens in inputs], n_best, length_penalty)


def hub_translator(folder: Path, family: str, threads: int, split_sentences: bool) -> LineTranslator:
    pieces: Tokenizer = _T5Pieces(folder / "tokenizer.json") if family == "t5" else Subwords(folder / "source.spm")
    decoder = _Framed(folder, BEAM_SIZE, MAX_OUTPUT, threads, "int8")
    decoder.before = pieces.split(_T5_TASK) if family == "t5" else []
    vocabulary = read_json(folder / "shared_vocabulary.json") or read_json(folder / "source_vocabulary.json")
    return LineTranslator(
        Codec(pieces, pieces), decoder, MAX_INPUT, MAX_OUTPUT, 1.0, split_sentences, frozenset("".join(vocabulary))
    )
