"""Text to tokens and back. No token holds white space or means anything to OpenNMT-py."""

import re
from functools import cache
from pathlib import Path
from typing import Protocol

from orchestrator.errors import OrchestratorError
from orchestrator.text.tokenizing import conservative

UNKNOWN = "<unk>"
_SPACE = "▁"
_FEATURE_BAR = "￨"  # OpenNMT-py cuts tokens at this
_RESERVED = re.compile("[｟｠￨]")
_LONGEST_LINE_BYTES = 4192  # SentencePiece's default: it passes over longer lines


class Tokenizer(Protocol):
    def split(self, line: str) -> list[str]: ...

    def join(self, tokens: list[str]) -> str: ...


def _without_reserved(line: str) -> str:
    """Swap OpenNMT's placeholder brackets and feature bar for characters that look the same."""
    return line if line.isascii() else _RESERVED.sub(lambda match: "⦅⦆│"["｟｠￨".index(match[0])], line)


class Characters:
    """One token a character. Any text comes back exactly."""

    @staticmethod
    @cache
    def _token(character: str) -> str:
        if character == " ":
            return _SPACE
        unsafe = character in (_SPACE, _FEATURE_BAR) or not character.isprintable()
        return f"<U+{ord(character):04X}>" if unsafe else character

    def split(self, line: str) -> list[str]:
        return list(map(self._token, line))

    def join(self, tokens: list[str]) -> str:
        return "".join(
            " " if token == _SPACE else chr(int(token[3:-1], 16)) if token.startswith("<U+") else token
            for token in tokens
        )


class Spaces:
    """For ASR-like text, where nothing is left to split off."""

    def split(self, line: str) -> list[str]:
        return line.split()

    def join(self, tokens: list[str]) -> str:
        return " ".join(tokens)


class Words:
    """OpenNMT's conservative mode, with joiner marks so that output can be detokenized."""

    def split(self, line: str) -> list[str]:
        return conservative.tokenize(_without_reserved(line))

    def join(self, tokens: list[str]) -> str:
        return conservative.detokenize(tokens)


def conservative_tokens(line: str) -> str:
    """The text that the thesis' BLEU sees. A model's <unk> stays one token."""
    parts = (conservative.tokenize(part) for part in _without_reserved(line).split(UNKNOWN))
    return f" {UNKNOWN} ".join(" ".join(tokens) for tokens in parts).replace(conservative.JOINER, "").strip()


class Subwords:
    def __init__(self, model: Path) -> None:
        import sentencepiece

        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=model.read_bytes())

    def split(self, line: str) -> list[str]:
        return self._pieces.encode(_without_reserved(line), out_type=str)

    def join(self, tokens: list[str]) -> str:
        return "".join(tokens).replace(_SPACE, " ").strip()

    def pieces(self) -> list[str]:
        """All but SentencePiece's three special ones."""
        return self._pieces.id_to_piece(list(range(3, len(self._pieces))))

    @staticmethod
    def learn(lines: list[str], size: int, model: Path) -> None:
        """Write a BPE model of about this many pieces, with at least one for each character."""
        import sentencepiece

        if not any(map(str.strip, lines)):
            raise OrchestratorError("The training text is empty, so no subwords can be learned from it.")
        if all(len(line.encode()) > _LONGEST_LINE_BYTES for line in lines if line.strip()):
            raise OrchestratorError(
                f"The lines are too long to learn subwords from: each has more than {_LONGEST_LINE_BYTES:,} bytes, "
                "which is the limit. Split the corpus into one sentence a line."
            )
        with model.open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=map(_without_reserved, lines),
                model_writer=file,
                model_type="bpe",
                vocab_size=max(size, len(set().union(*lines)) + 10),
                hard_vocab_limit=False,
                character_coverage=1.0,
                normalization_rule_name="identity",
                max_sentence_length=_LONGEST_LINE_BYTES,
                minloglevel=2,
            )
