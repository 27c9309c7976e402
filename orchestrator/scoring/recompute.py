"""A shell script that recomputes each score of a results folder from its text, with public tools alone."""

import shlex

from orchestrator.scoring.records import RowRecord, RunRecord

SCRIPT_FILE = "recompute.sh"
_OPENING = r"""#!/bin/sh
# Recomputes each score from the text in this folder, and prints it under the value in results.json.
# It needs: pip install sacrebleu jiwer (and unbabel-comet, for COMET, whose scale is 0 to 1).
cd "$(dirname "$0")" || exit

# Prints a Python expression's value. Its arguments are the expression, the output and the references.
value() {
  python3 -c '
import sys, jiwer, sacrebleu
from statistics import fmean
from rapidfuzz.distance.Levenshtein import distance
hyps, *refs = (open(name, encoding="utf-8", newline="\n").read().split("\n")[:-1] for name in sys.argv[2:])
lines = [(hyp, [ref for ref in each if ref] or [""]) for hyp, *each in zip(hyps, *refs)]
def cut(text, name): return list(map(sacrebleu.BLEU(tokenize=name).tokenizer, text))
def unspaced(text): return [line.replace(" ", "") for line in text]
def rank(hyp, each, top): return next((at for at, one in enumerate(hyp.split("\t")[:top], 1) if one in each), 0)
print(f"{eval(sys.argv[1]):.4f}")' "$@"
}
"""


def _sacrebleu_options(name: str, signed: dict[str, str]) -> str | None:
    # MeCab's signature adds its version, and text in conservative tokens is stored as such.
    tokenizer = "".join(signed.get("tok", "").partition("mecab")[:2]).replace("conservative", "none")
    if name.startswith("bleu"):
        return f"-m bleu --tokenize {tokenizer} --smooth-method {signed['smooth']} --force"
    if name.startswith("chrf"):
        return f"-m chrf --chrf-word-order {signed['nw']}"
    return "-m ter" + " --ter-normalized --ter-asian-support" * (signed["asian"] == "yes") if name == "ter" else None


def _expression(name: str, signed: dict[str, str]) -> str | None:
    """For the script's `value`."""
    top = signed.get("top", "all").replace("all", "None")
    by_line = {
        "ed": "min(distance(hyp, ref) for ref in each)",
        "ned": "100 * min(distance(hyp, ref) / (len(ref) or 1) for ref in each)",
        "accuracy": "100 * (hyp in each)",
        f"accuracy_top{top}": f"100 * (rank(hyp, each, {top}) > 0)",
        "mrr": f"100 / at if (at := rank(hyp, each, {top})) else 0",
    }
    if name in by_line:
        return f"fmean({by_line[name]} for hyp, each in lines)"
    tokenizer = signed.get("tok", "none")
    if name not in ("wer", "cer") or "nrefs" in signed or tokenizer == "conservative":
        return None
    prepared = "unspaced({})" if signed.get("space") == "no" else "{}"
    prepared = prepared if tokenizer == "none" else f'cut({{}}, "{tokenizer}")'
    return f"100 * jiwer.{name}({prepared.format('refs[0]')}, {prepared.format('hyps')})"


def command(row: RowRecord, language: str) -> str:
    """The signature says how. What no public tool computes is left to our own `score`."""
    name, *marks = row.signature.split("|")
    signed = {key: value for key, _, value in (mark.partition(":") for mark in marks)}
    output, references = shlex.quote(row.hypotheses), shlex.join([row.references, *row.further_references])
    if options := _sacrebleu_options(name, signed):
        return f"python3 -m sacrebleu {references} -i {output} {options} -b -w 4"
    if expression := _expression(name, signed):
        return f"value {shlex.quote(expression)} {output} {references}"
    model, sources = signed.get("model"), shlex.quote(row.sources or "")
    if model and not row.further_references:
        checkpoint = shlex.quote(model if "/" in model else f"{model}/checkpoints/model.ckpt")
        return f"comet-score -s {sources} -t {output} -r {references} --model {checkpoint} --only_system --quiet"
    own = f"--sources {sources} --model {shlex.quote(model)}" if model else f"--lang {shlex.quote(language)}"
    return f"python3 -m orchestrator score {shlex.quote(name)} {output} {references} {own}"


def recompute_script(record: RunRecord) -> str:
    blocks = [_OPENING]
    for row in record.rows:
        seed = f", seed {row.seed}" if row.seed else ""
        said = f"{row.system}, {row.split}{seed}, {row.metric}: {row.value:.4f}"
        if row.mean_of:
            blocks.append(f"echo {shlex.quote(f'{said}, the mean of its directions')}\n")
        else:
            blocks.append(f"echo {shlex.quote(said)}\n{command(row, record.systems[row.system].direction.target)}\n")
    return "\n".join(blocks)
