"""SubER (Wilken et al. 2022), the edit rate of subtitles' words, breaks and times, as its own program computes it."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from orchestrator.errors import OrchestratorError
from orchestrator.files import write_lines
from orchestrator.scoring.programs import run_program
from orchestrator.scoring.scorers import Statistics, Texts, TimedText
from orchestrator.text.lines import clean

_TOKENIZED = ("zh", "ja")  # its tokenizer for Korean has no wheel


def _srt(cues: Sequence[TimedText], by_character: bool) -> Iterator[str]:
    for number, cue in enumerate(sorted(cues, key=lambda each: each.start), 1):
        lines = (" ".join(line) if by_character else line for line in map(clean, cue.text.splitlines()) if line)
        yield from (str(number), f"{max(0, cue.start):.3f} --> {max(0, cue.start, cue.end):.3f}", *lines, "")


def statistics(texts: Texts) -> Statistics:
    """One row for the whole file."""
    from orchestrator.toolkits import runtime

    if len(texts.cues) != 2:
        raise OrchestratorError(
            "suber compares two subtitle files, or two lists of cues: the output and one reference."
        )
    code = texts.rules.code
    by_character = code not in _TOKENIZED and not texts.rules.spaces
    with tempfile.TemporaryDirectory() as folder:
        output, reference = Path(folder, "hyp"), Path(folder, "ref")
        for file, cues in zip((output, reference), texts.cues, strict=True):
            write_lines(file, _srt(cues, by_character))
        options = ["--suber-statistics", *(["-l", code] if code in _TOKENIZED else [])]
        counts = json.loads(run_program("suber", "suber", "-H", output, "-R", reference, *options))["#info"]["SubER"]
    length = counts.pop("num_reference_words") + counts.pop("num_reference_breaks")
    tokens = code if code in _TOKENIZED else "char" if by_character else "none"
    signature = f"case:lc|tok:{tokens}|version:{runtime.pinned('subtitle-edit-rate', 'suber')}"
    return Statistics([(sum(counts.values()), length)], signature)
