"""The vocabulary files of an OpenNMT-py model: written from counts, or taken over from another model."""

import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from orchestrator.files import stored_lines, write_json, write_lines
from orchestrator.messages import some
from orchestrator.specs.opennmt import TextSpec
from orchestrator.text.tokenizing.codec import ALPHABET, SUBWORD_MODEL, Codec
from orchestrator.toolkits.configs.opennmt import SPECIAL_TOKENS

VOCABULARY_FILES = ("vocab.src", "vocab.tgt")
NEW_TOKENS = "new-tokens.json"  # those that a fine-tuning has added; the launcher looks for it beside the others
SYNTHETIC_MARK = "<synthetic>"
FEWEST_SUBWORDS, PAIRS_FOR_A_SUBWORD = 500, 4
Counts = tuple[Counter[str], Counter[str]]  # of source tokens and of target tokens


def subwords_for(spec: TextSpec, pairs: int) -> int:
    """On little data, most subwords of a large vocabulary are seen too seldom to be learnt."""
    fitting = max(FEWEST_SUBWORDS, pairs // PAIRS_FOR_A_SUBWORD)
    return min(spec.vocabulary, fitting) if spec.fit_vocabulary else spec.vocabulary


def is_tag(token: str) -> bool:
    return token.startswith("<lang:")


def is_mark(token: str) -> bool:
    return token == SYNTHETIC_MARK or is_tag(token)


def characters(tokens: Iterable[str]) -> set[str]:
    return {character for token in tokens if not is_mark(token) for character in token}


def all_subwords(file: str = SUBWORD_MODEL) -> list[str]:
    import sentencepiece

    model = sentencepiece.SentencePieceProcessor(model_proto=Path(file).read_bytes())
    return list(map(model.id_to_piece, range(len(model))))


def append_subwords(pieces: list[str]) -> list[str]:
    """Give the BPE model the pieces that it lacks, and return those. Its own merges still come first."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    model = ModelProto.FromString(Path(SUBWORD_MODEL).read_bytes())
    known, last = {each.piece for each in model.pieces}, min(each.score for each in model.pieces)
    new = [piece for piece in dict.fromkeys(pieces) if piece not in known]
    for rank, piece in enumerate(new, 1):
        model.pieces.add(piece=piece, score=last - rank)
    Path(SUBWORD_MODEL).write_bytes(model.SerializeToString())
    return new


def write_vocabulary(spec: TextSpec, codec: Codec, counts: Counts) -> None:
    text_tokens = [token for token in counts[0] if not is_mark(token)]
    write_json(Path(ALPHABET), "".join(sorted(codec.characters([text_tokens]))))
    sides = [side.most_common(spec.vocabulary) for side in counts]
    if spec.units == "subwords":
        shared = counts[0] + counts[1]
        # Other text may need the subwords that this one did not, and so may a model that shares the vocabulary.
        shared.update(dict.fromkeys([*all_subwords(), SYNTHETIC_MARK], 0))
        sides = [shared.most_common()] * 2
    for name, side in zip(VOCABULARY_FILES, sides, strict=True):
        write_lines(name, (f"{token}\t{count}" for token, count in side if token not in SPECIAL_TOKENS))


def copy_vocabulary(folder: Path, *further: str) -> None:
    for name in (*VOCABULARY_FILES, ALPHABET, SUBWORD_MODEL, *further):
        if (folder / name).exists():
            shutil.copyfile(folder / name, name)


def known_tokens() -> list[set[str]]:
    """Of the source and of the target."""
    return [{line.rpartition("\t")[0] for line in stored_lines(name)} for name in VOCABULARY_FILES]


def coverage(counts: Counts, known: list[set[str]]) -> tuple[str, bool]:
    """A sentence on how much of the data a borrowed vocabulary cannot spell, and whether there is any such."""
    unknown = [
        Counter({token: count for token, count in side.items() if token not in tokens and not is_mark(token)})
        for side, tokens in zip(counts, known, strict=True)
    ]
    source, target = (100 * lost.total() / side.total() for lost, side in zip(unknown, counts, strict=True))
    examples = [repr(token) for token, _ in (unknown[0] + unknown[1]).most_common()]
    sentence = f"the vocabulary cannot spell {source:.2f}% of the source tokens and {target:.2f}% of the target tokens"
    return sentence + (f", such as {some(examples, 8)}." if examples else "."), bool(examples)
