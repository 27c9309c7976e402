"""The step that gives a fine-tuning its vocabulary: the parent's, followed by what a new language needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.files import read_json, stored_lines, write_json, write_lines
from orchestrator.specs.opennmt import TextSpec
from orchestrator.systems.kind import Model, TrainingData
from orchestrator.systems.opennmt import vocabulary
from orchestrator.systems.opennmt.tokenizing import codec_for, data_step, sampled_pairs
from orchestrator.systems.parts import StoredPart, training_parts
from orchestrator.text.languages import same_language
from orchestrator.text.tokenizing.codec import ALPHABET, SUBWORD_MODEL, Tokens, language_tag
from orchestrator.text.tokenizing.tokenizers import Subwords

_PARENT, _OWN_SUBWORDS = "parent", "new-subwords.model"
_ODD_CHARACTERS = 0.01  # a known language with no more than this share of new ones keeps the vocabulary as it is
_Side = tuple[int, str]  # 0 for the source or 1 for the target, and its language
_Counts = dict[_Side, Counter[str]]


class Extended(TypedDict):
    new_tokens: int
    notes: list[str]


def vocabulary_step(label: str, spec: TextSpec, data: TrainingData, parent: Model) -> Step:
    assert parent.vocabulary
    languages = [sorted({route.direction[side] for route in parent.routes}) for side in (0, 1)]
    step = data_step("vocabulary", label, extend, spec, data, {_PARENT: parent.vocabulary})
    return replace(step, settings=step.settings | {"languages": languages}, disk_bytes=0, refines=_PARENT)


def first_vocabulary(step: Step) -> Step:
    """The one that all fine-tunings on the way to this one have started from."""
    return first_vocabulary(step.inputs[_PARENT]) if step.action is extend else step


def _sides(spec: TextSpec, parts: list[StoredPart]) -> Iterator[tuple[_Side, Tokens]]:
    codecs = {part: codec_for(spec, part) for part in parts}
    for part, pair in sampled_pairs(parts):
        for example in codecs[part].examples(pair.source, pair.target):
            yield from zip(enumerate(part.route.direction), example, strict=True)


def _new_sides(counts: _Counts, known: list[set[str]], languages: list[list[str]]) -> list[_Side]:
    """Those in a language that the parent has not learnt there, or in letters that it lacks."""

    def is_new(side: int, language: str) -> bool:
        tokens, alphabet = counts[side, language].items(), vocabulary.characters(known[side])
        lacking = sum(count * sum(each not in alphabet for each in token) for token, count in tokens)
        is_learnt = any(same_language(language, each) for each in languages[side])
        return not is_learnt or lacking > _ODD_CHARACTERS * sum(count * len(token) for token, count in tokens)

    return [each for each in counts if is_new(*each)]


def _spelling(piece: str, known: set[str]) -> Tokens:
    """A subword in the longest subwords that the parent knows, or nothing if it has a new letter."""
    if not piece or not known.issuperset(piece):
        return []
    end = next(end for end in range(len(piece), 0, -1) if piece[:end] in known)
    return [piece[:end], *_spelling(piece[end:], known)]


def _more_subwords(spec: TextSpec, parts: list[StoredPart], counts: _Counts, new: list[_Side]) -> list[str]:
    """Add the new sides' subwords to the parent's model, and every letter that it lacks."""
    pieces, letters = [], vocabulary.characters(token for each in counts.values() for token in each)
    if new:
        join = Subwords(Path(SUBWORD_MODEL)).join
        lines = [join(tokens) for side, tokens in _sides(spec, parts) if side in new and tokens]
        # A pair's two lines make one subword together, as in a training from scratch.
        size = vocabulary.subwords_for(spec.model_copy(update={"fit_vocabulary": True}), len(lines) // 2)
        Subwords.learn(lines, size, Path(_OWN_SUBWORDS))
        pieces = vocabulary.all_subwords(_OWN_SUBWORDS)
    return vocabulary.append_subwords([*pieces, *sorted(letters)])


def extend(job: Job) -> Extended:
    """Where nothing is new, the vocabulary stays as it is, so that the model can form an ensemble with its parent."""
    spec, parts = TextSpec.model_validate(job.settings["text"]), training_parts(job)
    vocabulary.copy_vocabulary(Path(_PARENT))
    known, languages, is_shared = vocabulary.known_tokens(), job.settings["languages"], spec.units == "subwords"
    counts: _Counts = defaultdict(Counter)
    for side, tokens in _sides(spec, parts):
        counts[side].update(tokens)
    new = _new_sides(counts, known, [languages[0] + languages[1]] * 2 if is_shared else languages)
    tags = sorted({language_tag(part.route.tag) for part in parts if part.route.tag} - known[0])
    if not (new or tags):
        return Extended(new_tokens=0, notes=[])

    # Each token comes with the parent's tokens from which its row starts.
    old_tags = sorted(filter(vocabulary.is_tag, known[0]))
    wanted: list[dict[str, Tokens]] = [dict.fromkeys(tags, old_tags), {}]
    if is_shared:
        subwords = {piece: _spelling(piece, known[0]) for piece in _more_subwords(spec, parts, counts, new)}
        wanted = [wanted[0] | subwords] * 2
    else:
        for number, language in new:
            wanted[number] |= {token: [] for token, _ in counts[number, language].most_common(spec.vocabulary)}
    added = [
        {token: each[token] for token in each if token not in old} for each, old in zip(wanted, known, strict=True)
    ]
    if not any(added):
        return Extended(new_tokens=0, notes=[])
    for name, each in zip(vocabulary.VOCABULARY_FILES, added, strict=True):
        write_lines(name, [*stored_lines(name), *(f"{token}\t0" for token in each)])
    write_json(Path(vocabulary.NEW_TOKENS), {"src": list(added[0].items()), "tgt": list(added[1].items())})
    if alphabet := read_json(Path(ALPHABET)):
        read = codec_for(spec, parts[0]).characters(list(each) for (side, _), each in counts.items() if side == 0)
        write_json(Path(ALPHABET), "".join(sorted({*alphabet, *read})))
    total = len(added[0] | added[1])
    return Extended(new_tokens=total, notes=[f"its parent's vocabulary gains {total:,} tokens."])
