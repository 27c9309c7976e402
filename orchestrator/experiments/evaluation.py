"""The steps that score output, and that measure how much of it training had already seen."""

from pathlib import Path
from typing import Any

from orchestrator.corpora.catalog import Splits
from orchestrator.corpora.corpus import SOURCE, TALKS, pairs_in
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import stored_lines, write_lines
from orchestrator.scoring.metrics import score
from orchestrator.scoring.resegment import resegment_talks
from orchestrator.text.normalize import normalizer
from orchestrator.text.tokenizers import conservative_tokens

NAME_METRICS = ["ned", "ed", "accuracy"]
TRANSLATION_METRICS = ["bleu", "bleu_tok", "chrf"]
SOURCES_FILE = "sources.txt"
WORRYING_OVERLAP = 0.25
# Metrics that score a changed copy of the text: the metric beneath, the change, and its mark in the signature.
_VARIANTS: dict[str, tuple[str, Any, dict[str, Any]]] = {
    "bleu_tok": ("bleu_tok", conservative_tokens, {}),
    "ned_lc": ("ned", str.lower, {"lowercase": True}),
}


def overlap_step(label: str, splits: Splits, more: dict[str, Step] | None = None, exact: bool = False) -> Step:
    sets = {f"set-{name}": step for name, step in (splits.scored() | (more or {})).items()}
    return Step("overlap", label, "prepare", overlap, {"exact": exact}, {"train": splits.train} | sets)


def overlap(job: Job) -> dict[str, Any]:
    """By source text; for sentences, whatever their case and punctuation."""
    plain = normalizer("en", "raw" if job.settings["exact"] else "thesis")
    sets = {
        name.removeprefix("set-"): [plain(line) for line in stored_lines(Path(name, SOURCE))]
        for name in job.inputs
        if name != "train"
    }
    wanted = {line for lines in sets.values() for line in lines if line}
    seen = wanted.intersection(map(plain, stored_lines(Path("train", SOURCE))))
    counts = {name: {"seen": sum(line in seen for line in lines), "lines": len(lines)} for name, lines in sets.items()}
    warnings = [
        f"{count['seen']:,} of the {count['lines']:,} lines of the {name} set are also training data, "
        "so its scores flatter."
        for name, count in counts.items()
        if count["seen"] > WORRYING_OVERLAP * count["lines"]
    ]
    return {"overlap": counts, "warnings": warnings}


def score_step(
    label: str,
    metrics: list[str],
    style: str,
    outputs: dict[str, tuple[Step, Step]],
    checks: list[Step],
    **more: Step,
) -> Step:
    """outputs maps each set's name to the step that holds NAME.hyp and to its corpus. Several are pooled."""
    inputs = dict(more)
    for index, (output, corpus) in enumerate(outputs.values()):
        inputs |= {f"output{index}": output, f"corpus{index}": corpus}
    inputs |= {f"check{index}": check for index, check in enumerate(checks)}
    return Step("score", label, "score", evaluate, {"metrics": metrics, "style": style, "sets": list(outputs)}, inputs)


def evaluate(job: Job) -> dict[str, Any]:
    metrics, style = job.settings["metrics"], job.settings["style"]
    is_recognition = metrics == ["wer"]
    styled = normalizer("en" if is_recognition else "de", style)
    hypotheses: list[str] = []
    sources, references, unknown_words = [], [], None
    for index, name in enumerate(job.settings["sets"]):
        pairs = list(pairs_in(f"corpus{index}"))
        sources += [pair.source for pair in pairs]
        references += [styled(pair.source if is_recognition else pair.target) for pair in pairs]
        output = Path(f"output{index}", SOURCE if is_recognition else f"{name}.hyp")
        hypotheses += map(styled, stored_lines(output))
        unknown_words = job.result_of(f"output{index}").get("unknown_words", {}).get(name)
    # Output has the segments of the recognition it came from.
    recognition = "output0" if is_recognition else "recognition"
    resegmented = recognition in job.inputs and not job.result_of(recognition)["aligned"]
    if resegmented:
        talks = list(stored_lines(Path(recognition, TALKS)))
        hypotheses = resegment_talks(hypotheses, talks, references, [pair.talk for pair in pairs])
    if not any(references):
        raise OrchestratorError("The references are all empty, so there is nothing to score against.")
    write_lines(SOURCES_FILE, sources)
    rows = []
    for metric in metrics:
        beneath, change, options = _VARIANTS.get(metric, (metric, str, {}))
        stem = metric if metric in _VARIANTS else "text"
        ours, theirs = list(map(change, hypotheses)), list(map(change, references))
        write_lines(f"{stem}.hyp", ours)
        write_lines(f"{stem}.ref", theirs)
        result = score(beneath, ours, theirs, **options)
        marks = [f"style:{style}"] * (style != "raw") + ["resegmented:mwer"] * resegmented
        signature = "|".join([result.signature, *marks])
        rows.append({"metric": metric, "value": result.value, "n": result.n, "signature": signature, "stem": stem})
    return {"rows": rows, "unknown_words": unknown_words}
