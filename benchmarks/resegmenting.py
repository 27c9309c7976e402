"""Resegmenting one long file."""

import sys

from benchmarks.bench import PROGRAM, Bench, against, timed
from orchestrator import score
from orchestrator.files import write_lines
from orchestrator.text.lines import read_lines

_MWERALIGN = [sys.executable, "-c", "from mweralign.mweralign import main; main()", "--tokenizer", "none"]


def resegment(bench: Bench) -> None:
    """A real system's output as one talk: against mweralign on the whole, then repeated to ten times the length."""
    output = [
        line.replace(" ##AT##-##AT## ", "-") for line in read_lines(bench.data("text/scorer/newstest2014.aan.de.gz"))
    ]
    references = list(read_lines(bench.data("text/news/newstest2014.de.gz")))
    hyp, ref = bench.scratch / "hyp", bench.scratch / "ref"
    for count, copies in ((1000, 1), (len(references), 1), (len(references), 10)):
        write_lines(hyp, output[:count] * copies)
        write_lines(ref, references[:count] * copies)
        blockwise = timed(*PROGRAM, "score", "wer", hyp, ref, "--resegment", "--lowercase")
        print(f"{count * copies:,} lines: {blockwise}, {blockwise.output.partition('  ')[0]}", flush=True)
        if count == 1000:
            whole = timed(*_MWERALIGN, "-t", hyp, "-r", ref)
            against("in blocks", blockwise, "mweralign on the whole", whole)
            print(f"its WER: {score('wer', whole.output.splitlines(), references[:count], lowercase=True).value:.2f}")


ROWS = {"resegment": resegment}
