"""What a run notices in its scores: output that looks wrong, and a fine-tuning that did harm."""

from collections.abc import Iterator

from orchestrator.scoring.table import METRICS

TOO_LONG, TOO_SHORT = 1.25, 0.75  # the output's length over the references'
WORRYING_SHARE = 0.05  # of the lines, beyond the references' own share


def output_faults(output: dict[str, float], references: dict[str, float], reads_text: bool = True) -> Iterator[str]:
    """A sentence on each sign of bad output. For a model that reads text, it names the setting that may mend it."""
    return (fault + remedy if reads_text else fault for fault, remedy in _faults(output, references))


def _faults(output: dict[str, float], references: dict[str, float]) -> Iterator[tuple[str, str]]:
    ratio, loops = output["length_ratio"], output["looping"] - references["looping"] > WORRYING_SHARE
    if loops:
        yield (
            f"{output['looping']:.0%} of the lines loop.",
            " Try decoding.retry_loops=true or decoding.no_repeat_ngram=3; "
            "with little data, also a smaller text.vocabulary or more dropout.",
        )
    if ratio > TOO_LONG:
        remedy = "" if loops else " Try a lower decoding.length_penalty or, if that is 0, more steps."
        yield f"The output is {ratio - 1:.0%} too long.", remedy
    if ratio < TOO_SHORT:
        yield f"The output is {1 - ratio:.0%} too short.", " Try a higher decoding.length_penalty, or more steps."
    if output["copied"] - references["copied"] > 2 * WORRYING_SHARE:
        remedy = " Check source and target, and try text.clean=true."
        yield f"{output['copied']:.0%} of the lines copy the source.", remedy
    if output["at_limit"] > WORRYING_SHARE:
        remedy = " If none loop, raise decoding.max_length."
        yield f"{output['at_limit']:.0%} of the lines reach the length limit.", remedy


def tuning_fault(metric: str, tuned: float, parent: float, has_own_data: bool) -> str | None:
    if METRICS[metric].loss(tuned) <= METRICS[metric].loss(parent):
        return None
    remedy = "a lower finetune.learning_rate"
    if has_own_data:
        remedy += ", finetune.mix against forgetting, or a data.dev like its own data"
    return f"it is worse on dev than its parent ({metric} {tuned:.2f} against {parent:.2f}). Try {remedy}."
