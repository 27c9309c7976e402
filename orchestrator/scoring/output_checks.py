"""Signs of a model that has gone wrong, which need no metric: loops, copied input, and output of the wrong length."""

import re
from collections.abc import Iterable

from orchestrator.scoring.table import METRICS
from orchestrator.text.distance import edit_distance
from orchestrator.text.languages import UNSPACED, language

# Letters repeated inside a word: one eight times, two or three five times, or more of them three times.
_LOOP_IN_A_WORD = re.compile(r"([^\W\d_])\1{7}|([^\W\d_]{2,3})\2{4}|([^\W\d_]{4,24})\3{2}")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~¡-¿\u2010-\u205e\u3001-\u3004\u3008-\u301f！-／：-？،؛؟।]+")
_LONGEST_PHRASE = 30
_SHORTEST_COPY = 3  # words. Names and greetings are rightly the same on both sides
_COPY_DISTANCE = 0.1
LONGEST_FAIR_RATIO = 1.1


def _times_that_loop(phrase_length: int) -> int:
    """People do say a word four times, and a short phrase twice."""
    return 5 if phrase_length == 1 else 3 if phrase_length < 8 else 2


def _repeats_a_phrase(units: list[str], units_a_word: int) -> bool:
    for length in range(1, min(_LONGEST_PHRASE * units_a_word, len(units) // 2) + 1):
        needed = max(length * (_times_that_loop(-(-length // units_a_word)) - 1), 4 * units_a_word)
        run = 0
        for unit, later in zip(units, units[length:], strict=False):
            run = run + 1 if unit == later and not unit.isdigit() else 0
            if run >= needed:
                return True
    return False


def _words(line: str) -> list[str]:
    return _PUNCTUATION.sub(" ", line.casefold()).split()


def loops(line: str, lang: str) -> bool:
    """Whether a line repeats letters, a word or a phrase back to back, more often than people do."""
    words = _words(line)
    if not language(lang).spaces:
        return _repeats_a_phrase(list("".join(words)), units_a_word=2)
    if _LOOP_IN_A_WORD.search(" ".join(words)):
        return True
    return len(set(words)) <= len(words) - 4 and _repeats_a_phrase(words, units_a_word=1)


def copies(source: str, output: str) -> bool:
    """Whether output is the source again, or nearly, whatever its case and punctuation. Short lines never count."""
    given, made = _words(source), _words(output)
    # Without spaces, a run of four characters stands for a word.
    size = sum(max(1, len(re.findall(UNSPACED, word)) // 4) for word in given if not word.isdigit())
    if size < _SHORTEST_COPY:
        return False
    one, other = "".join(given), "".join(made)
    allowed = _COPY_DISTANCE * len(one)
    return abs(len(one) - len(other)) <= allowed and edit_distance(one, other) <= allowed


def length_ratio(hypotheses: Iterable[str], references: Iterable[str]) -> float:
    """The output's characters over the references', without white space. It is 1 if the references are empty."""
    made, wanted = (sum(len("".join(line.split())) for line in lines) for lines in (hypotheses, references))
    return made / wanted if wanted else 1.0


def padding(metric: str, ratio: float) -> float:
    """By how much output of this length ratio is too long to be judged by the metric. A choice puts the least first."""
    return max(0.0, ratio - LONGEST_FAIR_RATIO) if METRICS[metric].rewards_padding else 0.0
