"""What became of each pair: decisions.tsv, and its summary for the terminal and the report."""

import random
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TextIO

from orchestrator.text.spreadsheet import spreadsheet_text

DECISIONS = "decisions.tsv"
CUT = 0.5  # a pair with a fault scores less
_BINS, _EXAMPLES, _EXAMPLE_LENGTH = 20, 3, 300


class Decision(NamedTuple):
    reason: str  # empty if the pair is kept
    score: float
    source: str
    target: str
    repaired: bool = False


class ListedPair(NamedTuple):
    line: int
    source: str
    target: str


@dataclass
class Filtered:
    """What a cleaning did."""

    pairs: int = 0
    kept: int = 0
    repaired: int = 0  # of those kept
    dropped: dict[str, int] = field(default_factory=dict)  # by reason
    examples: dict[str, list[ListedPair]] = field(default_factory=dict)
    histogram: list[int] = field(default_factory=lambda: [0] * _BINS)  # of the scores, from 0 to 1

    def drops(self) -> dict[str, Any]:
        """As a step's result has them."""
        examples = {reason: [each._asdict() for each in sorted(some)] for reason, some in self.examples.items()}
        return {"dropped": self.dropped, "examples": examples}

    def __str__(self) -> str:
        lines = [f"Kept {self.kept:,} of {self.pairs:,} pairs, and repaired {self.repaired:,} of those."]
        for reason, count in sorted(self.dropped.items(), key=lambda item: -item[1]):
            lines += ["", f"{reason}: {count:,} ({count / self.pairs:.1%})"]
            for line, source, target in sorted(self.examples[reason]):
                lines += [f"{line:>9}  {shortened(source, 100)}", f"{'':9}  {shortened(target, 100)}"]
        return "\n".join(lines)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _cell(text: str) -> str:
    """Only a leading quote needs quoting, so that the file can also be split at its tabs."""
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else spreadsheet_text(text)


class DecisionLog:
    def __init__(self, file: TextIO) -> None:
        self._file, self._draw, self.summary = file, random.Random(1), Filtered()
        file.write("line\treason\tscore\tsource\ttarget\n")

    def add(self, decision: Decision) -> bool:
        """Record the next pair, and say whether it is kept."""
        reason, score, source, target, repaired = decision
        summary = self.summary
        summary.pairs += 1
        summary.histogram[min(int(score * _BINS), _BINS - 1)] += 1
        self._file.write(f"{summary.pairs}\t{reason}\t{score:.4f}\t{_cell(source)}\t{_cell(target)}\n")
        if not reason:
            summary.kept += 1
            summary.repaired += repaired
            return True
        count = summary.dropped[reason] = summary.dropped.get(reason, 0) + 1
        # The examples are drawn evenly from the whole corpus, whose start is seldom typical.
        place = count - 1 if count <= _EXAMPLES else self._draw.randrange(count)
        if place < _EXAMPLES:
            example = ListedPair(summary.pairs, shortened(source, _EXAMPLE_LENGTH), shortened(target, _EXAMPLE_LENGTH))
            summary.examples.setdefault(reason, [])[place : place + 1] = [example]
        return False
