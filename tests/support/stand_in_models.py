"""Translators whose output a test decides, behind the real text processing."""

import re

from orchestrator.text.direction import Direction
from orchestrator.text.tokenizing.codec import Codec
from orchestrator.text.tokenizing.tokenizers import Characters
from orchestrator.toolkits.decoding.decoders import Candidate, Search
from orchestrator.toolkits.decoding.line_translator import LineTranslator


class Scripted:
    """A decoder. `answer` maps a text to its translation, or to a list of them with the best first."""

    def __init__(self, answer, tokenizer):
        self.answer, self.tokenizer, self.batches = answer, tokenizer, []

    def search(self, inputs, search):
        self.batches.append(list(map(self.tokenizer.join, inputs)))
        found = ([each] if isinstance(each, str) else each for each in map(self.answer, self.batches[-1]))
        return [
            [Candidate(self.tokenizer.split(text), -0.5 - rank) for rank, text in enumerate(texts[: search.n_best])]
            for texts in found
        ]


def scripted(answer, direction=("en", "de"), tokenizer=None, **settings):
    tokenizer = tokenizer or Characters()
    codec = Codec(tokenizer, tokenizer, direction=Direction(*direction))
    settings = {"by_sentence": True} | settings
    return LineTranslator(codec, Scripted(answer, tokenizer), Search(4, 5000), 3000, **settings)


def word_for_word(**words):
    """An answer that swaps these words, and copies all else."""
    return lambda text: re.sub(r"\w+", lambda word: words.get(word[0], word[0]), text)
