"""How far a translation can be trusted, from 0 to 1."""

import re

from orchestrator.inference.safeguards.completeness import SHORT, size
from orchestrator.inference.safeguards.spans import Spans
from orchestrator.toolkits.decoding.line_translator import LineTranslator, Translation

_WORD = re.compile(r"[^\W\d_]+")


def judged(line: str, candidates: list[Translation], model: LineTranslator) -> list[Translation]:
    """The mean probability of a token, lowered for the two faults that a model is surest of: copying and stopping.

    A copied word counts unless it has a capital and the model knows it well, as it does a familiar name.
    """
    prose = Spans().hidden(line)
    words = _WORD.findall(prose)

    def is_familiar_name(word: str) -> bool:
        return word != word.lower() and model.can_read(word) and len(model.codec.source_tokens(word)) <= 2

    def confidence(candidate: Translation) -> float:
        output = Spans().hidden(candidate.text)
        written = set(_WORD.findall(output))
        copied = sum(len(word) for word in words if word in written and not is_familiar_name(word))
        length = min(1, size(output) / (SHORT * max(1, size(prose))))
        return candidate.confidence * length * (1 - (copied / sum(map(len, words))) ** 2)

    return [each._replace(confidence=confidence(each)) for each in candidates] if words else candidates
